/* The function that a wrapper passes its call on to. It is set before the wrapper gets any call.
 *
 * MPI_x goes to MPI_x, which may be another tool's, and PMPI_x to PMPI_x. */
#pragma once

#include "call_ids.h"
#include "core/record/call.h"
#include "wrappers/hooks.h"

extern const struct call_record call_table[CALL_COUNT];
extern const uint16_t call_families[CALL_COUNT];
extern INTERNAL void *next_functions[2][CALL_COUNT];
extern const struct hook binding_hooks[];

#define NEXT(entry, name) ((__typeof__(MPI_##name) *)SHOWN(next_functions[entry][CALL_##name]))
