/* Charges each group of waits to what its late thread did more of than those that waited.
 *
 * The share that the late thread spent waiting itself passes on to the groups of those waits. A
 * group is kept by the worker that owns its late thread. */
#pragma once

#include "analysis/blame/culprits.h"
#include "analysis/blame/sweep.h"
#include "analysis/engine/sorter.h"

struct blame {
    const struct analysis *analysis;
    struct shuffle shuffle;
    struct sorter items;
    struct spool activities; /* The items that can be charged, summed and in order. */
    struct table groups;
    struct sorter charges;      /* What each group has kept, round by round. */
    struct array own_waits;     /* Of each group in turn. */
    struct profile_table names; /* Of the activities of this worker's ranks. */
    struct culprits culprits;
};

/* Collective. Opens `shuffle`, which stays open up to blame_settle. */
void blame_open(struct blame *blame, const struct analysis *analysis);

void blame_add_sweep(struct blame *blame, const struct sweep *sweep);

/* Collective. Adds the rows of blame to the run's `causes`, and frees the rest. */
void blame_settle(struct blame *blame);
