/* Turns the blame of calling contexts into that of a few culprits, rank by rank.
 *
 * Which contexts make a culprit can be told only from all ranks together. Until then, each rank's
 * figures wait in spools, so that memory does not grow with ranks times contexts. */
#pragma once

#include "analysis/waits/location.h"

/* A context's part of what one function was charged for one group of waits. */
struct context_blame {
    uint64_t context, rank;
    uint64_t names; /* The key of the function's row, which has the region. */
    uint64_t delayed_path;
    uint64_t ns, lone_ns, max_ns; /* As in a ROW_BLAME. */
    struct occasion worst;
    uint64_t among_threads_ns, thread;
};

struct culprits {
    const struct analysis *analysis;
    struct spool times, blame;
};

void culprits_open(struct culprits *culprits, const struct analysis *analysis);

void culprits_add_time(struct culprits *culprits, uint64_t context, uint64_t rank, uint64_t ns);
void culprits_add_blame(struct culprits *culprits, struct context_blame blame);

/* Collective. Leaves the contexts and the culprits in worker 0's facts, adds the culprits' rows to
 * the `causes`, and frees the rest. */
void culprits_settle(struct culprits *culprits, const struct profile_table *names);
