/* Preloaded behind the profiler, to make trouble for it alone, on the rank that VICTIM names or on
 * all of them.
 *
 * STARVE_AT and STARVE_LASTING fail its allocations. With STALL, it cannot read a stream until a
 * file of that name exists. */

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "../support/famine.h"

static const char *stall;
static bool starves;

/* The profiler's own libraries lie under lib/mpiprof. */
static bool is_fair_game(const void *caller)
{
    Dl_info place;
    return starves && dladdr(caller, &place) &&
           (strstr(place.dli_fname, "/libmpiprof") || strstr(place.dli_fname, "/mpiprof/private/"));
}

__attribute__((constructor)) static void take_aim(void)
{
    const char *rank = getenv("PMIX_RANK") ? getenv("PMIX_RANK") : getenv("PMI_RANK");
    const char *victim = getenv("VICTIM");
    const char *at = getenv("STARVE_AT");
    if (!rank || (victim && strcmp(victim, rank) != 0))
        return;
    stall = getenv("STALL");
    if (!at)
        return;
    backtrace((void *[1]){0}, 1); /* Its first use loads a library. */
    famine.at = strtol(at, NULL, 10);
    famine.lasting = getenv("STARVE_LASTING");
    starves = true;
}

__attribute__((destructor)) static void tell(void)
{
    if (famine.paths)
        fprintf(stderr, "paths %ld\n", famine.paths);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved.
int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    while (stall && strstr(path, ".stream") && !(flags & O_CREAT) && access(stall, F_OK) < 0)
        usleep(10000);
    return openat(AT_FDCWD, path, flags, mode);
}
