/* A worker's ranks, one at a time. A worker that has only one, as at MPI_Finalize, loads it once.
 */
#pragma once

#include "analysis/engine/worker.h"
#include "analysis/model/rank.h"

/* Visits those that can be read, in order, for as long as the worker may go on. `load` is rank_load
 * or rank_load_totals. */
void own_ranks_each(struct worker *worker, __typeof__(rank_load) *load,
                    void (*visit)(void *context, struct rank *rank), void *context);
