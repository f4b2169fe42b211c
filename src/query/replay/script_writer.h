/* Applies a change to a location's intervals, and writes the script that results.
 *
 * A call ends as long after the last thing that it needs as it did in the run. A loop of polls,
 * with the call that ends it, counts as one call. A call with the gap before it is a *stride*. */
#pragma once

#include "query/replay/extrapolation.h"
#include "query/replay/script.h"

enum call_costs {
    COSTS_MEASURED,
    COSTS_LOCAL, /* Communication takes no time. */
    COSTS_NONE,
};

/* What to add to an interval's time outside calls. */
struct interval_change {
    double own_ns;
    int64_t team_ns; /* If a team's barrier ends it: for each of the threads that meet there. */
};

struct replay_changes {
    enum call_costs costs;
    /* It is asked for each of a location's intervals in turn, also for those that are part of a
     * wait by polling. May be NULL. */
    struct interval_change (*change)(void *context, const struct interval *interval,
                                     bool is_waiting);
    void *context;
    bool frees_locks;                    /* No thread waits for another's lock. */
    struct extrapolation *extrapolation; /* For a thinned trace. */
};

struct script_ending {
    int64_t ns;       /* When the location ended in the run. */
    uint64_t report;  /* That which has its shift then. */
    int64_t local_ns; /* With COSTS_LOCAL: what its calls still cost. */
};

struct script_ending script_write(struct scripts *scripts, struct shares *shares,
                                  const struct replay_changes *changes,
                                  const struct analysed_location *location);
