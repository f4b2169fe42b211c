/* Walks the calling thread's stack, in a way that a signal handler may use. unwinder.c does that
 * with libunwind, on x86-64, and own_unwinder.c elsewhere. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

#include "util/error.h"

/* Until this has succeeded, every stack is empty. */
int unwinder_load(struct error *error);

/* A thread's first walk allocates. A signal handler may make it only where malloc is safe. */
bool unwinder_is_warm(void);

/* Fills in the return addresses, innermost first, and returns their number. `context` is NULL, or
 * that of the signal that is being handled. They then include the address that was interrupted. */
size_t unwinder_walk(const ucontext_t *context, uint64_t *addresses, size_t most);
