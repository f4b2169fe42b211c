/* The profiles of one location. Each holds the time of every activity within some intervals. */
#pragma once

#include "analysis/model/profile_table.h"
#include "util/common.h"

#define RECENT_PROFILES 64

enum activity_kind {
    ACTIVITY_OUTSIDE,  /* Between calls. Once divided, what no sample accounts for. */
    ACTIVITY_FUNCTION, /* subject: the key of its row, plus the kind that it lies in. */
    ACTIVITY_CALL,     /* subject: the call's id, or UNRETURNED_CALL. */
    ACTIVITY_WAITING,
    ACTIVITY_POLLING, /* In a loop of which it is unclear whether it works or waits. */
    ACTIVITY_OVERHEAD,
    ACTIVITY_SYNC,     /* In OpenMP's calls, and not known to wait. */
    ACTIVITY_STARTING, /* Before the location's start. */
    ACTIVITY_UNTRACED, /* After what is known of it. */
    ACTIVITY_SKIPPED,  /* Thinning has left its events out. Its samples are still there. */
};

enum profile_kind {
    PROFILE_WHOLE,  /* Always the first. */
    PROFILE_PATH,   /* Always the second: its time on the critical path. */
    PROFILE_LATE,   /* From when it synchronised with another location until it ends its wait. */
    PROFILE_WAITER, /* From the same moment on that other location, until the wait begins. */
    PROFILE_BIN,    /* One bin of utilization. */
    PROFILE_PHASE,
    PROFILE_SCALED, /* The whole of a thinned trace, from its slices. So are its path, bins and
                       phases. */
};

/* Waits are blamed together if they have the same call path and were ended by the same thread. */
struct wait_group {
    uint64_t late, path; /* The first is a location. */
};

struct activity_time {
    uint64_t ns, sampled_ns;
};

/* Sampled time. In a context, it is a part of a function's, or of what was blocked between calls.
 */
struct sampled_time {
    uint64_t activity, context, ns;
};

struct profile {
    uint64_t kind;
    struct wait_group group; /* For a bin, `path` is its number, and for a phase its name. */
    struct array times;      /* struct activity_time, by activity. Overlaps count repeatedly. */
    struct table contexts;   /* struct sampled_time. In order, once the profiles are settled. */
    uint64_t max_overlap;    /* The most intervals that cover one moment. */
    uint64_t waited_ns;      /* Of a waiter: the waits that its intervals led to. */
    struct occasion longest_wait;
    bool waits_among_threads;

    /* For analysis/blame/interval_sums.h. */
    uint64_t open, open_long; /* How many intervals are on its heap, and the long ones of those. */
    uint64_t latest_end_ns;   /* Of any interval so far. */
    uint64_t unlisted_end_ns; /* Of the last one that was not put on the heap. */
};

struct profiles {
    struct table all;
    uint32_t recent[RECENT_PROFILES]; /* Guesses at positions. */
};

/* False without memory. profiles_close is due in either case. */
bool profiles_open(struct profiles *profiles);
void profiles_close(struct profiles *profiles);

/* Valid until another is added. */
HOT struct profile *profile_at(const struct profiles *profiles, size_t position)
{
    return (struct profile *)profiles->all.entries.items + position;
}

uint32_t profiles_look_up(struct profiles *profiles, enum profile_kind kind,
                          struct wait_group group);

/* The position of a profile, which is added if it is new. Without memory that is zero, and the
 * result of the analysis is thrown away. */
HOT size_t profiles_get(struct profiles *profiles, enum profile_kind kind, struct wait_group group)
{
    uint32_t *guess =
        &profiles->recent[(group.path + 2 * (group.late + (group.late >> 32)) + kind) %
                          RECENT_PROFILES];
    const struct profile *profile = profile_at(profiles, *guess);
    if (UNLIKELY(profile->group.path != group.path || profile->kind != kind ||
                 profile->group.late != group.late))
        *guess = profiles_look_up(profiles, kind, group);
    return *guess;
}

bool profile_extend(struct profile *profile, size_t activities);

/* Its times, with room for so many activities. NULL without memory. */
HOT struct activity_time *profile_times(struct profile *profile, size_t activities)
{
    return LIKELY(profile->times.count >= activities) || profile_extend(profile, activities)
               ? profile->times.items
               : NULL;
}

void profile_add_sample(struct profile *profile, struct sampled_time sampled);

void profiles_settle(struct profiles *profiles);
