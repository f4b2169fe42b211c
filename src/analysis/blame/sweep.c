#include "analysis/blame/sweep.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/profile/poll_loops.h"
#include "trace/regions.h"
#include "trace/totals.h"
#include "util/common.h"
#include "util/memory.h"

#define MAX_BINS 80
#define SLICES_PER_CALL 3 /* The time before it, its wait, and the rest. */
#define USEFUL_KINDS (KIND_BIT(ACTIVITY_OUTSIDE) | KIND_BIT(ACTIVITY_OVERHEAD))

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
    size_t bin, phase; /* The positions of their profiles, or zero. */
    struct gap gap;    /* The present or next pause, or the like. */
    uint64_t rare_change_ns, gap_change_ns, bin_change_ns;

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

void sweep_input_open(struct sweep_input *input, const struct analysis *analysis,
                      struct spool *waits)
{
    critical_path_find(analysis, waits, &input->legs);
    sync_intervals_open(&input->sync_intervals, analysis, waits);
    input->next_leg = sorter_next_row(&input->legs);
    spool_open(&input->forks, analysis->worker, sizeof(struct fork));
    input->waits = memory_resize(NULL, sizeof *input->waits);
    if (input->waits)
        spool_read(input->waits, waits, (struct segment){0, spool_cut(waits).end}, 0);
    input->next_wait = input->waits ? spool_next_row(input->waits) : NULL;
}

void sweep_input_close(struct sweep_input *input)
{
    sync_intervals_close(&input->sync_intervals);
    sorter_close(&input->legs);
    spool_close(&input->forks);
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
static uint32_t activity_now(struct sweeper *sweeper, enum activity_kind kind, uint64_t subject)
{
    const uint32_t number = (uint32_t)activity_of(&sweeper->sweep->activities, kind, subject,
                                                  kind < ACTIVITY_STARTING ? sweeper->region : 0);
    while (sweeper->totals.count <= number)
        if (!array_push(&sweeper->totals, NULL))
            return 0;
    return interval_sums_admit(&sweeper->sums, number) ? number : 0;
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
        const struct activity_total *total = &totals[*activity];
        times[*activity].ns += factor * (profile == PROFILE_PATH ? total->path_ns : total->ns);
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

/* Returns the kinds of the unsettled slices that lie on the critical path. */
static uint32_t add_to_path(struct sweeper *sweeper)
{
    struct activity_total *const totals = sweeper->totals.items;
    const struct time_slice *slice = sweeper->unsettled;
    const uint64_t now_ns = sweeper->now_ns;
    uint32_t kinds = 0;
    for (uint64_t from_ns; (from_ns = sweeper->leg_from_ns) < now_ns;) {
        const uint64_t to_ns = sweeper->on_path_until_ns = MIN(sweeper->leg_to_ns, now_ns);
        while (slice[1].from_ns <= from_ns)
            slice++;
        for (; slice[1].from_ns < to_ns; from_ns = (++slice)->from_ns) {
            totals[slice->activity].path_ns += slice[1].from_ns - from_ns;
            kinds |= slice->kinds;
        }
        totals[slice->activity].path_ns += to_ns - from_ns;
        kinds |= slice->kinds;
        if (LIKELY(to_ns == sweeper->leg_to_ns))
            take_leg(sweeper, sorter_next_row(&sweeper->input->legs));
        else
            sweeper->leg_from_ns = to_ns;
    }
    return kinds;
}

static bool inherits_region(const struct sweeper *sweeper)
{
    return sweeper->location->facts->is_team_worker && sweeper->fork.region;
}

static uint64_t own_top_region(const struct sweeper *sweeper)
{
    return sweeper->regions.stack.count ? *(const uint64_t *)sweeper->regions.stack.items : 0;
}

static void add_to_top_region(const struct sweeper *sweeper)
{
    struct top_region sum = {own_top_region(sweeper)};
    for (const struct time_slice *slice = sweeper->unsettled; slice < sweeper->sums.next_slice;
         slice++) {
        const uint64_t ns = slice[1].from_ns - slice->from_ns;
        sum.ns += slice->kinds < KIND_BIT(ACTIVITY_STARTING) ? ns : 0;
        sum.useful_ns += slice->kinds & (USEFUL_KINDS | KIND_BIT(ACTIVITY_SYNC)) ? ns : 0;
        sum.busy_ns += slice->kinds & USEFUL_KINDS ? ns : 0;
    }
    if (inherits_region(sweeper))
        sum = (struct top_region){sweeper->fork.top_region, .busy_ns = sum.busy_ns};
    if (sum.ns || sum.busy_ns)
        table_add_sums(&sweeper->sweep->top_regions, &sum);
}

/* Adds the slices since the last time, which lie in one region, to it and to the critical path. */
static void settle(struct sweeper *sweeper)
{
    sweeper->sums.next_slice->from_ns = sweeper->now_ns;
    const bool works_on_path = add_to_path(sweeper) & (USEFUL_KINDS | KIND_BIT(ACTIVITY_CALL) |
                                                       KIND_BIT(ACTIVITY_POLLING));
    if (sweeper->regions.stack.count && works_on_path && regions_first_visit(&sweeper->regions))
        table_add_sums(&sweeper->sweep->path_regions, &(struct path_region){sweeper->region, 1});
    if (sweeper->region)
        add_to_top_region(sweeper);
    sweeper->unsettled = sweeper->sums.next_slice;
}

static void flush(struct sweeper *sweeper)
{
    settle(sweeper);
    interval_sums_flush(&sweeper->sums, sweeper->now_ns);
    sweeper->unsettled = sweeper->sums.slices;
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

static void add_slice(struct sweeper *sweeper, uint32_t kinds, uint32_t activity, uint64_t to_ns)
{
    struct interval_sums *sums = &sweeper->sums;
    sums->next_slice =
        put_slice(sums->next_slice, sweeper->totals.items, kinds, activity, sweeper->now_ns, to_ns);
    sweeper->now_ns = to_ns;
    if (interval_sums_room(sums) < SLICES_PER_CALL)
        flush(sweeper);
}

static void add_sampled_time(struct sweeper *sweeper, struct sampled_time sampled)
{
    const size_t others[] = {sweeper->on_path_until_ns == sweeper->now_ns ? PROFILE_PATH : 0,
                             sweeper->bin, sweeper->phase};
    const struct profiles *profiles = &sweeper->sweep->profiles;
    profile_add_sample(profile_at(profiles, PROFILE_WHOLE), sampled);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (others[i])
            profile_add_sample(profile_at(profiles, others[i]), sampled);
    interval_sums_add_sample(&sweeper->sums, sampled);
}

static void add_sample(struct sweeper *sweeper, struct location_sample sample)
{
    struct activities *activities = &sweeper->sweep->activities;
    const struct context *context = sampled_contexts_keep(&activities->contexts, sample.context);
    if (!context)
        return;
    size_t activity = sweeper->outside;
    if (context->class != ACTIVITY_IS_OFF_CPU) {
        add_sampled_time(sweeper, (struct sampled_time){activity, .ns = sample.cpu_ns});
        activity = activity_in(activities, context, activity);
        add_sampled_time(sweeper, (struct sampled_time){activity, .ns = sample.cpu_ns});
    }
    add_sampled_time(sweeper, (struct sampled_time){activity, context->key, sample.cpu_ns});
}

/* The samples that are due count as taken in the next nanosecond, if that lies between calls. */
static void take_samples(struct sweeper *sweeper, enum activity_kind kind)
{
    const uint64_t before_ns = sweeper->now_ns + 1;
    for (struct location_sample sample;
         location_take_sample(sweeper->location, before_ns, &sample);) {
        if (kind != ACTIVITY_OUTSIDE || sweeper->wait_from_ns < before_ns || sweeper->is_untraced)
            continue;
        if (sweeper->now_ns < before_ns)
            add_slice(sweeper, KIND_BIT(kind), sweeper->outside, before_ns);
        flush(sweeper);
        add_sample(sweeper, sample);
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

/* Says that this slice is a part of the present wait. */
HOT void note_wait(struct sweeper *sweeper, const struct time_slice *slice)
{
    const uint64_t *wait = sweeper->input->next_wait;
    sweeper->sums.waited_in[slice - sweeper->sums.slices] =
        (struct wait_group){WAIT(wait, cause), WAIT(wait, path)};
}

/* Adds the present wait, or its part up to that time. */
static void add_wait(struct sweeper *sweeper, uint64_t end_ns)
{
    const uint64_t *wait = sweeper->input->next_wait;
    const uint64_t to_ns = WAIT(wait, to_ns);
    const uint64_t kind = WAIT(wait, kind);
    note_wait(sweeper, sweeper->sums.next_slice);
    add_slice(sweeper,
              KIND_BIT(ACTIVITY_WAITING) |
                  (wait_is_among_threads(kind) ? KIND_BIT(ACTIVITY_SYNC) : 0),
              kind == WAIT_THREAD_SLEEP ? activity_now(sweeper, ACTIVITY_WAITING, ASLEEP)
                                        : waiting_now(sweeper),
              MIN(to_ns, end_ns));
    if (to_ns <= end_ns)
        take_wait(sweeper, spool_next_row(sweeper->input->waits));
}

/* The location does this up to `until_ns`, except while it waits or is not traced. */
static void advance(struct sweeper *sweeper, enum activity_kind kind, uint32_t activity,
                    uint64_t until_ns)
{
    while (sweeper->now_ns < until_ns) {
        const uint64_t end_ns = MIN(until_ns, sweeper->rare_change_ns);
        if (end_ns <= sweeper->now_ns) {
            change_rare(sweeper, kind);
        } else if (sweeper->wait_from_ns <= sweeper->now_ns) {
            add_wait(sweeper, end_ns);
        } else {
            add_slice(sweeper, KIND_BIT(sweeper->is_untraced ? ACTIVITY_UNTRACED : kind),
                      sweeper->is_untraced ? activity_now(sweeper, ACTIVITY_UNTRACED, 0) : activity,
                      MIN(end_ns, sweeper->wait_from_ns));
        }
    }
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

/* The time inside the calls is put first, and the work between them follows as time outside. */
static void follow_working_fold(struct sweeper *sweeper, const struct event *fold,
                                enum activity_kind kind, uint64_t subject, uint64_t ticks)
{
    const struct location *location = sweeper->location;
    const uint64_t until_ns = sweeper->now_ns + rank_ns(location->rank, ticks);
    sweeper->in_working_fold = true;
    pass(sweeper, kind, subject, MIN(until_ns, location_ns(location, fold->exit_ticks)));
    sweeper->in_working_fold = false;
    sweeper->rare_change_ns = 0;
}

static void follow_polls(struct sweeper *sweeper, const struct event *polls)
{
    const struct signature *signature = polls->signature;
    const bool is_part = signature->flags & FLAG_PART;
    const enum poll_verdict verdict =
        is_part ? POLLS_WORK
                : verdict_on(sweeper->location->rank, sweeper->location->facts->thread, signature);
    const uint64_t enter_ns = sweeper_ns(sweeper, polls->enter_ticks);
    const uint64_t exit_ns = sweeper_ns(sweeper, polls->exit_ticks);
    if (verdict != POLLS_UNCLEAR || sweeper->now_ns != sweeper->unclear_until_ns ||
        enter_ns >= sweeper->now_ns + LONG_GAP_NS)
        advance(sweeper, ACTIVITY_OUTSIDE, sweeper->outside, enter_ns);
    if (verdict == POLLS_UNCLEAR)
        pass(sweeper, ACTIVITY_POLLING, 0, sweeper->unclear_until_ns = exit_ns);
    else if (verdict == POLLS_WORK)
        follow_working_fold(sweeper, polls, ACTIVITY_CALL, signature->call,
                            polls->value_count < FOLD_VALUES
                                ? polls->exit_ticks - polls->enter_ticks
                                : polls->values[FOLD_TICKS]);
    else
        pass(sweeper, ACTIVITY_CALL, signature->call, exit_ns);
}

static void change_region(struct sweeper *sweeper)
{
    const uint64_t own = regions_innermost(&sweeper->regions);
    sweeper->region = !own && inherits_region(sweeper) ? sweeper->fork.region : own;
    sweeper->outside = activity_now(sweeper, ACTIVITY_OUTSIDE, 0);
    sweeper->waiting = 0;
}

static void put_fork(struct sweeper *sweeper)
{
    const struct fork fork = {sweeper->now_ns, sweeper->region, own_top_region(sweeper)};
    if (fork.region == sweeper->fork.region && fork.top_region == sweeper->fork.top_region)
        return;
    sweeper->fork = fork;
    spool_put(&sweeper->input->forks, &fork);
}

static void take_forks(struct sweeper *sweeper, uint64_t until_ns)
{
    for (; sweeper->next_fork && sweeper->next_fork->ns <= until_ns;
         sweeper->next_fork = spool_next(sweeper->input->forks.reader)) {
        settle(sweeper);
        sweeper->fork = *sweeper->next_fork;
        change_region(sweeper);
    }
}

static void follow_openmp(struct sweeper *sweeper, const struct event *event)
{
    const struct signature *signature = event->signature;
    const uint64_t exit_ns = sweeper_ns(sweeper, event->exit_ticks);
    if (!sweeper->location->facts->thread && !sweeper->in_team)
        put_fork(sweeper);
    if (signature->kind == EVENT_SYNC_FOLD)
        follow_working_fold(sweeper, event, ACTIVITY_SYNC, 0, event_value(event, SYNC_FOLD_TICKS));
    else
        pass(sweeper, ACTIVITY_SYNC, 0, exit_ns);
    sweeper->in_team = signature->flags & FLAG_IN_TEAM;
    if (sweeper->in_team || signature->kind == EVENT_SYNC_FOLD)
        take_forks(sweeper, exit_ns);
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
        settle(sweeper);
        if (signature->kind == EVENT_BEGIN)
            regions_begin(&sweeper->regions, signature->object, enter_ticks, false);
        else
            regions_end(&sweeper->regions, signature->object, enter_ticks);
        change_region(sweeper);
    }
}

static bool matters(const struct signature *signature)
{
    return signature->kind != EVENT_LIFE &&
           (!(signature->flags & FLAG_PART) || signature->kind == EVENT_POLL);
}

static void follow_event(void *context, const struct event *event)
{
    struct sweeper *sweeper = context;
    const struct signature *signature = event->signature;
    if (!matters(signature))
        return;
    if (is_poll(signature)) {
        follow_polls(sweeper, event);
        return;
    }
    advance(sweeper, ACTIVITY_OUTSIDE, sweeper->outside, sweeper_ns(sweeper, event->enter_ticks));
    if (is_mpi_call(signature))
        pass(sweeper, ACTIVITY_CALL, signature->call, sweeper_ns(sweeper, event->exit_ticks));
    else if (kind_is_sync(signature->kind) && paradigm_of(signature) == PARADIGM_OPENMP)
        follow_openmp(sweeper, event);
    else if (signature->kind == EVENT_SYNC) /* What is no wait of it is sleep like any other. */
        advance(sweeper, ACTIVITY_OUTSIDE, sweeper->outside,
                sweeper_ns(sweeper, event->exit_ticks));
    else
        follow_other_event(sweeper, signature, event->enter_ticks, event->exit_ticks);
}

/* As follow_event, for as long as the rows are of known signatures, nothing rare happens, and any
 * wait begins with its call. Returns the first row that is left. */
static const struct row *follow_plain_calls(struct sweeper *sweeper, const struct row *row,
                                            const struct row *end)
{
    struct activity_total *const totals = sweeper->totals.items;
    struct time_slice *slice = sweeper->sums.next_slice;
    const struct clock_reader *clock = &sweeper->clock;
    const uint32_t outside = sweeper->outside;
    const uint64_t until_ns =
        sweeper->is_untraced ? 0 : MIN(sweeper->rare_change_ns, clock->wall_ns);
    const struct sweep_input *input = sweeper->input;
    uint64_t now_ns = sweeper->now_ns;
    uint64_t outside_ns = 0;
    end = row + MIN((size_t)(end - row), interval_sums_room(&sweeper->sums) / SLICES_PER_CALL - 1);
    for (; row < end; row++) {
        const struct known_signature known = sweeper->known[row_signature(*row)];
        if (UNLIKELY(known.outside != outside + 1))
            break;
        if (!known.activity)
            continue;
        const uint64_t enter_ticks = row->enter_ticks - clock->base.ticks;
        const uint64_t exit_ticks = enter_ticks + row_ticks(*row);
        if (UNLIKELY(exit_ticks < enter_ticks || exit_ticks >= clock->length_ticks))
            break;
        const uint64_t enter_ns = clock_ns_after_base(clock, enter_ticks);
        const uint64_t exit_ns = clock_ns_after_base(clock, exit_ticks);
        if (UNLIKELY(enter_ns < now_ns || enter_ns >= exit_ns || exit_ns > until_ns))
            break;
        if (UNLIKELY(sweeper->wait_from_ns < enter_ns))
            break;
        if (LIKELY(enter_ns > now_ns))
            *slice++ = (struct time_slice){now_ns, outside, KIND_BIT(ACTIVITY_OUTSIDE)};
        outside_ns += enter_ns - now_ns;
        now_ns = enter_ns;
        if (exit_ns > sweeper->wait_from_ns) {
            const uint64_t to_ns = WAIT(input->next_wait, to_ns);
            if (UNLIKELY(sweeper->wait_from_ns != enter_ns || to_ns >= exit_ns ||
                         !sweeper->waiting))
                break;
            note_wait(sweeper, slice);
            slice = put_slice(slice, totals, KIND_BIT(ACTIVITY_WAITING), sweeper->waiting, now_ns,
                              to_ns);
            now_ns = to_ns;
            take_wait(sweeper, spool_next_row(input->waits));
            if (UNLIKELY(exit_ns > sweeper->wait_from_ns))
                break;
        }
        slice = put_slice(slice, totals, KIND_BIT(ACTIVITY_CALL), known.activity, now_ns, exit_ns);
        now_ns = exit_ns;
    }
    totals[outside].ns += outside_ns;
    sweeper->sums.next_slice = slice;
    sweeper->now_ns = now_ns;
    return row;
}

static void learn_signature(struct sweeper *sweeper, struct known_signature *known,
                            const struct signature *signature)
{
    if (known->outside == sweeper->outside + 1 || signature->flags & (FLAG_VALUES | FLAG_POLLING))
        return;
    if (!matters(signature))
        *known = (struct known_signature){sweeper->outside + 1};
    else if (is_mpi_call(signature) && !is_poll(signature))
        *known = (struct known_signature){sweeper->outside + 1,
                                          activity_now(sweeper, ACTIVITY_CALL, signature->call)};
}

static void follow_chunk(void *context, const struct chunk *chunk, struct event *latest)
{
    struct sweeper *sweeper = context;
    const uint64_t *values = chunk->values;
    const struct row *const end = chunk->rows + chunk->row_count;
    memset(sweeper->known, 0, chunk->signature_count * sizeof *sweeper->known);
    for (const struct row *row = chunk->rows; (row = follow_plain_calls(sweeper, row, end)) < end;
         row++) {
        event_from_row(latest, chunk, *row);
        event_take_values(latest, &values);
        follow_event(sweeper, latest);
        learn_signature(sweeper, &sweeper->known[row_signature(*row)], latest->signature);
    }
}

static void follow_location(struct sweeper *sweeper)
{
    struct location *location = sweeper->location;
    const struct rank *rank = location->rank;
    struct spool *forks = &sweeper->input->forks;
    if (location->facts->is_team_worker) {
        sweeper->next_fork = spool_next(spool_read_all(forks));
    } else if (!location->facts->thread && rank->team_size) {
        spool_close(forks);
        spool_open(forks, location->analysis->worker, sizeof(struct fork));
    }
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
    settle(sweeper);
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
    take_wait(sweeper, input->next_wait);
    take_leg(sweeper, input->next_leg);
    sweeper->totals = ARRAY_OF(struct activity_total);
    sweeper->gap = gap_ending_after(&location->rank->pauses, 0);
    regions_init(&sweeper->regions);
    interval_sums_open(&sweeper->sums, &sweep->profiles, &sweep->own_waits, &intervals);
    sweeper->unsettled = sweeper->sums.slices;
    sweeper->outside = activity_now(sweeper, ACTIVITY_OUTSIDE, 0);
    const bool has_memory = sweeper->sums.measured.count;
    if (has_memory)
        follow_location(sweeper);
    interval_sums_close(&sweeper->sums, sweeper->now_ns);
    profiles_settle(&sweep->profiles);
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
