/* Tells the loops that poll while they work from those that only wait.
 *
 * The short gaps between polls are too short to sample one by one, so each site is judged whole. */
#pragma once

#include "analysis/model/rank.h"
#include "analysis/symbols/symbols.h"

/* Judges the sites of a rank that was loaded with its totals, unless that has been done. */
void polling_judge(struct rank *rank, const struct run *run, struct symbols *symbols);

/* Whether the fold that this event begins is spent waiting, gaps and all. */
static inline bool fold_waits(const struct rank *rank, const struct signature *first)
{
    return first->flags & FLAG_POLLING && !table_find(&rank->working_polls, &first->site);
}

/* The gaps of the other folds, over all of the rank's threads. */
uint64_t working_gap_ticks(const struct rank *rank);
