/* Chooses how many of a run's events the analysis takes, so that it ends within its time and its
 * scratch space.
 *
 * If all of them may be too many, it takes a few slices of the run first. How long that took then
 * says how many more there is time for. */
#pragma once

#include "analysis/engine/worker.h"
#include "analysis/model/rank.h"

/* All zero is one that has seen no rank. */
struct refinement {
    /* Of this worker's ranks. The first counts those that thinning has left out too. */
    uint64_t events, stored_events;
    uint64_t run_ns;
    struct thinning_record stored;

    /* Of the present round. */
    double share; /* Of all events, that it aims at. One means all that are stored. */
    uint64_t kept_events;
    int64_t thinning_ns, began_ns;
    struct thinned_events thinned;
    struct scratch_file file;
};

/* For each rank of the worker, loaded with its totals. */
void refinement_add_rank(struct refinement *refinement, const struct rank *rank);

/* Collective. Sets the worker's thinning, and that of `run`, which must be the worker's. */
void refinement_begin(struct refinement *refinement, struct worker *worker, struct run *run);

/* Collective. The same for one round whose slices have this share of the run. */
void refinement_take(struct refinement *refinement, struct worker *worker, struct run *run,
                     double sliced_share);

/* Due just before the events are analysed. */
void refinement_start_clock(struct refinement *refinement);

/* Collective. The same as refinement_begin for another round, if there is time for a better one. */
bool refinement_go_on(struct refinement *refinement, struct worker *worker, struct run *run);

void refinement_free(struct refinement *refinement);
