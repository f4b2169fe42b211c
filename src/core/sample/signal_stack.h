/* Gives each thread a stack for the sampler's signal, since its own may be nearly full.
 *
 * The library stands in for sigaltstack, so the program never sees that stack. One that the program
 * sets takes its place, unless it is too small for a sample on top of the program's handler. */
#pragma once

#include <signal.h>

/* For the calling thread, until it ends. */
void signal_stack_provide(void);

/* The same from a signal handler, through the `uc_stack` that it will return with. */
void signal_stack_provide_on_return(stack_t *restored);

/* Zeroed memory above a guard, of which only the pages that are used count. NULL on failure. */
void *stack_map(size_t size_bytes);
