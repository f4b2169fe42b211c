#include "core/unwind/unwinder.h"

#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#define UNW_LOCAL_ONLY
#include <libunwind.h>

#include "core/loader/checker.h"
#include "core/loader/loaded.h"
#include "core/loader/patch.h"
#include "core/loader/private.h"
#include "core/process/state.h"
#include "core/unwind/frame_cache.h"

#define SPELT(name) #name
#define NAME_OF(macro) SPELT(macro)

static __typeof__(unw_backtrace) *backtrace_function;
static __typeof__(unw_flush_cache) *flush_function;
static const unw_addr_space_t *own_space;
static bool lookups_redirected;
static THREAD_LOCAL bool walking, warm;

/* Stands in for dl_iterate_phdr, which deadlocks if the signal lands while the loader's lock is
 * held. libunwind uses it to find one address, which is the first member of its search. */
static int visit_one_object(int (*visit)(struct dl_phdr_info *, size_t, void *), void *search)
{
    if (!walking)
        return dl_iterate_phdr(visit, search);
    __atomic_store_n(&lookups_redirected, true, __ATOMIC_RELAXED);
    struct loaded_object object;
    if (!loaded_find(*(const unw_word_t *)search, &object))
        return 0;
    struct dl_phdr_info info = {
        .dlpi_addr = object.bias,
        .dlpi_name = object.name,
        .dlpi_phdr = object.headers,
        .dlpi_phnum = (ElfW(Half))object.header_count,
    };
    return visit(&info, offsetof(struct dl_phdr_info, dlpi_adds), search);
}

/* Stands in for sigprocmask, with which libunwind blocks all signals and then restores the mask.
 * glibc's would unblock the sampler's both times, inside its own handler. */
static int keep_blocked(int how, const sigset_t *mask, sigset_t *before)
{
    return (int)syscall(SYS_rt_sigprocmask, before ? SIG_BLOCK : how, mask, before,
                        sizeof(uint64_t));
}

struct tls_index {
    unsigned long module, offset;
};

static void *(*real_tls_address)(const struct tls_index *);

/* Stands in for __tls_get_addr, which may call realloc after any dlopen. libunwind asks only for
 * its own variables, and they never move. */
__attribute__((force_align_arg_pointer)) static void *tls_address(const struct tls_index *index)
{
    static THREAD_LOCAL char *block;
    if (!block)
        block = (char *)real_tls_address(index) - index->offset;
    return block + index->offset;
}

int unwinder_load(struct error *error)
{
#ifdef __SANITIZE_THREAD__
    /* libunwind takes a lock in a thread's last round of destructors, and the sanitizer crashes. */
    return error_set(error, "this build has ThreadSanitizer");
#endif
    if (checker_name())
        return 0; /* Nor are there samples, and the run says so. */
    void *handle = private_open("ownunwind.so.8", error);
    if (!handle)
        return -1;
    struct link_map *library = NULL;
    void *function = dlsym(handle, "unw_backtrace");
    if (!function || dlinfo(handle, RTLD_DI_LINKMAP, &library) != 0)
        return error_set(error, "%s", dlerror());

    loaded_refresh();
    struct patch patch = {0};
    patch_import(&patch, library, "dl_iterate_phdr", visit_one_object);
    patch_import(&patch, library, "sigprocmask", keep_blocked);
    patch_import(&patch, library, "pthread_sigmask", keep_blocked); /* Since version 1.8. */
    patch_import(&patch, library, "pthread_setspecific", frame_cache_notice);
    /* Version 1.8 keeps the function's address, which it takes when it starts. */
    void (*set_visitor)(unw_addr_space_t, __typeof__(visit_one_object) *) =
        dlsym(handle, NAME_OF(UNW_OBJ(set_iterate_phdr_function)));
    flush_function = dlsym(handle, NAME_OF(unw_flush_cache));
    own_space = dlsym(handle, NAME_OF(unw_local_addr_space));
    if (set_visitor && own_space)
        set_visitor(*own_space, visit_one_object);
    dlerror();
    real_tls_address = dlsym(RTLD_DEFAULT, "__tls_get_addr");
    if (real_tls_address)
        patch_import(&patch, library, "__tls_get_addr", tls_address);
    if (patch_finish(&patch, error) < 0)
        return -1;

    backtrace_function = function;
    uint64_t trial[3];
    if (unwinder_walk(NULL, trial, COUNT_OF(trial)) == COUNT_OF(trial) && lookups_redirected &&
        frame_cache_clear())
        return 0;
    backtrace_function = NULL;
    return error_set(error, "this libunwind cannot be used from a signal handler");
}

bool unwinder_is_warm(void)
{
    return warm;
}

size_t unwinder_walk(const ucontext_t *context, uint64_t *addresses, size_t most)
{
    (void)context; /* libunwind passes through the signal's frame. */
    _Static_assert(sizeof *addresses == sizeof(void *), "addresses are 64 bits wide");
    if (!backtrace_function || walking)
        return 0;
    /* libunwind checks an address by reading and writing a pipe, where a thread can be cancelled.
     * Version 1.6 loops there for ever if it finds EINTR in errno. */
    SHIELD;
    errno = 0;
    walking = true;
    if (loaded_has_changed() && frame_cache_clear() && flush_function && own_space)
        flush_function(*own_space, 0, 0);
    int count = backtrace_function((void **)addresses, (int)most);
    walking = false;
    warm = true;
    return (size_t)MAX(count, 0);
}
