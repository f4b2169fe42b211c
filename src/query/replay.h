/* Plays a run again with changed durations, to see when it would end.
 *
 * A call ends as long after the last thing that it needs as it did in the run. A loop of polls,
 * with the call that ends it, counts as one call. */
#pragma once

#include "query/shares.h"

enum call_costs {
    COSTS_MEASURED,
    COSTS_LOCAL, /* Communication takes no time. */
    COSTS_NONE,
};

/* What to add to an interval's time outside calls. */
struct interval_change {
    int64_t own_ns;
    int64_t team_ns; /* If a team's barrier ends it: for each of the threads that meet there. */
};

struct replay_changes {
    enum call_costs costs;
    /* It is asked for each of a location's intervals in turn, also for those that are part of a
     * wait by polling. May be NULL. */
    struct interval_change (*change)(void *context, const struct interval *interval,
                                     bool is_waiting);
    void *context;
    bool frees_locks; /* No thread waits for another's lock. */
};

struct replay_result {
    int64_t measured_ns, predicted_ns;
    int64_t local_ns; /* With COSTS_LOCAL: what the calls of all locations still cost. */
};

/* Failures go to the trace's error. */
struct replay_result replay_run(struct shares *shares, const struct replay_changes *changes);
