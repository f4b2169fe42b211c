/* Adds a location's time to the profiles of the intervals that cover it.
 *
 * The time comes in slices, each of one activity, and they are summed a batch at a time. An
 * interval that spans few slices of one batch is added up directly. A long one is the difference
 * of prefix sums at its two ends, so a slice costs the same however many intervals are open. */
#pragma once

#include "analysis/blame/profiles.h"
#include "analysis/engine/sorter.h"

#define BATCH_SLICES 1024
#define FEW_SLICES 8

struct interval {
    uint64_t from_ns; /* The key. */
    uint64_t to_ns;   /* Later than that. */
    uint64_t profile; /* Its position. */
    uint64_t count;   /* Of equal intervals that it stands for. */
};

/* How long the location itself waited in one group, within its intervals as the late one of
 * another. */
struct own_wait {
    uint64_t path;
    struct wait_group waited_in;
    uint64_t ns;
};

/* It lasts until the next begins. */
struct time_slice {
    uint64_t from_ns;
    uint32_t activity;
    uint32_t kinds; /* That of its activity, as a set. A wait among threads is ACTIVITY_SYNC too. */
};

#define KIND_BIT(kind) (1U << (kind))

struct interval_sums {
    struct time_slice *next_slice;
    struct profiles *profiles;
    struct table *own_waits;
    struct sorter *intervals;

    struct array measured;    /* uint32_t: the activities that slices may have, in rising order. */
    struct array prefix_sums; /* uint64_t by activity. They run while a long interval is open. */
    const struct time_slice *summed_slice;
    uint64_t summed_ns; /* They have come so far, which is within that slice. */

    struct array open;      /* A heap of intervals, by their ends. */
    size_t open_long;       /* How many of them are long. */
    struct array open_late; /* size_t: the profiles of that kind that have a long one open. */

    struct time_slice slices[BATCH_SLICES + FEW_SLICES + 1];
    struct wait_group waited_in[BATCH_SLICES]; /* For each slice that is a wait. */
};

/* Reads a sorter of struct interval, and adds to a table of struct own_wait. `sums` must be all
 * zero, and stay where it is. */
void interval_sums_open(struct interval_sums *sums, struct profiles *profiles,
                        struct table *own_waits, struct sorter *intervals);

/* Ends the last slice, and with it the intervals that are still open. */
void interval_sums_close(struct interval_sums *sums, uint64_t end_ns);

/* Due before an activity's first slice, for each in turn. False without memory. */
bool interval_sums_admit(struct interval_sums *sums, uint32_t activity);

/* Sums the batch, whose last slice ends at this time, and starts another. */
void interval_sums_flush(struct interval_sums *sums, uint64_t end_ns);

/* How many slices may be put at `next_slice` before the next flush. Each begins where the one
 * before ended, and the first at zero. None is empty. */
static inline size_t interval_sums_room(const struct interval_sums *sums)
{
    return (size_t)(&sums->slices[BATCH_SLICES] - sums->next_slice);
}

/* Adds a sample that was taken in the last nanosecond before the latest flush. */
void interval_sums_add_sample(const struct interval_sums *sums, struct sampled_time sampled);
