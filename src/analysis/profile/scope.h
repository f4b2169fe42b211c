/* A part of a run: some ranks, within a window of time, while they are in a region. */
#pragma once

#include "analysis/clocks/timeline.h"
#include "analysis/model/rank.h"

struct scope {
    const struct array *ranks; /* A set, as in util/ranges.h. */
    int64_t from_ns, to_ns;    /* INT64_MIN and INT64_MAX are open ends. */
    const char *region;        /* Or NULL. */

    /* What all ranks have of a thinned trace. */
    struct thinning_record thinning;
    int64_t whole_from_ns;
};

/* Whether it leaves out some of its ranks' time. Only events can then say what it holds. */
static inline bool scope_cuts_time(const struct scope *scope)
{
    return scope->region || scope->from_ns != INT64_MIN || scope->to_ns != INT64_MAX;
}

/* The intervals in which one thread was traced and within a scope. Of a thinned trace, a scope that
 * cuts time has only the slices and the whole end, since the rest favours long calls. The
 * slices then stand for the time between them. */
struct chosen_time {
    struct array intervals;
    int64_t whole_from_ns;
    double extra_weight; /* Before that, each moment stands for so many more. */
};

/* The rank must have been loaded with its totals. A thread that neither calls MPI nor marks the
 * region works for the rank's first thread, and is in the region while that is. */
struct chosen_time chosen_time_of(const struct scope *scope, const struct run *run,
                                  const struct timeline *timeline, const struct rank *rank,
                                  const struct thread_facts *thread);

/* The slices that a thinning keeps of a rank's time, up to a moment. */
struct chosen_time chosen_slices(const struct thinning_record *thinning,
                                 const struct timeline *timeline, const struct rank *rank,
                                 int64_t until_ns);

void chosen_time_free(struct chosen_time *chosen);

/* A clock that runs only in the chosen time, and as fast as that weighs. */
uint64_t chosen_ns_until(const struct chosen_time *chosen, int64_t ns);

/* The first moment after this one at which the chosen time begins or ends. Else UINT64_MAX. */
uint64_t chosen_change_after(const struct chosen_time *chosen, uint64_t ns);

static inline uint64_t chosen_ns_between(const struct chosen_time *chosen, int64_t from_ns,
                                         int64_t to_ns)
{
    return to_ns > from_ns ? chosen_ns_until(chosen, to_ns) - chosen_ns_until(chosen, from_ns) : 0;
}

static inline bool chosen_time_holds(const struct chosen_time *chosen, int64_t ns)
{
    return ns < INT64_MAX && chosen_ns_between(chosen, ns, ns + 1);
}

/* How much a call or a sample at this moment counts. */
static inline double chosen_weight_at(const struct chosen_time *chosen, int64_t ns)
{
    return !chosen_time_holds(chosen, ns) ? 0
           : ns < chosen->whole_from_ns   ? 1 + chosen->extra_weight
                                          : 1;
}
