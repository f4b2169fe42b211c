/* What the blame is evidence of: which kind of activity made ranks late, and whether their
 * difference stands out from its own variation. */
#pragma once

#include "analysis/profile/context_groups.h"
#include "analysis/profile/run_facts.h"
#include "analysis/summary/run_summary.h"

/* What the findings are made from, and the one that is being worded. */
struct findings {
    struct run_summary *summary;
    const struct run_facts *facts;
    struct arena *arena;
    double wall_s; /* Of the part that was traced. */
    double wait_s;
    double ranks;     /* See facts_working_ranks. */
    double workers;   /* The threads among which work can be balanced. */
    double no_core_s; /* On the critical path. */

    blame_list culprits; /* The blame by the user's functions. Each has its `group`. */

    /* The waiting that is jitter, and the culprit that has most of it. */
    double jitter_s, jitter_size;
    const struct blame_summary *jittery;

    LIST_OF(const struct blame_summary *) explained; /* By findings on threads. */

    struct buffer text;
    struct pool pool;
};

/* The function's row in the list, or NULL. */
const struct function_summary *function_named(const struct run_summary *summary, const char *name);

/* The time that the critical path has under this name. */
double path_seconds(const struct run_summary *summary, const char *name);

/* The part of its blame that is not for the waiting of its own ranks' threads. */
static inline double among_ranks_s(const struct blame_summary *culprit)
{
    return culprit->caused_wait_s - culprit->among_threads_s;
}

/* The threads that can wait, on all but so many ranks. */
static inline double other_workers(const struct findings *findings, double ranks)
{
    return MAX(findings->workers * (1 - ranks / findings->ranks), 1);
}

/* The list must be in rising order. */
bool has_rank(rank_list ranks, uint64_t rank);

/* `name` is that of a function, a call or a stand-in. */
enum activity_class class_of_activity(const struct run_summary *summary, const char *name);

enum pattern {
    PATTERN_UNSURE, /* The noise of sampling could explain it. */
    PATTERN_JITTER, /* All ranks do it at once, and one or another takes a little longer. */
    PATTERN_STEADY, /* The same ranks have more of it. */
    PATTERN_MOVING, /* Some rank has much more, but the totals are even. */
    PATTERN_TURNS,  /* The ranks that wait do none of it meanwhile. */
};

struct difference {
    enum pattern pattern;
    rank_list ranks;
    double caused_s; /* The waiting that those ranks cause. */
    double extra_s;  /* How much longer they spend in it than the others, on average. */
    double contrast; /* The part of a late rank's time in it that the waiting ranks do not have. */
};

struct difference difference_in_culprit(const struct findings *findings,
                                        const struct blame_summary *culprit);

/* In all of one rank's work together. It is steady, or else unsure. */
struct difference difference_of_rank(const struct findings *findings, uint64_t rank);
