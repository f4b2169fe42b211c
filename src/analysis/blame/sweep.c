#include "analysis/blame/sweep.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/profile/poll_loops.h"
#include "trace/totals.h"
#include "util/common.h"
#include "util/memory.h"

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

/* The time inside the calls is put first, and the work between them follows as time outside. */
static void follow_working_fold(struct sweeper *sweeper, const struct event *fold,
                                enum activity_kind kind, uint64_t subject, uint64_t ticks)
{
    const struct location *location = sweeper->location;
    const uint64_t until_ns = sweeper->now_ns + rank_ns(location->rank, ticks);
    sweeper->in_working_fold = true;
    sweeper_pass(sweeper, kind, subject, MIN(until_ns, location_ns(location, fold->exit_ticks)));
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
        sweeper_advance(sweeper, ACTIVITY_OUTSIDE, sweeper->outside, enter_ns);
    if (verdict == POLLS_UNCLEAR)
        sweeper_pass(sweeper, ACTIVITY_POLLING, 0, sweeper->unclear_until_ns = exit_ns);
    else if (verdict == POLLS_WORK)
        follow_working_fold(sweeper, polls, ACTIVITY_CALL, signature->call,
                            polls->value_count < FOLD_VALUES
                                ? polls->exit_ticks - polls->enter_ticks
                                : polls->values[FOLD_TICKS]);
    else
        sweeper_pass(sweeper, ACTIVITY_CALL, signature->call, exit_ns);
}

static void follow_openmp(struct sweeper *sweeper, const struct event *event)
{
    const struct signature *signature = event->signature;
    const uint64_t exit_ns = sweeper_ns(sweeper, event->exit_ticks);
    if (!sweeper->location->facts->thread && !sweeper->in_team)
        sweeper_put_fork(sweeper);
    if (signature->kind == EVENT_SYNC_FOLD)
        follow_working_fold(sweeper, event, ACTIVITY_SYNC, 0, event_value(event, SYNC_FOLD_TICKS));
    else
        sweeper_pass(sweeper, ACTIVITY_SYNC, 0, exit_ns);
    sweeper->in_team = signature->flags & FLAG_IN_TEAM;
    if (sweeper->in_team || signature->kind == EVENT_SYNC_FOLD)
        sweeper_take_forks(sweeper, exit_ns);
}

static void follow_other_event(struct sweeper *sweeper, const struct signature *signature,
                               uint64_t enter_ticks, uint64_t exit_ticks)
{
    if (signature->kind == EVENT_OVERHEAD) {
        sweeper_pass(sweeper, ACTIVITY_OVERHEAD, 0, sweeper_ns(sweeper, exit_ticks));
    } else if (signature->kind == EVENT_SKIP) {
        sweeper_pass(sweeper, ACTIVITY_SKIPPED, 0, sweeper_ns(sweeper, exit_ticks));
    } else if (signature->kind == EVENT_PHASE) {
        sweeper_change_period(sweeper, &sweeper->phase,
                              signature->object
                                  ? profiles_get(&sweeper->sweep->profiles, PROFILE_PHASE,
                                                 (struct wait_group){.path = signature->object})
                                  : 0);
    } else if (kind_nests(signature->kind)) {
        sweeper_settle(sweeper);
        if (signature->kind == EVENT_BEGIN)
            regions_begin(&sweeper->regions, signature->object, enter_ticks, false);
        else
            regions_end(&sweeper->regions, signature->object, enter_ticks);
        sweeper_change_region(sweeper);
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
    sweeper_advance(sweeper, ACTIVITY_OUTSIDE, sweeper->outside,
                    sweeper_ns(sweeper, event->enter_ticks));
    if (is_mpi_call(signature))
        sweeper_pass(sweeper, ACTIVITY_CALL, signature->call,
                     sweeper_ns(sweeper, event->exit_ticks));
    else if (kind_is_sync(signature->kind) && paradigm_of(signature) == PARADIGM_OPENMP)
        follow_openmp(sweeper, event);
    else if (signature->kind == EVENT_SYNC) /* What is no wait of it is sleep like any other. */
        sweeper_advance(sweeper, ACTIVITY_OUTSIDE, sweeper->outside,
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
        *known = (struct known_signature){
            sweeper->outside + 1, sweeper_activity(sweeper, ACTIVITY_CALL, signature->call)};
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
    sweeper_pass(sweeper, ACTIVITY_STARTING, 0, location_start_ns(location));
    location_walk(location, follow_event, follow_chunk, sweeper);
    const uint64_t stuck_ticks = location->facts->stuck_ticks;
    if ((!location->facts->thread || stuck_ticks) && !rank->limited && !rank->damage) {
        sweeper_pass(sweeper, ACTIVITY_OUTSIDE, 0,
                     location_ns(location, rank->end_ticks - stuck_ticks));
        sweeper_pass(sweeper, ACTIVITY_CALL, UNRETURNED_CALL,
                     location_ns(location, rank->end_ticks));
    }
    sweeper_change_period(sweeper, &sweeper->phase, 0);
    sweeper_pass(sweeper, ACTIVITY_UNTRACED, 0, location->analysis->wall_ns);
    sweeper_change_period(sweeper, &sweeper->bin, 0);
    sweeper_finish(sweeper);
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
    if (location->slices)
        sweeper->scaled = profiles_get(&sweep->profiles, PROFILE_SCALED, (struct wait_group){0});
    take_wait(sweeper, input->next_wait);
    take_leg(sweeper, input->next_leg);
    sweeper->totals = ARRAY_OF(struct activity_total);
    sweeper->gap = gap_ending_after(&location->rank->pauses, 0);
    regions_init(&sweeper->regions);
    interval_sums_open(&sweeper->sums, &sweep->profiles, &sweep->own_waits, &intervals);
    sweeper->unsettled = sweeper->sums.slices;
    sweeper->outside = sweeper_activity(sweeper, ACTIVITY_OUTSIDE, 0);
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
