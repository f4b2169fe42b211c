/* The part of a run that a replay can go by: the time in which all ranks were traced, and what
 * thinning has left of that. */
#pragma once

#include "analysis/analysed/analysed.h"
#include "analysis/profile/scope.h"

struct traced_part {
    int64_t from_ns, to_ns; /* INT64_MIN and INT64_MAX are open ends. */
    struct thinning_record thinning;
    int64_t whole_from_ns;
};

/* Collective. `trace` is the worker's part. A run that cannot be replayed is the worker's failure.
 */
struct traced_part traced_part_find(struct analysed *trace, struct worker *worker);

static inline bool traced_part_is_cut(const struct traced_part *part)
{
    return part->from_ns != INT64_MIN || part->to_ns != INT64_MAX;
}

/* Whether a thinned trace would have an interval like this one only by chance. */
static inline bool traced_by_chance(const struct traced_part *part, int64_t from_ns, int64_t to_ns)
{
    return from_ns < part->whole_from_ns && (uint64_t)(to_ns - from_ns) < part->thinning.long_ns;
}

/* The rank's slices. It has none unless the trace is thinned. */
static inline struct chosen_time
traced_slices(const struct traced_part *part, const struct analysed *trace, const struct rank *rank)
{
    return chosen_slices(&part->thinning, trace->source.timeline, rank, part->whole_from_ns);
}

/* How much of an interval lies in them, if the trace has it by chance. */
static inline uint64_t traced_in_slices_ns(const struct traced_part *part,
                                           const struct chosen_time *slices, int64_t from_ns,
                                           int64_t to_ns)
{
    return traced_by_chance(part, from_ns, to_ns) && from_ns >= part->from_ns
               ? chosen_ns_between(slices, from_ns, to_ns)
               : 0;
}
