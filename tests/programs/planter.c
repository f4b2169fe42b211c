/* Preloaded behind the profiler. Just before that creates a file whose path ends with PLANT_AT, it
 * runs the shell command PLANT, as if someone else had been quicker. */

#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

static bool is_awaited(const char *path)
{
    const char *end = getenv("PLANT_AT");
    const char *found = end ? strstr(path, end) : NULL;
    return found && strcmp(found, end) == 0;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved.
int open(const char *path, int flags, ...)
{
    static bool planted;
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    if (flags & O_CREAT && is_awaited(path) && !planted) {
        pid_t shell;
        planted = true;
        if (posix_spawn(&shell, "/bin/sh", NULL, NULL,
                        (char *[]){"sh", "-c", getenv("PLANT"), NULL},
                        (char *[]){"PATH=/usr/bin:/bin", NULL}) != 0)
            abort();
        waitpid(shell, NULL, 0);
    }
    return openat(AT_FDCWD, path, flags, mode);
}
