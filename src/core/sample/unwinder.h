/* Walks the calling thread's stack with libunwind, in a way that a signal handler may use. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "util/error.h"

/* Until this has succeeded, every stack is empty. */
int unwinder_load(struct error *error);

/* A thread's first walk allocates. A signal handler may make it only where malloc is safe. */
bool unwinder_is_warm(void);

/* Fills in the return addresses, innermost first, and returns their number. In a signal handler
 * they include the address that was interrupted. */
size_t unwinder_walk(uint64_t *addresses, size_t most);
