/* Which ranks and which time of a run are chosen, or were kept by merge/pruned_copy.h. */
#pragma once

#include "analysis/profile/scope.h"
#include "analysis/summary/merged.h"
#include "util/ranges.h"

struct window {
    int64_t from_ns, to_ns;
};

#define WHOLE_TIME ((struct window){INT64_MIN, INT64_MAX})

static inline bool window_is_whole(struct window window)
{
    return window.from_ns == WHOLE_TIME.from_ns && window.to_ns == WHOLE_TIME.to_ns;
}

static inline bool window_holds(struct window window, int64_t ns)
{
    return ns >= window.from_ns && ns <= window.to_ns;
}

static inline struct window window_overlap(struct window a, struct window b)
{
    return (struct window){MAX(a.from_ns, b.from_ns), MIN(a.to_ns, b.to_ns)};
}

static inline uint64_t window_ns(struct window window)
{
    return window.to_ns > window.from_ns ? (uint64_t)(window.to_ns - window.from_ns) : 0;
}

struct selection {
    const struct run *run;
    struct merged *merged;
    struct array ranks;   /* A set, as in util/ranges.h. */
    struct window window; /* It holds its start, and not its end. */
    const char *region;   /* Or NULL. Only what reads selection_scope heeds it. */
};

bool run_is_pruned(const struct run *run);

/* The groups of ranks that a summary names. NULL past the last. */
const char *selection_group_name(size_t index);

/* Adds the ranks of such a group. Fails if the summary does not say which they are. */
int selection_add_group(struct selection *selection, size_t group, struct error *error);

/* Fails if no rank is chosen, the run lacks one, or it ends before the window. */
int selection_check(const struct selection *selection, struct error *error);

/* WHOLE_TIME, unless the run is a copy that was pruned in time. */
struct window prune_kept_time(const struct run_summary *summary);

/* What the run has of the selection. It points into that. */
struct scope selection_scope(const struct selection *selection);

/* A pruned copy lacks some of the calls that were waited for. */
static inline bool selection_has_waits(const struct selection *selection)
{
    return summary_has_events(selection->merged->summary) && !run_is_pruned(selection->run);
}

bool selection_is_whole(const struct selection *selection);

/* `read` are those of its ranks that could be read. The texts lie in the merged run's arena. */
struct selection_summary selection_describe(const struct selection *selection,
                                            const struct array *read, double time_s,
                                            bool lacks_samples);
