/* Preloaded behind the profiler, to show it alone another launcher and another file system.
 *
 * MOCK_LAUNCHER hides the real launcher's variables, and MOCK_NAME then stands for NAME; a colon in
 * it parts rank 0's value from the others'. With MOCK_SPREAD, no two ranks have one parent.
 * MOCK_MEETING is a folder in which four ranks wait for each other; MOCK_LATE then holds one back.
 * MOCK_NFS remembers that a marker was missing until its folder is opened, as an NFS client does.
 * Each rank prints how often it opened the marker of a folder called old-*. */

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))
#define IS_PROFILER is_profiler(__builtin_return_address(0))

static bool marker_is_missing;
static int old_markers;

static bool is_profiler(const void *caller)
{
    Dl_info place;
    return dladdr(caller, &place) && strstr(place.dli_fname, "/libmpiprof.so");
}

static char *real_value(const char *prefix, const char *name)
{
    const size_t skipped = strlen(prefix);
    const size_t length = strlen(name);
    for (char **entry = environ; entry && *entry; entry++)
        if (strncmp(*entry, prefix, skipped) == 0 && strncmp(*entry + skipped, name, length) == 0 &&
            (*entry)[skipped + length] == '=')
            return *entry + skipped + length + 1;
    return NULL;
}

static const char *own_rank(void)
{
    return real_value("", "PMIX_RANK") ? real_value("", "PMIX_RANK") : real_value("", "PMI_RANK");
}

static bool is_first(void)
{
    return strcmp(own_rank(), "0") == 0;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved.
char *getenv(const char *name)
{
    if (!real_value("MOCK_", "LAUNCHER") || !IS_PROFILER || strstr(name, "MPIPROF") ||
        strstr(name, "PATH"))
        return real_value("", name);
    char *value = real_value("MOCK_", name);
    char *colon = value ? strchr(value, ':') : NULL;
    if (!colon)
        return value;
    return is_first() ? strndup(value, (size_t)(colon - value)) : colon + 1;
}

pid_t getppid(void)
{
    return real_value("MOCK_", "SPREAD") && IS_PROFILER ? INT_MAX : REAL(getppid)();
}

static void meet(const char *folder)
{
    char path[PATH_MAX];
    struct dirent **entries;
    snprintf(path, sizeof path, "%s/%d", folder, getpid());
    mkdir(path, 0700);
    while (scandir(folder, &entries, NULL, NULL) < 2 + 4)
        usleep(1000);
}

/* The profiler asks just before it looks for its folder. */
int gethostname(char *name, size_t size)
{
    static int calls;
    const char *late = real_value("MOCK_", "LATE");
    if (IS_PROFILER && !calls++) {
        if (real_value("MOCK_", "MEETING"))
            meet(real_value("MOCK_", "MEETING"));
        if (late && strcmp(late, own_rank()) == 0)
            usleep(real_value("MOCK_", "MEETING") ? 200000 : 1500000);
    }
    return REAL(gethostname)(name, size);
}

static bool is_marker(const char *path)
{
    const char *end = strstr(path, ".mpiprof/run");
    return end && strcmp(end, ".mpiprof/run") == 0;
}

int open(const char *path, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    if (!is_marker(path))
        return openat(AT_FDCWD, path, flags, mode);
    old_markers += strstr(path, "old-") != NULL;
    const int file = marker_is_missing ? -1 : openat(AT_FDCWD, path, flags, mode);
    marker_is_missing = file < 0 && real_value("MOCK_", "NFS") && !is_first();
    errno = ENOENT;
    return file;
}

DIR *opendir(const char *path)
{
    marker_is_missing &= !strstr(path, ".mpiprof");
    return REAL(opendir)(path);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

__attribute__((destructor)) static void tell(void)
{
    if (real_value("MOCK_", "LATE"))
        printf("old_markers %d\n", old_markers);
}
