#include "core/loader/loaded.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/uio.h>
#include <unistd.h>

#include "core/process/state.h"
#include "util/mpi_family.h"
#include "util/timing.h"

bool read_carefully(uintptr_t address, void *copy, size_t size)
{
    struct iovec to = {copy, size};
    struct iovec from = {(void *)address, size};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == (ssize_t)size;
}

/* Each takes in all of an object's segments. */
static struct loaded_object own_library, own_adapter, mpi_library;

bool is_mpi_code(uintptr_t address)
{
    struct loaded_object object;
    return is_in_mpi_library(address) ||
           (loaded_find(address, &object) && is_mpi_file(object.name));
}

bool is_own_code(uintptr_t address)
{
    return loaded_holds(&own_library, address) || loaded_holds(&own_adapter, address);
}

bool is_in_mpi_library(uintptr_t address)
{
    return loaded_holds(&mpi_library, address);
}

/* The child of a fork keeps the lock of the list as it was, and a program that only calls dlsym
 * does not expect it to be taken. So forks and our walks wait for each other, but not for ever: the
 * other side may need a lock that this one holds. */
static pthread_mutex_t walking = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static THREAD_LOCAL bool fork_holds_walks;

static bool hold_walks(void)
{
    const struct timespec until = timespec_of(time_ns(CLOCK_REALTIME) + NS_PER_S);
    return pthread_mutex_timedlock(&walking, &until) == 0;
}

static void before_fork(void)
{
    fork_holds_walks = hold_walks();
}

static void after_fork(void)
{
    if (fork_holds_walks)
        pthread_mutex_unlock(&walking);
}

static void in_child(void)
{
    walking = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

__attribute__((constructor)) static void keep_forks_apart(void)
{
    pthread_atfork(before_fork, after_fork, in_child);
}

void loaded_iterate(int (*visit)(struct dl_phdr_info *, size_t, void *), void *argument)
{
    const bool is_held = hold_walks();
    dl_iterate_phdr(visit, argument);
    if (is_held)
        pthread_mutex_unlock(&walking);
}

struct extent_search {
    uintptr_t inside;
    struct loaded_object *extent;
};

static int measure_object(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    const struct extent_search *search = argument;
    struct loaded_object extent = {.start = UINTPTR_MAX};
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &info->dlpi_phdr[i];
        if (header->p_type != PT_LOAD)
            continue;
        extent.start = MIN(extent.start, info->dlpi_addr + header->p_vaddr);
        extent.end = MAX(extent.end, info->dlpi_addr + header->p_vaddr + header->p_memsz);
    }
    if (!loaded_holds(&extent, search->inside) || !*info->dlpi_name)
        return 0;
    if (!loaded_holds(search->extent, search->inside))
        *search->extent = extent;
    return 1;
}

void loaded_name_adapter(const struct link_map *adapter, const struct link_map *library)
{
    loaded_iterate(measure_object, &(struct extent_search){(uintptr_t)_DYNAMIC, &own_library});
    loaded_iterate(measure_object, &(struct extent_search){(uintptr_t)adapter->l_ld, &own_adapter});
    loaded_iterate(measure_object, &(struct extent_search){(uintptr_t)library->l_ld, &mpi_library});
}

struct holding {
    void (*function)(void *);
    void *argument;
    uint64_t count; /* If it is set, the function is called only while it is still true. */
};

/* dl_iterate_phdr holds the lock of the list around its callback. The same thread may take it
 * again. */
static int call_while_held(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    struct holding *holding = argument;
    if (holding->function && (!holding->count || holding->count == info->dlpi_adds))
        holding->function(holding->argument);
    holding->count = info->dlpi_adds;
    return 1;
}

uint64_t loaded_count(void)
{
    struct holding holding = {0};
    loaded_iterate(call_while_held, &holding);
    return holding.count;
}

void loaded_hold(void (*function)(void *), void *argument)
{
    loaded_iterate(call_while_held, &(struct holding){function, argument});
}

/* dladdr waits for the loader's other lock, which a dlopen holds until it has done. */
void loaded_hold_settled(void (*function)(void *), void *argument)
{
    struct holding holding = {function, argument, loaded_count()};
    for (uint64_t count = 0; count != holding.count;) {
        count = holding.count;
        dladdr(_DYNAMIC, &(Dl_info){0});
        loaded_iterate(call_while_held, &holding);
    }
}

static uint64_t changes_begun, changes_ended;

void loaded_begin_change(void)
{
    __atomic_add_fetch(&changes_begun, 1, __ATOMIC_SEQ_CST);
}

void loaded_end_change(void)
{
    __atomic_add_fetch(&changes_ended, 1, __ATOMIC_SEQ_CST);
}

bool loaded_has_changed(void)
{
    static THREAD_LOCAL uint64_t changes_known;
    const uint64_t ended = __atomic_load_n(&changes_ended, __ATOMIC_SEQ_CST);
    const bool has_changed = __atomic_load_n(&changes_begun, __ATOMIC_SEQ_CST) != changes_known;
    changes_known = ended;
    return has_changed;
}

#ifdef HAVE__DL_FIND_OBJECT

void loaded_refresh(void)
{
}

bool loaded_find(uintptr_t address, struct loaded_object *object)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return false;
    *object = (struct loaded_object){
        .start = (uintptr_t)found.dlfo_map_start,
        .end = (uintptr_t)found.dlfo_map_end,
        .bias = found.dlfo_link_map->l_addr,
        .name = found.dlfo_link_map->l_name,
    };
    /* The program's segments may lie apart, and then the range need not begin with its header. */
    const ElfW(Ehdr) *header = found.dlfo_map_start;
    if (!*object->name) {
        object->headers = (const ElfW(Phdr) *)getauxval(AT_PHDR);
        object->header_count = getauxval(AT_PHNUM);
    } else if (memcmp(header->e_ident, ELFMAG, SELFMAG) == 0) {
        object->headers = (const ElfW(Phdr) *)(object->start + header->e_phoff);
        object->header_count = header->e_phnum;
    }
    return true;
}

#else

#define MAX_OBJECTS 4096
#define FINGERPRINT_BYTES 1024 /* Takes in the program headers and the build id. */

/* One segment of code. Other objects may be mapped in the gaps between an object's segments. */
struct known_object {
    struct loaded_object object;
    uintptr_t base; /* Where its fingerprint lies. */
    unsigned char fingerprint[FINGERPRINT_BYTES];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct known_object *known[MAX_OBJECTS]; /* Only ever added to. */
static size_t known_count;
static unsigned long long loads_seen;

/* The fingerprint tells whether what was listed is still what is loaded there. */
bool loaded_find(uintptr_t address, struct loaded_object *object)
{
    for (size_t i = __atomic_load_n(&known_count, __ATOMIC_ACQUIRE); i-- > 0;) {
        const struct known_object *candidate = known[i];
        unsigned char fingerprint[FINGERPRINT_BYTES];
        if (!loaded_holds(&candidate->object, address))
            continue;
        if (!*candidate->object.name ||
            (read_carefully(candidate->base, fingerprint, sizeof fingerprint) &&
             memcmp(fingerprint, candidate->fingerprint, sizeof fingerprint) == 0)) {
            *object = candidate->object;
            return true;
        }
    }
    return false;
}

static void add_segment(struct loaded_object object, uintptr_t base)
{
    struct loaded_object listed;
    if (known_count == MAX_OBJECTS || loaded_find(object.start, &listed))
        return;
    struct known_object *added = calloc(1, sizeof *added);
    char *name = strdup(object.name);
    if (!added || !name ||
        (*name && !read_carefully(base, added->fingerprint, FINGERPRINT_BYTES))) {
        free(added);
        free(name);
        return;
    }
    added->object = object;
    added->object.name = name;
    added->base = base;
    known[known_count] = added;
    __atomic_store_n(&known_count, known_count + 1, __ATOMIC_RELEASE);
    loaded_begin_change(); /* A walk that met the code before has cached that it is a dead end. */
    loaded_end_change();
}

static int list_object(struct dl_phdr_info *info, size_t size, void *loads)
{
    (void)size;
    *(unsigned long long *)loads = info->dlpi_adds;
    if (info->dlpi_adds == loads_seen)
        return 1;
    uintptr_t base = 0;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &info->dlpi_phdr[i];
        if (header->p_type != PT_LOAD)
            continue;
        uintptr_t start = info->dlpi_addr + header->p_vaddr;
        base = base ? base : start;
        if (header->p_flags & PF_X)
            add_segment((struct loaded_object){start, start + header->p_memsz, info->dlpi_addr,
                                               info->dlpi_name, info->dlpi_phdr, info->dlpi_phnum},
                        base);
    }
    return 0;
}

void loaded_refresh(void)
{
    HOLD(&lock);
    unsigned long long loads = loads_seen;
    loaded_iterate(list_object, &loads);
    loads_seen = loads;
}

#endif
