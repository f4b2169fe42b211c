/* Which ranks and which time of a run are chosen, or were kept by merge/pruned_copy.h. */
#pragma once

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

bool run_is_pruned(const struct run *run);

/* The groups of ranks that a summary names. NULL past the last. */
const char *prune_group_name(size_t index);

/* Adds the ranks of such a group to the set. Fails if the summary does not say which they are. */
int prune_add_group(const struct run_summary *summary, const char *word, struct array *ranks,
                    struct error *error);

/* Fails if no rank is chosen, the run lacks one, or it ends before the window. */
int prune_check_choice(const struct run *run, const struct run_summary *summary,
                       const struct array *ranks, struct window window, struct error *error);

/* WHOLE_TIME, unless the run is a copy that was pruned in time. */
struct window prune_kept_time(const struct run_summary *summary);
