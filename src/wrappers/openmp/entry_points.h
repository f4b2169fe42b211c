/* Gives a function of a runtime an address of its own that leads to a wrapper.
 *
 * A process may hold several copies of libgomp, and each has several versions of some functions. A
 * call must reach the very one that it was linked to, so each gets an entry point that knows it.
 *
 * All arguments are integers or pointers. So, like syscall, an entry point takes and passes on a
 * fixed number of words, however many it was given. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "core/process/state.h"

#define WIDE_WORDS 11

typedef uintptr_t narrow_function(uintptr_t);
typedef uintptr_t wide_function(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
                                uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

struct wrapped;

typedef uintptr_t narrow_wrapper(uintptr_t argument, const struct wrapped *wrapped,
                                 uint64_t return_address);
typedef uintptr_t wide_wrapper(uintptr_t *arguments, const struct wrapped *wrapped,
                               uint64_t return_address);

/* The runtime's omp_get_ functions. */
struct runtime {
    int (*thread_num)(void);
    int (*num_threads)(void);
    int (*max_threads)(void);
    int (*level)(void);
};

struct wrapped {
    narrow_wrapper *narrow; /* One of these three is not NULL. */
    wide_wrapper *region, *task;
    void *function;
    struct runtime runtime;
};

/* libgomp may run a task at once, inside the wrapper that has created it, and each such level takes
 * 0.5 KiB of the stack. From this many on, the entry points of tasks jump past their wrappers. */
#define MAX_SPAWN_DEPTH 100
extern THREAD_LOCAL unsigned spawn_depth;

/* NULL if there are none left. Not for two threads at once. */
void *entry_point_for(const struct wrapped *wrapped);

static inline uintptr_t call_narrow(const struct wrapped *wrapped, uintptr_t argument)
{
    return ((narrow_function *)wrapped->function)(argument);
}

static inline uintptr_t call_wide(const struct wrapped *wrapped, const uintptr_t *words)
{
    return ((wide_function *)wrapped->function)(words[0], words[1], words[2], words[3], words[4],
                                                words[5], words[6], words[7], words[8], words[9],
                                                words[10]);
}
