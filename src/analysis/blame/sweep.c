#include "analysis/blame/sweep.h"

#include <limits.h>
#include <stdlib.h>

#include "analysis/profile/working_polls.h"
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

struct sweeper {
    uint64_t now_ns;
    uint64_t plain_until_ns; /* Up to then, nothing below changes, hides a slice or samples it. */
    struct sweep *sweep;
    struct location *location;
    struct sweep_input *input;
    struct interval_sums *sums;
    struct array totals; /* By activity. */

    /* Each of these four holds until the time beside it. */
    bool is_waiting, is_untraced;
    size_t on_path, bin;
    uint64_t wait_edge_ns, gap_edge_ns, path_edge_ns, bin_edge_ns;
    struct wait_group waiting_in;
    struct gap gap; /* The present or next pause, or the like. */
    size_t phase;   /* Like `bin`, the position of its profile, or zero. */

    struct regions regions;
    uint64_t region;
    uint32_t outside; /* The activity between calls in that region. */
    struct top_region *top_region;
    bool in_working_fold; /* The thread works between these polls, so their samples are kept. */
    struct known_activity activities[KNOWN_ACTIVITIES];
};

void sweep_input_open(struct sweep_input *input, const struct analysis *analysis,
                      struct spool *waits)
{
    critical_path_find(analysis, waits, &input->legs);
    sync_intervals_open(&input->sync_intervals, analysis, waits);
    input->next_leg = sorter_next(&input->legs);
    input->waits = memory_resize(NULL, sizeof *input->waits);
    if (input->waits)
        spool_read(input->waits, waits, (struct segment){0, spool_cut(waits).end});
    input->next_wait = input->waits ? spool_next(input->waits) : NULL;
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

/* Without memory it gives the first activity. */
static uint32_t learn_activity(struct sweeper *sweeper, struct known_activity *known,
                               enum activity_kind kind, uint64_t subject, uint64_t region)
{
    const uint32_t number =
        (uint32_t)activity_of(&sweeper->sweep->activities, kind, subject, region);
    while (sweeper->totals.count <= number)
        if (!array_push(&sweeper->totals, NULL))
            return 0;
    if (!interval_sums_admit(sweeper->sums, number))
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

/* Adds a multiple of the time so far. Between its two ends, a bin or phase has wrapped around. */
static void add_totals(const struct sweeper *sweeper, size_t profile, uint64_t factor)
{
    const struct activity_total *totals = sweeper->totals.items;
    struct activity_time *times =
        profile_times(profile_at(&sweeper->sweep->profiles, profile), sweeper->totals.count);
    if (!times)
        return;
    ARRAY_EACH (const uint32_t, activity, &sweeper->sums->measured) {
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

static void pass_bin_edge(struct sweeper *sweeper)
{
    const uint64_t bin_ns = utilization_bin_ns(sweeper->location->analysis->wall_ns);
    change_period(sweeper, &sweeper->bin,
                  profiles_get(&sweeper->sweep->profiles, PROFILE_BIN,
                               (struct wait_group){.path = sweeper->now_ns / bin_ns}));
    sweeper->bin_edge_ns += bin_ns;
}

static void pass_gap_edge(struct sweeper *sweeper)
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
    sweeper->gap_edge_ns = sweeper->is_untraced ? to_ns : from_ns;
}

HOT void pass_wait_edge(struct sweeper *sweeper)
{
    struct sweep_input *input = sweeper->input;
    const struct wait_span *wait = input->next_wait;
    const uint64_t from_ns =
        wait && wait->location == sweeper->location->id ? wait->from_ns : UINT64_MAX;
    sweeper->is_waiting = wait && from_ns <= sweeper->now_ns;
    sweeper->wait_edge_ns = from_ns;
    if (sweeper->is_waiting) {
        sweeper->wait_edge_ns = wait->to_ns;
        sweeper->waiting_in = (struct wait_group){location_rank(wait->cause), wait->path};
        input->next_wait = spool_next(input->waits);
    }
}

HOT void pass_path_edge(struct sweeper *sweeper)
{
    struct sweep_input *input = sweeper->input;
    const struct path_leg *leg = input->next_leg;
    const uint64_t from_ns =
        leg && leg->location == sweeper->location->id ? leg->from_ns : UINT64_MAX;
    sweeper->on_path = leg && from_ns <= sweeper->now_ns;
    sweeper->path_edge_ns = from_ns;
    if (sweeper->on_path) {
        sweeper->path_edge_ns += leg->length_ns;
        input->next_leg = sorter_next(&input->legs);
    }
}

/* Returns when the next change is due. */
HOT uint64_t pass_edges(struct sweeper *sweeper)
{
    while (sweeper->wait_edge_ns <= sweeper->now_ns)
        pass_wait_edge(sweeper);
    while (sweeper->path_edge_ns <= sweeper->now_ns)
        pass_path_edge(sweeper);
    if (UNLIKELY(sweeper->bin_edge_ns <= sweeper->now_ns))
        pass_bin_edge(sweeper);
    if (UNLIKELY(sweeper->gap_edge_ns <= sweeper->now_ns))
        pass_gap_edge(sweeper);
    const uint64_t frequent_ns = MIN(sweeper->wait_edge_ns, sweeper->path_edge_ns);
    const uint64_t rare_ns = MIN(sweeper->bin_edge_ns, sweeper->gap_edge_ns);
    return MIN(frequent_ns, rare_ns);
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
        top->useful_ns += kind == ACTIVITY_CALL || kind == ACTIVITY_WAITING ? 0 : ns;
    }
}

HOT void add_slice(struct sweeper *sweeper, enum activity_kind kind, uint32_t activity,
                   uint64_t to_ns)
{
    const uint64_t from_ns = sweeper->now_ns;
    sweeper->now_ns = to_ns;
    ((struct activity_total *)sweeper->totals.items)[activity].ns[sweeper->on_path] +=
        to_ns - from_ns;
    interval_sums_add(sweeper->sums, from_ns, to_ns, activity,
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
    interval_sums_add_sample(sweeper->sums, sweeper->now_ns, activity, cpu_ns);
}

/* Only samples between calls count. The slice is cut just behind each of those. One that is overdue
 * counts as taken at the slice's start. */
static void add_sampled_slice(struct sweeper *sweeper, enum activity_kind kind, uint32_t activity,
                              uint64_t to_ns)
{
    const uint64_t from_ns = sweeper->now_ns;
    for (struct location_sample sample;
         !sweeper->in_working_fold && location_take_sample(sweeper->location, to_ns, &sample);) {
        if (kind != ACTIVITY_OUTSIDE)
            continue;
        if (MAX(sample.ns, from_ns) >= sweeper->now_ns)
            add_slice(sweeper, kind, activity, MAX(sample.ns, from_ns) + 1);
        add_sample(sweeper, activity, sample.cpu_ns);
        add_sample(sweeper, activity_at(&sweeper->sweep->activities, sample.code_address, activity),
                   sample.cpu_ns);
    }
    if (sweeper->now_ns < to_ns)
        add_slice(sweeper, kind, activity, to_ns);
}

HOT void add_any_slice(struct sweeper *sweeper, enum activity_kind kind, uint32_t activity,
                       uint64_t to_ns)
{
    if (UNLIKELY(to_ns > sweeper->location->no_sample_before_ns))
        add_sampled_slice(sweeper, kind, activity, to_ns);
    else
        add_slice(sweeper, kind, activity, to_ns);
}

static void advance_across_edges(struct sweeper *sweeper, enum activity_kind kind,
                                 uint32_t activity, uint64_t until_ns)
{
    uint64_t edge_ns = 0;
    while (sweeper->now_ns < until_ns) {
        edge_ns = pass_edges(sweeper);
        const uint64_t to_ns = MIN(edge_ns, until_ns);
        if (sweeper->is_waiting)
            add_any_slice(sweeper, ACTIVITY_WAITING, activity_now(sweeper, ACTIVITY_WAITING, 0),
                          to_ns);
        else if (UNLIKELY(sweeper->is_untraced))
            add_sampled_slice(sweeper, ACTIVITY_UNTRACED,
                              activity_now(sweeper, ACTIVITY_UNTRACED, 0), to_ns);
        else
            add_any_slice(sweeper, kind, activity, to_ns);
    }
    sweeper->plain_until_ns = sweeper->is_waiting || sweeper->is_untraced
                                  ? 0
                                  : MIN(edge_ns, sweeper->location->no_sample_before_ns);
}

/* The location does this up to `until_ns`, except while it waits or is not traced. */
HOT void advance(struct sweeper *sweeper, enum activity_kind kind, uint32_t activity,
                 uint64_t until_ns)
{
    if (UNLIKELY(until_ns <= sweeper->now_ns))
        return;
    if (until_ns <= sweeper->plain_until_ns)
        add_slice(sweeper, kind, activity, until_ns);
    else
        advance_across_edges(sweeper, kind, activity, until_ns);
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
}

static void follow_other_event(struct sweeper *sweeper, const struct signature *signature,
                               uint64_t enter_ticks, uint64_t exit_ticks)
{
    if (signature->kind == EVENT_OVERHEAD) {
        pass(sweeper, ACTIVITY_OVERHEAD, 0, location_ns(sweeper->location, exit_ticks));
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
    advance(sweeper, ACTIVITY_OUTSIDE, sweeper->outside,
            location_ns(sweeper->location, event->enter_ticks));
    if (UNLIKELY(kind == EVENT_POLL) &&
        (is_part || !fold_waits(sweeper->location->rank, signature))) {
        const struct event copy = *event; /* So that the original can stay in registers. */
        follow_working_polls(sweeper, &copy);
    } else if (LIKELY(kind_is_call(kind))) {
        advance(sweeper, ACTIVITY_CALL, activity_now(sweeper, ACTIVITY_CALL, signature->call),
                location_ns(sweeper->location, event->exit_ticks));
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
    if (!profiles_open(&sweep->profiles))
        return false;
    while (input->next_wait && input->next_wait->location < location->id)
        input->next_wait = spool_next(input->waits);
    while (input->next_leg && input->next_leg->location < location->id)
        input->next_leg = sorter_next(&input->legs);
    struct sorter intervals;
    sync_intervals_find(&input->sync_intervals, location, &sweep->profiles, &intervals);

    struct sweeper sweeper = {
        .sweep = sweep,
        .location = location,
        .input = input,
        .sums = interval_sums_create(&sweep->profiles, &sweep->own_waits, &intervals),
        .totals = ARRAY_OF(struct activity_total),
        .gap = gap_ending_after(&location->rank->pauses, 0),
    };
    regions_init(&sweeper.regions);
    if (sweeper.sums)
        sweeper.outside = activity_now(&sweeper, ACTIVITY_OUTSIDE, 0);
    const bool has_memory = sweeper.sums && sweeper.sums->measured.count;
    if (has_memory)
        follow_location(&sweeper);
    if (sweeper.sums)
        interval_sums_finish(sweeper.sums, sweeper.now_ns);
    sorter_close(&intervals);
    array_free(&sweeper.totals);
    regions_free(&sweeper.regions);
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
