/* Says where a rank was while it was off the CPU: in which region, between which MPI calls. */
#pragma once

#include "analysis/model/profile_table.h"
#include "analysis/symbols/symbols.h"

/* Adds the places to the rank's profile table, for threads that were off the CPU long enough to
 * matter. */
void profile_off_cpu(struct worker *worker, const struct rank *rank, struct symbols *symbols,
                     struct profile_table *table);
