/* The moments at which the process may have come to hold an MPI library: when this library is
 * loaded, when the program asks dlsym for a way into what it has loaded, and when it opens MPI. */

#include <dlfcn.h>
#include <unistd.h>

#include "core/process/machine.h"
#include "core/process/state.h"
#include "util/files.h"
#include "wrappers/dispatch/attach.h"
#include "wrappers/dispatch/rebind.h"
#include "wrappers/dispatch/unrecorded.h"

static pid_t own_process; /* Zero until the constructor has run, which may start a sanitizer. */

EARLY static __typeof__(dlsym) *real_dlsym(void)
{
    static void *next;
    return (__typeof__(dlsym) *)next_in_line(&next, "dlsym");
}

/* Not as a tail call, which would make RTLD_NEXT count from the caller. */
static void *look_past_us(void *unused, const char *name)
{
    (void)unused;
    void *volatile found = real_dlsym()(RTLD_NEXT, name);
    return found;
}

/* A plugin may have an MPI of its own, or a serial stand-in for one. */
static void *find_for_caller(const char *name, const void *return_address)
{
    Dl_info caller;
    void *handle =
        dladdr(return_address, &caller) ? dlopen(caller.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *found = handle ? real_dlsym()(handle, name) : NULL;
    if (handle)
        dlclose(handle);
    return found == real_dlsym()(RTLD_DEFAULT, name) ? NULL : found;
}

forwarder_choice choose_opening;
__attribute__((used)) void *choose_opening(const char *name, const void *return_address,
                                           const struct forwarded_call *call)
{
    (void)call;
    SHIELD;
    attach();
    void *function = look_past_us(NULL, name);
    function = function ? function : find_for_caller(name, return_address);
    function = function ? function : find_elsewhere(name);
    dlerror();
    if (!function) {
        complain("the program calls %s, but is linked with no MPI library that has it.", name);
        _exit(127);
    }
    if (!attach_or_explain())
        unrecorded_note_opening();
    return function;
}

#define EXPORT_OPENING(name) FORWARDER(name, choose_opening);
OPENINGS(EXPORT_OPENING)

/* Without the C library, whose functions a sanitizer may be looking up just now. */
static bool is_mpi_name(const char *name)
{
    name += *name == 'P';
    for (const char *letter = "mpi"; *letter; letter++)
        if ((*name++ | ('a' - 'A')) != *letter)
            return false;
    return *name == '_';
}

/* RTLD_NEXT is how allocators and tools find their way, at moments when they bear nothing else. And
 * the child of a fork may find the list of objects locked for ever. */
static __attribute__((noinline)) bool prepare_for_lookup(void *handle, const char *name)
{
    const bool is_of_mpi = is_mpi_name(name);
    if (is_of_mpi || (handle != RTLD_NEXT && getpid() == own_process))
        attach();
    return !is_of_mpi || !is_opening(name) || find_elsewhere(name);
}

forwarder_choice choose_lookup;
EARLY __attribute__((used)) void *choose_lookup(const char *own_name, const void *return_address,
                                                const struct forwarded_call *call)
{
    (void)own_name, (void)return_address;
    if (own_process && !prepare_for_lookup(call->arguments[0], call->arguments[1]))
        return look_past_us;
    return real_dlsym();
}

FORWARDER(dlsym, choose_lookup);

__attribute__((constructor)) static void start(void)
{
    KEEP_ERRNO;
    attach();
    own_process = getpid();
}

/* gcc's AddressSanitizer ends a program in which another library comes first, for fear of another
 * malloc. It asks this function for its options. */
EXPORT const char *sanitizer_options(void) __asm__("__asan_default_options");
EARLY EXPORT const char *sanitizer_options(void)
{
    static void *next;
    static char options[2048] = "verify_asan_link_order=0:";
    const char *(*of_program)(void) = next_in_line(&next, "__asan_default_options");
    const char *more = of_program ? of_program() : "";
    for (size_t end = sizeof "verify_asan_link_order=0:" - 1; *more && end + 1 < sizeof options;)
        options[end++] = *more++;
    return options;
}
