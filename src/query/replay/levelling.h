/* Plans how a function's or region's time changes when the ranks are brought to one level.
 *
 * A *phase* lies between two collectives of the whole job. A *step* is the part of a rank's phase
 * up to a call that usually follows the work. Where all ranks that work take as many steps, each
 * step is levelled on its own, and otherwise the phase as a whole. A rank that has none of the work
 * gets its share before the same calls, or else at the points of the program where the rank with
 * the most, the *leader*, did that work. A team's work is levelled within each round, and then
 * counts as its first thread's. */
#pragma once

#include "analysis/engine/pages.h"
#include "query/replay/teams.h"

enum level {
    LEVEL_MEAN,
    LEVEL_LEAST,
};

/* Whether it stands for a rank among which work can be balanced. */
static inline bool shares_work(const struct analysed_location *location)
{
    return location_is_main(location) && location->role != ROLE_RELAY;
}

/* The work of several ranks or threads. */
struct pool_of_work {
    double sum_ns, least_ns;
    uint64_t sharers; /* That have some. */
};

void pool_add(struct pool_of_work *pool, double ns);
record_adder pools_add;

/* Collective. How many ranks there are to share the work. */
uint64_t count_sharing_ranks(const struct shares *shares);

/* What each has after levelling, if so many take part. */
double pool_level_ns(const struct pool_of_work *pool, enum level level, uint64_t sharers);

struct levelling {
    struct shares *shares;
    struct teams *teams;
    enum level level;
    uint64_t phase_count, step_count;
    uint64_t sharing_ranks;
    struct table anchors;               /* The call sites that end steps. */
    struct pages phases, leading_steps; /* The same on all workers. */
    struct pages parts, steps;          /* Of this worker's ranks, */
    struct progress_in_plan *progress;  /* and of the one that is being replayed. */
};

/* Collective. Failures go to the worker. levelling_close is due in either case. */
void levelling_open(struct levelling *plan, struct teams *teams, enum level level);

/* The share of the leaders' work in phases that have a skip, where steps cannot be counted. */
double levelling_share_beside_skips(struct levelling *plan);

/* Does nothing to a struct of zeros. */
void levelling_close(struct levelling *plan);

struct levelled {
    double own_ns, team_ns; /* As in a struct interval_change. */
};

/* What to add to the interval's named time. It must be asked for each of a location's in turn, and
 * for one location after another. */
struct levelled levelling_change(struct levelling *plan, const struct interval *interval,
                                 double named_ns);
