/* Finds the function that a wrapper passes its call on to.
 *
 * MPI_x goes to the next MPI_x, which may be another tool's, and PMPI_x to the next PMPI_x. */
#pragma once

#include "core/call.h"
#include "core/lifecycle.h"
#include "wrappers/call_ids.h"

extern const struct call_record call_table[CALL_COUNT];
extern void *next_functions[2][CALL_COUNT];

/* Ends the process, with a message, if there is no such function. */
void *next_function_slowly(enum entry entry, enum call_id id);

HOT void *next_function(enum entry entry, enum call_id id)
{
    void *function = __atomic_load_n(&next_functions[entry][id], __ATOMIC_RELAXED);
    return LIKELY(function) ? function : next_function_slowly(entry, id);
}

#define NEXT(entry, name) ((__typeof__(MPI_##name) *)next_function(entry, CALL_##name))
#define CALLER __builtin_return_address(0)
