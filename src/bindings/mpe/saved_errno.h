#pragma once

#include <errno.h>

static inline void restore_errno(const int *saved)
{
    errno = *saved;
}

/* At the end of the block, errno has the value that it had here. */
#define KEEP_ERRNO const int saved_errno __attribute__((cleanup(restore_errno), unused)) = errno
