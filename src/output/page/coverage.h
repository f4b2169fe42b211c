/* Chooses where a page has full detail, when it cannot have all.
 *
 * Tracks with few slices are kept whole. The rest of the room goes to ranges of time that are
 * the same for all ranks: around the worst instance of each finding, at the start, and at the end
 * of a run that has not finished. */
#pragma once

#include "output/page/outline.h"

struct coverage {
    const struct outline *outline;
    uint64_t slices;                      /* About how many it keeps. */
    uint32_t kept_before[TIME_SLOTS + 1]; /* How many of the earlier slots are kept. */
};

/* With `only_ns`, all the room goes to the time around it. Also sets `whole` in the outline's
 * tracks. */
void coverage_choose(struct coverage *coverage, struct outline *outline,
                     const struct run_summary *summary, const int64_t *only_ns,
                     uint64_t max_slices);

static inline bool coverage_touches(const struct coverage *coverage, int64_t from_ns, int64_t to_ns)
{
    return coverage->kept_before[outline_slot_at(coverage->outline, to_ns) + 1] >
           coverage->kept_before[outline_slot_at(coverage->outline, from_ns)];
}

/* [[from_ns, to_ns], ...] */
json_t *coverage_to_json(const struct coverage *coverage);
