#include "analysis/blame/sweep.h"

#include <limits.h>
#include <stdlib.h>

#include "analysis/profile/poll_loops.h"
#include "trace/totals.h"
#include "trace/regions.h"
#include "util/common.h"
#include "util/memory.h"

#define KNOWN_ACTIVITIES 128
#define MAX_BINS 80

struct known_activity {
    uint64_t what, region; /* The first is one more than its kind, below its subject. */
    uint32_t number;
};

/* An activity's time so far. */
struct activity_total {
    uint64_t ns[2]; /* Off the critical path, and on it. */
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
    struct array totals;  /* By activity. */
    uint64_t *running_ns; /* Of the first of those, on or off the path as the location is. */

    /* These hold until the changes below. */
    bool is_waiting, is_untraced, on_path;
    size_t bin, phase; /* The positions of their profiles, or zero. */
    struct wait_group waiting_in;
    struct gap gap; /* The present or next pause, or the like. */

    /* When each is due. Gaps, bins and samples are the rare ones. */
    uint64_t wait_change_ns, path_change_ns, rare_change_ns;
    uint64_t gap_change_ns, bin_change_ns;
    uint64_t plain_until_ns; /* The first of them, but zero while it waits or is not traced. */

    struct regions regions;
    uint64_t region;
    uint32_t outside, waiting; /* Two activities in that region. The second is zero until needed. */
    struct top_region *top_region;
    uint64_t unclear_until_ns; /* The end of the latest poll of such a loop. */
    bool in_working_fold; /* The thread works between these polls, so their samples are kept. */
    struct known_activity activities[KNOWN_ACTIVITIES];
    struct interval_sums sums;
};

void sweep_input_open(struct sweep_input *input, const struct analysis *analysis,
                      struct spool *waits)
{
    critical_path_find(analysis, waits, &input->legs);
    sync_intervals_open(&input->sync_intervals, analysis, waits);
    input->next_leg = sorter_next_row(&input->legs);
    input->waits = memory_resize(NULL, sizeof *input->waits);
    if (input->waits)
        spool_read(input->waits, waits, (struct segment){0, spool_cut(waits).end});
    input->next_wait = input->waits ? spool_next_row(input->waits) : NULL;
}

void sweep_input_close(struct sweep_input *input)
{
    sync_intervals_close(&input->sync_intervals);
    sorter_close(&input->legs);
    free(input->waits);
}

uint64_t utilization_bin_ns(uint64_t wall_ns)
{
    uint64_t bin_ns = NS_PER_MS;
    while (bin_ns * MAX_BINS < wall_ns)
        bin_ns *= 2;
    return bin_ns;
}

HOT void set_on_path(struct sweeper *sweeper, bool on_path)
{
    sweeper->on_path = on_path;
    sweeper->running_ns = &((struct activity_total *)sweeper->totals.items)->ns[on_path];
}

/* Without memory it gives the first activity. */
static uint32_t learn_activity(struct sweeper *sweeper, struct known_activity *known,
                               enum activity_kind kind, uint64_t subject, uint64_t region)
{
    const uint32_t number =
        (uint32_t)activity_of(&sweeper->sweep->activities, kind, subject, region);
    while (sweeper->totals.count <= number) {
        if (!array_push(&sweeper->totals, NULL))
            return 0;
        set_on_path(sweeper, sweeper->on_path);
    }
    if (!interval_sums_admit(&sweeper->sums, number))
        return 0;
    *known = (struct known_activity){(subject << CHAR_BIT) + kind + 1, region, number};
    return number;
}

HOT uint32_t activity_now(struct sweeper *sweeper, enum activity_kind kind, uint64_t subject)
{
    const uint64_t region = kind < ACTIVITY_STARTING ? sweeper->region : 0;
    struct known_activity *known =
        &sweeper->activities[(kind + 7 * subject + region) % KNOWN_ACTIVITIES];
    return LIKELY(known->what == (subject << CHAR_BIT) + kind + 1 && known->region == region)
               ? known->number
               : learn_activity(sweeper, known, kind, subject, region);
}

HOT uint32_t waiting_now(struct sweeper *sweeper)
{
    if (UNLIKELY(!sweeper->waiting))
        sweeper->waiting = activity_now(sweeper, ACTIVITY_WAITING, 0);
    return sweeper->waiting;
}

/* Adds a multiple of the time so far. Between its two ends, a bin or phase has wrapped around. */
static void add_totals(const struct sweeper *sweeper, size_t profile, uint64_t factor)
{
    const struct activity_total *totals = sweeper->totals.items;
    struct activity_time *times =
        profile_times(profile_at(&sweeper->sweep->profiles, profile), sweeper->totals.count);
    if (!times)
        return;
    ARRAY_EACH (const uint32_t, activity, &sweeper->sums.measured) {
        const uint64_t *ns = totals[*activity].ns;
        times[*activity].ns += factor * (profile == PROFILE_PATH ? ns[1] : ns[0] + ns[1]);
    }
}

/* Ends the present bin or phase, and begins the one that has this profile. Zero is none. */
static void change_period(const struct sweeper *sweeper, size_t *present, size_t next)
{
    if (*present)
        add_totals(sweeper, *present, 1);
    if (next)
        add_totals(sweeper, next, UINT64_MAX);
    *present = next;
}

static void change_bin(struct sweeper *sweeper)
{
    const uint64_t bin_ns = utilization_bin_ns(sweeper->location->analysis->wall_ns);
    change_period(sweeper, &sweeper->bin,
                  profiles_get(&sweeper->sweep->profiles, PROFILE_BIN,
                               (struct wait_group){.path = sweeper->now_ns / bin_ns}));
    sweeper->bin_change_ns += bin_ns;
}

static void change_gap(struct sweeper *sweeper)
{
    const struct location *location = sweeper->location;
    const struct rank *rank = location->rank;
    struct gap *gap = &sweeper->gap;
    uint64_t to_ns = 0;
    while ((to_ns = gap->to_ticks < rank->end_ticks ? location_ns(location, gap->to_ticks)
                                                    : UINT64_MAX) <= sweeper->now_ns)
        *gap = gap_ending_after(&rank->pauses, gap->to_ticks);
    const uint64_t from_ns =
        gap->from_ticks < rank->end_ticks
            ? location_ns(location, MAX(gap->from_ticks, rank->process.start_ticks))
            : UINT64_MAX;
    sweeper->is_untraced = sweeper->now_ns >= from_ns;
    sweeper->gap_change_ns = sweeper->is_untraced ? to_ns : from_ns;
}

HOT void change_wait(struct sweeper *sweeper)
{
    struct sweep_input *input = sweeper->input;
    const uint64_t *wait = input->next_wait;
    sweeper->is_waiting = false;
    if (UNLIKELY(!wait || WAIT(wait, location) != sweeper->id)) {
        sweeper->wait_change_ns = UINT64_MAX;
    } else if (WAIT(wait, from_ns) > sweeper->now_ns) {
        sweeper->wait_change_ns = WAIT(wait, from_ns);
    } else {
        sweeper->is_waiting = true;
        sweeper->wait_change_ns = WAIT(wait, to_ns);
        sweeper->waiting_in =
            (struct wait_group){location_rank(WAIT(wait, cause)), WAIT(wait, path)};
        input->next_wait = spool_next_row(input->waits);
    }
}

HOT void change_path(struct sweeper *sweeper)
{
    struct sweep_input *input = sweeper->input;
    const uint64_t *leg = input->next_leg;
    set_on_path(sweeper, false);
    if (UNLIKELY(!leg || LEG(leg, location) != sweeper->id)) {
        sweeper->path_change_ns = UINT64_MAX;
    } else if (LEG(leg, from_ns) > sweeper->now_ns) {
        sweeper->path_change_ns = LEG(leg, from_ns);
    } else {
        set_on_path(sweeper, true);
        sweeper->path_change_ns = LEG(leg, from_ns) + LEG(leg, length_ns);
        input->next_leg = sorter_next_row(&input->legs);
    }
}

static void add_to_region(struct sweeper *sweeper, enum activity_kind kind, uint64_t ns)
{
    if (sweeper->on_path && kind != ACTIVITY_WAITING && regions_first_visit(&sweeper->regions))
        table_add_sums(&sweeper->sweep->path_regions, &(struct path_region){sweeper->region, 1});
    const uint64_t *outermost = sweeper->regions.stack.items;
    struct top_region *top = sweeper->top_region;
    if (!top || top->identity != *outermost)
        top = sweeper->top_region = table_get(&sweeper->sweep->top_regions, outermost);
    if (top) {
        top->ns += ns;
        top->useful_ns += kind >= ACTIVITY_CALL && kind <= ACTIVITY_POLLING ? 0 : ns;
    }
}

HOT void add_slice(struct sweeper *sweeper, enum activity_kind kind, uint32_t activity,
                   uint64_t to_ns)
{
    const uint64_t from_ns = sweeper->now_ns;
    sweeper->now_ns = to_ns;
    sweeper->running_ns[2 * (size_t)activity] += to_ns - from_ns;
    interval_sums_add(&sweeper->sums, from_ns, to_ns, activity,
                      kind == ACTIVITY_WAITING ? &sweeper->waiting_in : NULL);
    if (sweeper->region && kind < ACTIVITY_STARTING)
        add_to_region(sweeper, kind, to_ns - from_ns);
}

static void add_sample(struct sweeper *sweeper, size_t activity, uint64_t cpu_ns)
{
    const size_t others[] = {sweeper->on_path ? PROFILE_PATH : 0, sweeper->bin, sweeper->phase};
    const struct profiles *profiles = &sweeper->sweep->profiles;
    profile_add_sample(profile_at(profiles, PROFILE_WHOLE), activity, cpu_ns);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (others[i])
            profile_add_sample(profile_at(profiles, others[i]), activity, cpu_ns);
    interval_sums_add_sample(&sweeper->sums, sweeper->now_ns, activity, cpu_ns);
}

/* The samples that are due count as taken in the next nanosecond, if that lies between calls. */
static void take_samples(struct sweeper *sweeper, enum activity_kind kind)
{
    const uint64_t before_ns = sweeper->now_ns + 1;
    for (struct location_sample sample;
         location_take_sample(sweeper->location, before_ns, &sample);) {
        if (kind != ACTIVITY_OUTSIDE || sweeper->is_waiting || sweeper->is_untraced)
            continue;
        if (sweeper->now_ns < before_ns)
            add_slice(sweeper, kind, sweeper->outside, before_ns);
        add_sample(sweeper, sweeper->outside, sample.cpu_ns);
        add_sample(sweeper,
                   activity_at(&sweeper->sweep->activities, sample.code_address, sweeper->outside),
                   sample.cpu_ns);
    }
}

static void change_rare(struct sweeper *sweeper, enum activity_kind kind)
{
    if (sweeper->bin_change_ns <= sweeper->now_ns)
        change_bin(sweeper);
    if (sweeper->gap_change_ns <= sweeper->now_ns)
        change_gap(sweeper);
    sweeper->rare_change_ns = MIN(sweeper->bin_change_ns, sweeper->gap_change_ns);
    if (sweeper->in_working_fold)
        return;
    take_samples(sweeper, kind);
    sweeper->rare_change_ns = MIN(sweeper->rare_change_ns, sweeper->location->no_sample_before_ns);
}

/* The location does this up to `until_ns`, except while it waits or is not traced. */
HOT void advance(struct sweeper *sweeper, enum activity_kind kind, uint32_t activity,
                 uint64_t until_ns)
{
    uint64_t now_ns = sweeper->now_ns;
    if (UNLIKELY(until_ns <= now_ns))
        return;
    while (until_ns > sweeper->plain_until_ns) {
        if (sweeper->wait_change_ns <= now_ns)
            change_wait(sweeper);
        if (sweeper->path_change_ns <= now_ns)
            change_path(sweeper);
        if (UNLIKELY(sweeper->rare_change_ns <= now_ns)) {
            change_rare(sweeper, kind);
            if (sweeper->now_ns == until_ns)
                return;
            now_ns = sweeper->now_ns;
            continue;
        }
        const uint64_t frequent_ns = MIN(sweeper->wait_change_ns, sweeper->path_change_ns);
        const uint64_t change_ns = MIN(frequent_ns, sweeper->rare_change_ns);
        now_ns = MIN(change_ns, until_ns);
        sweeper->plain_until_ns = 0;
        if (sweeper->is_waiting) {
            add_slice(sweeper, ACTIVITY_WAITING, waiting_now(sweeper), now_ns);
        } else if (UNLIKELY(sweeper->is_untraced)) {
            add_slice(sweeper, ACTIVITY_UNTRACED, activity_now(sweeper, ACTIVITY_UNTRACED, 0),
                      now_ns);
        } else {
            sweeper->plain_until_ns = change_ns;
            add_slice(sweeper, kind, activity, now_ns);
        }
        if (now_ns == until_ns)
            return;
    }
    add_slice(sweeper, kind, activity, until_ns);
}

HOT uint64_t sweeper_ns(struct sweeper *sweeper, uint64_t ticks)
{
    return location_ns_by(sweeper->location, &sweeper->clock, ticks);
}

/* The same, for the rare kinds. */
static void pass(struct sweeper *sweeper, enum activity_kind kind, uint64_t subject,
                 uint64_t until_ns)
{
    advance(sweeper, kind, activity_now(sweeper, kind, subject), until_ns);
}

/* The time inside the polls is put first, and the work between them follows as time outside. */
static void follow_working_polls(struct sweeper *sweeper, const struct event *polls)
{
    const struct location *location = sweeper->location;
    const uint64_t ticks = polls->value_count < FOLD_VALUES ? polls->exit_ticks - polls->enter_ticks
                                                            : polls->values[FOLD_TICKS];
    const uint64_t until_ns = sweeper->now_ns + rank_ns(location->rank, ticks);
    const uint64_t exit_ns = location_ns(location, polls->exit_ticks);
    sweeper->in_working_fold = true;
    pass(sweeper, ACTIVITY_CALL, polls->signature->call, MIN(until_ns, exit_ns));
    sweeper->in_working_fold = false;
    sweeper->plain_until_ns = sweeper->rare_change_ns = 0;
}

static void follow_polls(struct sweeper *sweeper, struct event polls)
{
    const struct signature *signature = polls.signature;
    const bool is_part = signature->flags & FLAG_PART;
    const enum poll_verdict verdict =
        is_part ? POLLS_WORK : verdict_on(sweeper->location->rank, &polls);
    const uint64_t enter_ns = sweeper_ns(sweeper, polls.enter_ticks);
    const uint64_t exit_ns = sweeper_ns(sweeper, polls.exit_ticks);
    if (verdict != POLLS_UNCLEAR || sweeper->now_ns != sweeper->unclear_until_ns ||
        enter_ns >= sweeper->now_ns + LONG_GAP_NS)
        advance(sweeper, ACTIVITY_OUTSIDE, sweeper->outside, enter_ns);
    if (verdict == POLLS_UNCLEAR)
        pass(sweeper, ACTIVITY_POLLING, 0, sweeper->unclear_until_ns = exit_ns);
    else if (verdict == POLLS_WORK)
        follow_working_polls(sweeper, &polls);
    else
        pass(sweeper, ACTIVITY_CALL, signature->call, exit_ns);
}

static void follow_other_event(struct sweeper *sweeper, const struct signature *signature,
                               uint64_t enter_ticks, uint64_t exit_ticks)
{
    if (signature->kind == EVENT_OVERHEAD) {
        pass(sweeper, ACTIVITY_OVERHEAD, 0, sweeper_ns(sweeper, exit_ticks));
    } else if (signature->kind == EVENT_PHASE) {
        change_period(sweeper, &sweeper->phase,
                      signature->object
                          ? profiles_get(&sweeper->sweep->profiles, PROFILE_PHASE,
                                         (struct wait_group){.path = signature->object})
                          : 0);
    } else if (kind_nests(signature->kind)) {
        if (signature->kind == EVENT_BEGIN)
            regions_begin(&sweeper->regions, signature->object, enter_ticks, false);
        else
            regions_end(&sweeper->regions, signature->object, enter_ticks);
        sweeper->region = regions_innermost(&sweeper->regions);
        sweeper->outside = activity_now(sweeper, ACTIVITY_OUTSIDE, 0);
        sweeper->waiting = 0;
    }
}

HOT void follow_event(void *context, const struct event *event)
{
    struct sweeper *sweeper = context;
    const struct signature *signature = event->signature;
    const unsigned kind = signature->kind;
    const bool is_part = signature->flags & FLAG_PART;
    if (kind == EVENT_LIFE || (is_part && kind != EVENT_POLL))
        return;
    if (UNLIKELY(kind == EVENT_POLL || signature->flags & FLAG_POLLING)) {
        follow_polls(sweeper, *event); /* A copy, so that the original can stay in registers. */
        return;
    }
    advance(sweeper, ACTIVITY_OUTSIDE, sweeper->outside, sweeper_ns(sweeper, event->enter_ticks));
    if (LIKELY(is_mpi_call(signature))) {
        advance(sweeper, ACTIVITY_CALL, activity_now(sweeper, ACTIVITY_CALL, signature->call),
                sweeper_ns(sweeper, event->exit_ticks));
    } else {
        follow_other_event(sweeper, signature, event->enter_ticks, event->exit_ticks);
    }
}

static void follow_chunk(void *sweeper, const struct chunk *chunk, struct event *latest)
{
    walk_chunk(chunk, latest, follow_event, sweeper);
}

static void follow_location(struct sweeper *sweeper)
{
    struct location *location = sweeper->location;
    const struct rank *rank = location->rank;
    pass(sweeper, ACTIVITY_STARTING, 0, location_start_ns(location));
    location_walk(location, follow_event, follow_chunk, sweeper);
    const uint64_t stuck_ticks = location->facts->stuck_ticks;
    if ((!location->facts->thread || stuck_ticks) && !rank->limited && !rank->damage) {
        pass(sweeper, ACTIVITY_OUTSIDE, 0, location_ns(location, rank->end_ticks - stuck_ticks));
        pass(sweeper, ACTIVITY_CALL, UNRETURNED_CALL, location_ns(location, rank->end_ticks));
    }
    change_period(sweeper, &sweeper->phase, 0);
    pass(sweeper, ACTIVITY_UNTRACED, 0, location->analysis->wall_ns);
    change_period(sweeper, &sweeper->bin, 0);
    add_totals(sweeper, PROFILE_WHOLE, 1);
    add_totals(sweeper, PROFILE_PATH, 1);
}

bool sweep_location(struct sweep *sweep, struct location *location, struct sweep_input *input)
{
    *sweep = (struct sweep){.own_waits = TABLE_OF(struct own_wait, 3),
                            .top_regions = TABLE_OF(struct top_region, 1),
                            .path_regions = TABLE_OF(struct path_region, 1)};
    activities_open(&sweep->activities, location);
    struct sweeper *sweeper =
        profiles_open(&sweep->profiles) ? memory_allocate(1, sizeof *sweeper) : NULL;
    if (!sweeper)
        return false;
    while (input->next_wait && WAIT(input->next_wait, location) < location->id)
        input->next_wait = spool_next_row(input->waits);
    while (input->next_leg && LEG(input->next_leg, location) < location->id)
        input->next_leg = sorter_next_row(&input->legs);
    struct sorter intervals;
    sync_intervals_find(&input->sync_intervals, location, &sweep->profiles, &intervals);

    sweeper->sweep = sweep;
    sweeper->location = location;
    sweeper->id = location->id;
    sweeper->input = input;
    sweeper->totals = ARRAY_OF(struct activity_total);
    sweeper->gap = gap_ending_after(&location->rank->pauses, 0);
    regions_init(&sweeper->regions);
    interval_sums_open(&sweeper->sums, &sweep->profiles, &sweep->own_waits, &intervals);
    sweeper->outside = activity_now(sweeper, ACTIVITY_OUTSIDE, 0);
    const bool has_memory = sweeper->sums.measured.count;
    if (has_memory)
        follow_location(sweeper);
    interval_sums_close(&sweeper->sums, sweeper->now_ns);
    sorter_close(&intervals);
    array_free(&sweeper->totals);
    regions_free(&sweeper->regions);
    free(sweeper);
    return has_memory;
}

void sweep_free(struct sweep *sweep)
{
    profiles_close(&sweep->profiles);
    table_free(&sweep->own_waits);
    table_free(&sweep->top_regions);
    table_free(&sweep->path_regions);
    activities_close(&sweep->activities);
}
