/* Finds the function that a wrapper passes its call on to.
 *
 * MPI_x goes to the next MPI_x, which may be another tool's, and PMPI_x to the next PMPI_x. */
#pragma once

#include "core/record/call.h"
#include "wrappers/call_ids.h"

extern const struct call_record call_table[CALL_COUNT];
extern const uint16_t call_families[CALL_COUNT];
extern INTERNAL void *next_functions[2][CALL_COUNT];

/* The file of the MPI library itself, or "". */
const char *libmpi_path(void);

/* Stores a function that was looked up. If it was not found, ends the process with a message. */
void *remember_function(void **cache, const char *name, void *function);

/* Looks all up at once. Later, a thread might need one while another holds the loader's lock. */
void find_next_functions(void);

void *next_function_slowly(enum entry entry, enum call_id id);

HOT void *next_function(enum entry entry, enum call_id id)
{
    void *function = __atomic_load_n(&next_functions[entry][id], __ATOMIC_RELAXED);
    return LIKELY(function) ? function : next_function_slowly(entry, id);
}

#define NEXT(entry, name) ((__typeof__(MPI_##name) *)next_function(entry, CALL_##name))

/* For a call that has a habit, and so has been passed on before. */
#define FOUND(entry, name) ((__typeof__(MPI_##name) *)SHOWN(next_functions[entry][CALL_##name]))

#define CALLER __builtin_return_address(0)
