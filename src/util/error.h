/* The error convention of the whole project.
 *
 * A function that can fail returns 0 or -1 (or NULL) and takes a `struct error` last. The first
 * reason set is kept, so a long job may go on, and look at the error once at its end. A failed
 * allocation is reported apart from this: see memory.h. */
#pragma once

#include <errno.h>
#include <stdbool.h>

struct error {
    char text[512]; /* Empty until something fails. */
};

/* Sets the reason unless there is one already. Returns -1. */
int error_set(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The same, followed by ": " and what errno says. */
int error_set_errno(struct error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

static inline bool error_is_set(const struct error *error)
{
    return error->text[0] != '\0';
}

static inline void errno_restore(const int *saved)
{
    errno = *saved;
}

/* At the end of the block, errno has the value that it had here. */
#define KEEP_ERRNO const int saved_errno __attribute__((cleanup(errno_restore), unused)) = errno
