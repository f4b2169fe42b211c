/* Plays a run again with changed durations, to see when it would end.
 *
 * A call ends as long after the last thing that it needs as it did in the run. A loop of polls,
 * with the call that ends it, counts as one call. */
#pragma once

#include "query/shares.h"

struct replay_changes {
    uint64_t region; /* The one that an interval's `in_region` tells of. */
    bool ideal_network;
    /* What to add to an interval's time outside MPI. Not asked for waiting. May be NULL. */
    int64_t (*change_ns)(void *context, const struct interval *interval);
    void *context;
};

struct replay_result {
    int64_t measured_ns, predicted_ns;
};

/* Failures go to the trace's error. */
struct replay_result replay_run(struct analysed *trace, struct shares *shares,
                                const struct replay_changes *changes);
