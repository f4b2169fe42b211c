/* Reads a location as intervals: the time outside calls, and the call or marker that ends it.
 *
 * Intervals never overlap, so a call with others inside it counts from the last of those. Reading
 * the clock ends no interval, and neither does a fold of OpenMP's calls. */
#pragma once

#include "analysis/analysed/slices.h"

#define SHORT_GAP_NS 5000 /* As between the polls of one fold. */
#define POLL_SITES 8
#define EPOCHS 16

struct interval {
    const struct analysed_location *location;
    int64_t from_ns, enter_ns, exit_ns;
    uint64_t position, end;  /* The event and its parts. */
    uint64_t end_event;      /* The id that follows theirs. */
    uint64_t subject, after; /* Those of the event, and of the one before. */
    uint64_t phase;          /* How many ends of phases came before. */
    bool communicates, ends_phase;
    bool has_edges, has_members; /* The event or one of its parts. */
    bool in_region;              /* The chosen region was open. */
    bool in_forking_region;      /* It was so when the thread was last outside a team. */
    bool polls;                  /* The call found nothing. */
    bool between_polls;          /* The call before found nothing, and this one asks again. */
    bool in_wait;                /* The gap lies between a wait's first poll and its call. */
    bool completes, tests;       /* The call is a wait or a test; it tests in the midst of work. */
    bool is_barrier;             /* Of a team. */
    bool in_team, is_holding;    /* At the end of the gap. See FLAG_IN_TEAM and FLAG_HOLDING. */
    bool has_fold;               /* Of OpenMP's calls, in the gap. */
    int64_t sync_ns, team_ns;    /* The gap's time in those calls, and its work in a team. */
    bool is_skip; /* Its gap was left out by thinning. Its call is any polls that end that. */
    bool last; /* It has no event, and ends with the location or in a call that never returned. */
};

struct intervals {
    struct slice_cursor cursor; /* At the slice after the current interval. */
    struct interval current;
    uint64_t region, depth;
    uint64_t phase_ends; /* So far: the events with MARK_PHASE_END. */
    int64_t epoch_ns;    /* If set, each of the first EPOCHS multiples of this ends a phase too. */
    uint32_t team_flags; /* Of the latest OpenMP call. */
    uint64_t poll_sites[POLL_SITES];
    size_t polls_seen;
    uint64_t waiting_call; /* The event for which the latest wait by polling was found. */
};

/* The location must have nodes. `region` is an identity, or zero. `current` is an empty interval
 * before the first. */
struct intervals intervals_of(struct analysed *trace, const struct analysed_location *location,
                              uint64_t region);

/* Moves `current` on. False after the last. */
bool intervals_next(struct intervals *intervals);

/* The calls of one construct share a site. */
static inline uint64_t subject_of_sync(uint64_t site, uint64_t call)
{
    return hash_word(site, call);
}

static inline int64_t interval_gap_ns(const struct interval *interval)
{
    return interval->enter_ns - interval->from_ns;
}

/* Its life is the rank's. The others begin and end with their own events. */
static inline bool location_is_main(const struct analysed_location *location)
{
    return location->thread == 0;
}

static inline bool location_is_replayed(const struct analysed_location *location)
{
    return location->count || location_is_main(location);
}
