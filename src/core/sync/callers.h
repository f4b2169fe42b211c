/* Tells which calls among threads are the program's own, and when one may be recorded. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Finds the allocator. Until then, a call of its may be taken for the program's. */
void callers_prepare(void);

/* False for the code of MPI, of the profiler and of the allocator, and for the runtimes of OpenMP,
 * of devices and of thread pools. These two are safe in a signal handler. */
bool is_programs_code(uintptr_t address);

/* For sem_post and the futex calls, which a signal handler may make, and an allocator that holds
 * its lock. True only if the calling thread is in neither. */
bool may_allocate_here(void);

/* The first of those two. False in doubt. */
bool is_outside_signal_handlers(void);
