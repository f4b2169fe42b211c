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

bool is_in_own_library(uintptr_t address)
{
    return loaded_holds(&own_library, address);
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

static void iterate(int (*visit)(struct dl_phdr_info *, size_t, void *), void *argument)
{
    const bool is_held = hold_walks();
    dl_iterate_phdr(visit, argument);
    if (is_held)
        pthread_mutex_unlock(&walking);
}

struct visit {
    object_visitor *function;
    void *context;
};

static int visit_object(struct dl_phdr_info *info, size_t size, void *argument)
{
    (void)size;
    const struct visit *visit = argument;
    struct loaded_object object = {
        UINTPTR_MAX, 0, info->dlpi_addr, info->dlpi_name, info->dlpi_phdr, info->dlpi_phnum};
    for (size_t i = 0; i < object.header_count; i++) {
        const ElfW(Phdr) *header = &object.headers[i];
        if (header->p_type != PT_LOAD)
            continue;
        object.start = MIN(object.start, object.bias + header->p_vaddr);
        object.end = MAX(object.end, object.bias + header->p_vaddr + header->p_memsz);
    }
    visit->function(visit->context, &object);
    return 0;
}

void loaded_visit(object_visitor *visit, void *context)
{
    iterate(visit_object, &(struct visit){visit, context});
}

/* `insides` has an address in each of the three. */
static void name_object(void *insides, const struct loaded_object *object)
{
    struct loaded_object *named[] = {&own_library, &own_adapter, &mpi_library};
    for (size_t i = 0; i < COUNT_OF(named) && *object->name; i++) {
        const uintptr_t inside = ((const uintptr_t *)insides)[i];
        if (loaded_holds(object, inside) && !loaded_holds(named[i], inside))
            *named[i] = *object;
    }
}

void loaded_name_adapter(const struct link_map *adapter, const struct link_map *library)
{
    loaded_visit(name_object, (uintptr_t[]){(uintptr_t)_DYNAMIC, (uintptr_t)adapter->l_ld,
                                            (uintptr_t)library->l_ld});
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
    iterate(call_while_held, &holding);
    return holding.count;
}

void loaded_hold(void (*function)(void *), void *argument)
{
    iterate(call_while_held, &(struct holding){function, argument});
}

/* dladdr waits for the loader's other lock, which a dlopen holds until it has done. */
void loaded_hold_settled(void (*function)(void *), void *argument)
{
    struct holding holding = {function, argument, loaded_count()};
    for (uint64_t count = 0; count != holding.count;) {
        count = holding.count;
        dladdr(_DYNAMIC, &(Dl_info){0});
        iterate(call_while_held, &holding);
    }
}

static uint64_t changes_begun;
uint64_t loaded_changes;

void loaded_begin_change(void)
{
    __atomic_add_fetch(&changes_begun, 1, __ATOMIC_SEQ_CST);
}

void loaded_end_change(void)
{
    __atomic_add_fetch(&loaded_changes, 1, __ATOMIC_SEQ_CST);
}

bool loaded_has_changed(void)
{
    static THREAD_LOCAL uint64_t changes_known;
    const uint64_t ended = __atomic_load_n(&loaded_changes, __ATOMIC_SEQ_CST);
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

static void add_segments(void *unused, const struct loaded_object *object)
{
    (void)unused;
    for (size_t i = 0; i < object->header_count; i++) {
        struct loaded_object segment = *object;
        segment.start = object->bias + object->headers[i].p_vaddr;
        segment.end = segment.start + object->headers[i].p_memsz;
        if (object->headers[i].p_type == PT_LOAD && object->headers[i].p_flags & PF_X)
            add_segment(segment, object->start);
    }
}

void loaded_refresh(void)
{
    static uint64_t loads_seen;
    HOLD(&lock);
    const uint64_t loads = loaded_count();
    if (loads != loads_seen)
        loaded_visit(add_segments, NULL);
    loads_seen = loads;
}

#endif
