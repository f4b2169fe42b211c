/* How many of a rank's threads work, and how much of their time is useful. */
#pragma once

#include "analysis/model/rank.h"
#include "analysis/model/rank_row.h"
#include "analysis/symbols/symbols.h"

/* Fills in the row's `threading`, from its `useful_ns`. That rises if threads work while others
 * are in MPI, since such time in MPI is not lost. */
void add_threading(struct rank_row *row, const struct run *run, const struct rank *rank,
                   struct symbols *symbols);
