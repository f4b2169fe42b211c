/* Moves through a location's time, and adds each piece of it to the profiles that cover it. It is
 * told what the location does, and knows by itself when that waits, pauses or is sampled. */
#pragma once

#include "analysis/blame/activities.h"
#include "analysis/blame/sync_intervals.h"
#include "analysis/waits/critical_path.h"
#include "trace/regions.h"

/* What the sweeps of a worker's locations read beside their events. */
struct sweep_input {
    struct sync_intervals sync_intervals;
    struct sorter legs;
    struct spool_reader *waits;
    const uint64_t *next_leg, *next_wait; /* Rows. */
    struct spool forks; /* In which regions the present rank's first thread began teams. */
};

/* The location's time in a region that was begun outside all others. */
struct top_region {
    uint64_t identity;
    uint64_t ns, useful_ns; /* Outside MPI. Both leave out the time in a region that it inherits. */
    uint64_t busy_ns;       /* Outside the calls among threads too. */
};

/* The instances of a region that were the innermost on some part of the critical path. */
struct path_region {
    uint64_t identity, count;
};

struct sweep {
    struct activities activities;
    struct profiles profiles;
    struct table own_waits, top_regions, path_regions;
};

#define SLICES_PER_CALL 3 /* The time before it, its wait, and the rest. */

/* What a signature of the present chunk stands for, if it is a plain call or a part of one. */
struct known_signature {
    uint32_t outside;  /* One more than that activity of the region for which this holds. */
    uint32_t activity; /* Zero for a part. */
};

/* An activity's time so far. */
struct activity_total {
    uint64_t ns, path_ns;
};

/* The workers of a team inherit the regions that are open where it is forked. */
struct fork {
    uint64_t ns, region, top_region;
};

#define WAIT(row, field) ROW_FIELD(row, struct wait_span, field)
#define LEG(row, field) ROW_FIELD(row, struct path_leg, field)

struct sweeper {
    uint64_t now_ns;
    uint64_t id; /* Of the location. */
    struct sweep *sweep;
    struct location *location;
    struct sweep_input *input;
    struct clock_reader clock;
    struct array totals; /* By activity. */

    /* The present or next wait, and what is left of such a leg. They begin at UINT64_MAX if there
     * is none. */
    uint64_t wait_from_ns, leg_from_ns, leg_to_ns;
    uint64_t on_path_until_ns; /* So far. */

    /* These hold until the rare changes below, of which samples are a third kind. */
    bool is_untraced;
    size_t bin, phase, scaled; /* The positions of their profiles, or zero. */
    struct gap gap;            /* The present or next pause, or the like. */
    uint64_t weight; /* For how much time a moment stands, in the profiles that are scaled. */
    uint64_t rare_change_ns, gap_change_ns, bin_change_ns, weight_change_ns;

    struct regions regions;
    uint64_t region;
    struct fork fork; /* The latest that the first thread has put, or that a worker has read. */
    const struct fork *next_fork;
    bool in_team;
    uint32_t outside, waiting; /* Two activities in that region. The second is zero until needed. */
    uint64_t unclear_until_ns; /* The end of the latest poll of such a loop. */
    bool in_working_fold; /* The thread works between these polls, so their samples are kept. */
    const struct time_slice *unsettled;
    struct interval_sums sums;
    struct known_signature known[CHUNK_SIGNATURES];
};

#define MAX_BINS 80

/* The width of the bins of utilization: 1 ms, doubled until few enough cover the run, and until
 * each has a slice of a thinned trace. */
uint64_t utilization_bin_ns(uint64_t wall_ns, const struct thinning_record *thinning);

/* Without memory it gives the first activity. */
uint32_t sweeper_activity(struct sweeper *sweeper, enum activity_kind kind, uint64_t subject);

/* Ends the present bin or phase, and begins the one that has this profile. Zero is none. */
void sweeper_change_period(const struct sweeper *sweeper, size_t *present, size_t next);

/* The location does this up to `until_ns`, except while it waits or is not traced. */
void sweeper_advance(struct sweeper *sweeper, enum activity_kind kind, uint32_t activity,
                     uint64_t until_ns);

/* The same, for the rare kinds. */
void sweeper_pass(struct sweeper *sweeper, enum activity_kind kind, uint64_t subject,
                  uint64_t until_ns);

/* Adds the slices since the last time, which lie in one region, to it and to the critical path. */
void sweeper_settle(struct sweeper *sweeper);

/* Ends all profiles that run to the location's end. */
void sweeper_finish(struct sweeper *sweeper);

/* Due after a change of `regions`, before which the sweeper must be settled. */
void sweeper_change_region(struct sweeper *sweeper);

/* The first thread puts the regions in which it forks a team, and a worker takes those up to the
 * start of its share. */
void sweeper_put_fork(struct sweeper *sweeper);

void sweeper_take_forks(struct sweeper *sweeper, uint64_t until_ns);

HOT void take_wait(struct sweeper *sweeper, const uint64_t *wait)
{
    sweeper->input->next_wait = wait;
    sweeper->wait_from_ns =
        LIKELY(wait && WAIT(wait, location) == sweeper->id) ? WAIT(wait, from_ns) : UINT64_MAX;
}

HOT void take_leg(struct sweeper *sweeper, const uint64_t *leg)
{
    sweeper->input->next_leg = leg;
    if (LIKELY(leg && LEG(leg, location) == sweeper->id)) {
        sweeper->leg_from_ns = LEG(leg, from_ns);
        sweeper->leg_to_ns = LEG(leg, from_ns) + LEG(leg, length_ns);
    } else {
        sweeper->leg_from_ns = UINT64_MAX;
    }
}

/* Returns the place of the next. */
HOT struct time_slice *put_slice(struct time_slice *slice, struct activity_total *totals,
                                 uint32_t kinds, uint32_t activity, uint64_t from_ns,
                                 uint64_t to_ns)
{
    totals[activity].ns += to_ns - from_ns;
    *slice = (struct time_slice){from_ns, activity, kinds};
    return slice + 1;
}

/* Says that this slice is a part of the present wait. */
HOT void note_wait(struct sweeper *sweeper, const struct time_slice *slice)
{
    const uint64_t *wait = sweeper->input->next_wait;
    sweeper->sums.waited_in[slice - sweeper->sums.slices] =
        (struct wait_group){WAIT(wait, cause), WAIT(wait, path)};
}

HOT uint64_t sweeper_ns(struct sweeper *sweeper, uint64_t ticks)
{
    return location_ns_by(sweeper->location, &sweeper->clock, ticks);
}
