#include "analysis/waits/waits.h"

#include <string.h>

#include "analysis/profile/poll_loops.h"
#include "analysis/waits/estimates.h"
#include "analysis/waits/polling.h"
#include "analysis/waits/wait_paths.h"
#include "util/common.h"

struct cause {
    uint64_t location, kind;
    uint64_t time; /* In nanoseconds. Zero if there is none. */
};

#define EDGE(row, field) ROW_FIELD(row, struct edge, field)

struct finder {
    const struct analysis *analysis;
    struct sorter *edges;
    const uint64_t *next; /* A row. */
    uint64_t next_event;  /* Its event, if it is of the present rank. Else the greatest there is. */
    struct spool *waits;
    uint64_t rank_ns, kind_ns[WAIT_KINDS];
    uint64_t outside_ns; /* The part of `rank_ns` that lies neither in calls nor in folds. */

    struct location *location;
    const struct chunk *chunk;
    struct wait_paths paths;
    struct polling polling;
    struct estimator *estimator;        /* NULL unless the analysis estimates. */
    uint64_t since_ns, synchronised_ns; /* Before the present call, and with it. */
    uint64_t waited_until_ns;

    /* The present call, whose parts may still follow. */
    struct call_path call;
    uint64_t event, enter_ticks; /* Set by its edges. */
    uint64_t phase_ticks;        /* Of a barrier of threads. See SYNC_PHASE_TICKS. */
    bool is_plain; /* So far it has no edge, stack or polls, so there is nothing to end. */
    bool polled;
    struct polled polls;
    struct cause latest;
    struct clock_reader own_clock, causes_clock;
};

HOT uint64_t own_ns(struct finder *finder, uint64_t ticks)
{
    return location_ns_by(finder->location, &finder->own_clock, ticks);
}

/* The sleep that follows the cause is no part of the wait. */
static uint64_t outside_part_ns(struct finder *finder, uint64_t lost_ns)
{
    if (finder->latest.kind == WAIT_HAND_OFF)
        return lost_ns;
    const uint64_t enter_ns = own_ns(finder, finder->enter_ticks);
    const uint64_t after_ns = enter_ns - MIN(finder->latest.time, enter_ns);
    return MIN(finder->polls.outside_ns - MIN(after_ns, finder->polls.outside_ns), lost_ns);
}

HOT void count_wait(struct finder *finder, const struct wait_span *wait, uint64_t lost_ns,
                    uint64_t outside_ns)
{
    finder->rank_ns += lost_ns;
    finder->kind_ns[wait->kind] += lost_ns;
    finder->outside_ns += outside_ns;
    spool_put(finder->waits, wait);
}

HOT void put_measured_wait(struct finder *finder, const struct call_path *call,
                           struct wait_span wait, uint64_t outside_ns)
{
    const uint64_t lost_ns = wait.is_idle ? 0 : wait.to_ns - wait.from_ns;
    finder->waited_until_ns = wait.to_ns;
    wait.path = wait_paths_add(&finder->paths, call, lost_ns);
    count_wait(finder, &wait, lost_ns, outside_ns);
}

HOT void put_wait(struct finder *finder, struct wait_span wait, uint64_t outside_ns)
{
    finder->waited_until_ns = wait.to_ns;
    if (UNLIKELY(finder->estimator))
        estimator_add_wait(finder->estimator, &finder->call, wait, outside_ns);
    else
        put_measured_wait(finder, &finder->call, wait, outside_ns);
}

static void put_estimated_wait(void *finder, const struct wait_span *wait, uint64_t outside_ns)
{
    count_wait(finder, wait, wait->is_idle ? 0 : wait_counted_ns(wait), outside_ns);
}

HOT void add_wait(struct finder *finder, uint64_t from_ns)
{
    const struct cause *latest = &finder->latest;
    const bool is_idle = finder->location->is_relay;
    put_wait(finder,
             (struct wait_span){finder->location->id, latest->location, from_ns, latest->time,
                                .since_ns = finder->since_ns, finder->event, latest->kind, is_idle},
             UNLIKELY(latest->kind == WAIT_HAND_OFF || finder->polled) && !is_idle
                 ? outside_part_ns(finder, latest->time - from_ns)
                 : 0);
}

/* Only at a barrier have the two threads run side by side since they last met. Any other wait is
 * for what the other thread does meanwhile. A worker idles through pauses, which do not count. */
static void add_thread_wait(struct finder *finder, uint64_t from_ns)
{
    const struct cause *latest = &finder->latest;
    const struct location *location = finder->location;
    const uint64_t met_ticks = finder->enter_ticks - MIN(finder->phase_ticks, finder->enter_ticks);
    struct wait_span wait = {location->id, latest->location, .event = finder->event,
                             .kind = latest->kind,
                             .is_idle = location->is_relay || latest->kind == WAIT_THREAD_SLEEP};
    for (struct gap gap = {.to_ticks = finder->enter_ticks}; from_ns < latest->time;) {
        gap = gap_ending_after(&location->rank->pauses, gap.to_ticks);
        const bool has_gap = gap.from_ticks < location->rank->end_ticks;
        wait.from_ns = from_ns;
        wait.to_ns = has_gap ? MIN(own_ns(finder, gap.from_ticks), latest->time) : latest->time;
        wait.since_ns =
            MET_EXACTLY | (wait.kind == WAIT_THREAD_BARRIER ? own_ns(finder, met_ticks) : from_ns);
        if (wait.from_ns < wait.to_ns)
            put_wait(finder, wait, 0);
        from_ns = has_gap && gap.to_ticks < location->rank->end_ticks
                      ? MAX(own_ns(finder, gap.to_ticks), from_ns)
                      : UINT64_MAX;
    }
}

HOT void end_call(struct finder *finder)
{
    const struct cause *latest = &finder->latest;
    if (latest->time && latest->location != finder->location->id) {
        uint64_t from_ns =
            finder->polled ? finder->polls.from_ns : own_ns(finder, finder->enter_ticks);
        from_ns = MAX(from_ns, finder->waited_until_ns);
        /* A thread's start waits for a moment, so that the critical path finds its creator. */
        if (UNLIKELY(wait_is_among_threads(latest->kind)))
            add_thread_wait(finder,
                            finder->call.call == CALL_THREAD_START ? latest->time - 1 : from_ns);
        else if (latest->time > from_ns)
            add_wait(finder, from_ns);
    }
    finder->latest.time = 0;
    finder->since_ns = finder->synchronised_ns;
    memset(finder->call.callers, 0, sizeof finder->call.callers);
    finder->polled = false;
    finder->is_plain = true;
}

HOT void consider(struct finder *finder, const struct edge *edge, uint64_t exit_ticks)
{
    struct cause *latest = &finder->latest;
    const uint64_t exit_ns = own_ns(finder, exit_ticks);
    uint64_t ns =
        analysis_ns(finder->analysis, &finder->causes_clock, edge->cause_rank, edge->cause_ticks);
    const uint64_t cause = location_id(edge->cause_rank, event_thread(edge->cause_event));
    if (ns > exit_ns && !(edge->flags & EDGE_NEEDED))
        return;
    ns = MIN(ns, exit_ns);
    if (edge->flags & EDGE_GLOBAL)
        finder->synchronised_ns = ns;
    if (ns > latest->time ||
        (ns == latest->time && precedes((uint64_t[]){edge->kind, cause},
                                        (uint64_t[]){latest->kind, latest->location}, 2))) {
        latest->time = ns;
        latest->kind = edge->kind;
        latest->location = cause;
    }
}

static void end_polling(struct finder *finder, uint64_t enter_ticks)
{
    finder->polled = true;
    finder->is_plain = false;
    finder->polls = polling_end(&finder->polling, own_ns(finder, enter_ticks));
}

/* Polls cannot have been looking for what a send or a collective after them then waits for. */
static void follow_polling(struct finder *finder, struct event event)
{
    const unsigned kind = event.signature->kind;
    const enum poll_verdict verdict =
        verdict_on(finder->location->rank, finder->location->facts->thread, event.signature);
    struct polling *polling = &finder->polling;
    const bool waits_for_thread = kind == EVENT_SYNC && event.value_count;
    if (verdict <= POLLS_IDLE)
        polling_add_fold(polling, &event, verdict);
    else if (!polling->open || !(kind_communicates(kind) || waits_for_thread))
        return;
    else if (waits_for_thread || polling->is_one_sided || kind == EVENT_SEND ||
             kind == EVENT_COLLECTIVE)
        polling->open = false;
    else
        end_polling(finder, event.enter_ticks);
}

HOT void begin_call(struct finder *finder, const struct event *event)
{
    const struct signature *signature = event->signature;
    if (!finder->is_plain)
        end_call(finder);
    finder->call.call = signature->call;
    finder->call.site = signature->site;
    if (UNLIKELY(signature->kind == EVENT_PICK_UP))
        finder->call = (struct call_path){CALL_PATH_PICK_UP, signature->object};
    if (UNLIKELY(signature->flags & FLAG_POLLING || finder->polling.open))
        follow_polling(finder, *event);
}

HOT void take_next(struct finder *finder, const uint64_t *next)
{
    finder->next = next;
    finder->next_event = next && EDGE(next, rank) == location_rank(finder->location->id)
                             ? EDGE(next, event)
                             : UINT64_MAX;
}

HOT void add_event(void *context, const struct event *event)
{
    struct finder *finder = context;
    if (UNLIKELY(event->signature->kind == EVENT_STACK)) {
        wait_paths_take_stack(&finder->paths, &finder->call, event->values, event->value_count);
        finder->is_plain = false;
        return;
    }
    if (!(event->signature->flags & FLAG_PART))
        begin_call(finder, event);
    for (; finder->next_event <= event->id && finder->next_event != UINT64_MAX;
         take_next(finder, sorter_next_row(finder->edges))) {
        if (UNLIKELY(finder->next_event != event->id))
            continue;
        if (UNLIKELY(ROW_AS(struct edge, finder->next)->kind == EDGE_UNLINKED)) {
            estimator_miss_other_side(finder->estimator);
            continue;
        }
        if (UNLIKELY(finder->polling.open) && event->signature->flags & FLAG_POLLING)
            end_polling(finder, event->enter_ticks);
        finder->is_plain = false;
        finder->event = event->call_id;
        finder->enter_ticks = event->enter_ticks;
        finder->phase_ticks = event_value(event, SYNC_PHASE_TICKS);
        consider(finder, ROW_AS(struct edge, finder->next), event->exit_ticks);
    }
}

/* Returns the first row of the call that this row belongs to, or NULL if there is more to that call
 * than its parts, or if it may go on in the next chunk. `*end` becomes the row after it. */
HOT const struct row *plain_call_of(const struct chunk *chunk, const struct row *row,
                                    const struct row **end)
{
    const struct signature *signatures = chunk->signatures;
    const struct row *const last = chunk->rows + chunk->row_count - 1;
    uint32_t flags = 0;
    for (*end = row + 1; UNLIKELY(signatures[row_signature(**end)].flags & FLAG_PART); ++*end) {
        flags |= signatures[row_signature(**end)].flags;
        if (*end == last)
            return NULL;
    }
    for (; UNLIKELY(signatures[row_signature(*row)].flags & FLAG_PART); row--)
        flags |= signatures[row_signature(*row)].flags;
    flags |= signatures[row_signature(*row)].flags;
    return flags & (FLAG_VALUES | FLAG_NESTED) || !is_mpi_call(&signatures[row_signature(*row)])
               ? NULL
               : row;
}

/* The short way for the calls that have the next edges, from this event on: as long as each is
 * plain and has just one, whose cause came before it returned. */
static void add_plain_calls(struct finder *finder, const struct chunk *chunk, uint64_t from_event)
{
    const uint64_t id = finder->location->id;
    const uint64_t events = chunk->first_event + chunk->row_count - 1 - from_event;
    const uint64_t *const *later = finder->edges->rows.next;
    const uint64_t *edge = finder->next;
    struct clock_reader *const causes_clock = &finder->causes_clock;
    for (; later != finder->edges->rows.end && EDGE(edge, event) - from_event < events &&
           EDGE(edge, rank) == location_rank(id);
         edge = *later++) {
        const struct row *end;
        const struct row *row =
            plain_call_of(chunk, &chunk->rows[EDGE(edge, event) - chunk->first_event], &end);
        const uint64_t cause_rank = EDGE(edge, cause_rank);
        uint64_t enter_ns = 0;
        uint64_t exit_ns = 0;
        uint64_t ns = 0;
        if (UNLIKELY(!row ||
                     EDGE(*later, event) < chunk->first_event + (uint64_t)(end - chunk->rows) ||
                     !clock_serves(finder->analysis, causes_clock, cause_rank) ||
                     !clock_read_quickly(causes_clock, EDGE(edge, cause_ticks), &ns) ||
                     !clock_read_quickly(&finder->own_clock, row->enter_ticks, &enter_ns) ||
                     !clock_read_quickly(&finder->own_clock, row->enter_ticks + row_ticks(*row),
                                         &exit_ns) ||
                     ns > exit_ns))
            break;
        const struct edge *whole = ROW_AS(struct edge, edge);
        const struct signature *signature = &chunk->signatures[row_signature(*row)];
        const uint64_t cause = location_id(cause_rank, event_thread(whole->cause_event));
        const uint64_t from_ns = MAX(enter_ns, finder->waited_until_ns);
        if (LIKELY(ns > from_ns && cause != id))
            put_measured_wait(
                finder, &(struct call_path){signature->call, signature->site},
                (struct wait_span){id, cause, from_ns, ns, .since_ns = finder->since_ns,
                                   chunk->first_event + (uint64_t)(row - chunk->rows), whole->kind},
                0);
        if (whole->flags & EDGE_GLOBAL)
            finder->since_ns = finder->synchronised_ns = ns;
    }
    finder->edges->rows.next = later;
    take_next(finder, edge);
}

HOT void add_event_without_polls(void *context, const struct event *event)
{
    struct finder *finder = context;
    if (!(event->signature->flags & FLAG_PART)) {
        if (!finder->is_plain)
            end_call(finder);
        if (finder->next && !finder->location->is_relay)
            add_plain_calls(finder, finder->chunk, event->id);
    }
    add_event(finder, event);
}

/* Only polls make a call without an edge matter. */
static void add_chunk(void *context, const struct chunk *chunk, struct event *latest)
{
    struct finder *finder = context;
    bool has_polls = finder->polling.open;
    for (uint32_t i = 0; i < chunk->signature_count; i++)
        has_polls |= (chunk->signatures[i].flags & FLAG_POLLING) != 0;
    finder->chunk = chunk;
    if (has_polls)
        walk_chunk(chunk, latest, add_event, finder);
    else
        walk_chunk_to(chunk, latest, &finder->next_event, add_event_without_polls, finder);
}

static void add_event_to_estimate(void *context, const struct event *event)
{
    struct finder *finder = context;
    if (!(event->signature->flags & FLAG_PART)) {
        end_call(finder);
        estimator_begin_call(finder->estimator, event);
    }
    if (event->signature->kind == EVENT_POLL)
        estimator_add_polls(finder->estimator, event);
    add_event(finder, event);
    polling_follow_skips(&finder->polling, event);
}

static void add_chunk_to_estimate(void *finder, const struct chunk *chunk, struct event *latest)
{
    walk_chunk(chunk, latest, add_event_to_estimate, finder);
}

/* A rank that ends in a pause waits only for as long as another still records. Its workers wait
 * with its first thread. */
static void add_finalize(struct finder *finder)
{
    const struct analysis *analysis = finder->analysis;
    const struct rank *rank = finder->location->rank;
    finder->call = (struct call_path){.call = CALL_PATH_FINALIZE};
    finder->event = WAIT_IN_FINALIZE;
    finder->enter_ticks = rank->end_ticks;
    finder->latest =
        rank_recorded_ticks(rank) < rank->end_ticks
            ? (struct cause){location_id(analysis->last_recorder, 0), WAIT_FINALIZE,
                             analysis->recorded_ns}
            : (struct cause){location_id(analysis->last_rank, 0), WAIT_FINALIZE, analysis->wall_ns};
    if (finder->location->facts->thread) {
        finder->latest.location = location_id(rank->number, 0);
        finder->since_ns = MET_EXACTLY | analysis->wall_ns;
    }
    end_call(finder);
}

static void search_location(void *context, struct location *location)
{
    struct finder *finder = context;
    finder->location = location;
    location->with_nested = true;
    finder->own_clock = (struct clock_reader){0};
    finder->since_ns = finder->synchronised_ns = 0;
    finder->waited_until_ns = location->facts->thread ? location_start_ns(location) : 0;
    wait_paths_open(&finder->paths, location);
    polling_open(&finder->polling, location);
    while (finder->next && EDGE(finder->next, rank) < location->rank->number)
        finder->next = sorter_next_row(finder->edges);
    take_next(finder, finder->next);
    struct estimator estimator;
    if ((finder->estimator = location->slices ? &estimator : NULL)) {
        estimator_open(&estimator, location, &finder->paths);
        location_walk(location, add_event_to_estimate, add_chunk_to_estimate, finder);
    } else {
        location_walk(location, add_event, add_chunk, finder);
    }
    end_call(finder);
    if (finder->estimator)
        estimator_begin_call(&estimator, NULL);
    if (finder->analysis->finalized &&
        (!location->facts->thread || location->facts->is_team_worker))
        add_finalize(finder);
    if (finder->estimator)
        estimator_close(&estimator, put_estimated_wait, finder);
    finder->estimator = NULL;
    polling_close(&finder->polling);
    wait_paths_close(&finder->paths);
}

static void end_rank(void *context, uint32_t rank)
{
    struct finder *finder = context;
    profile_table_add_of(&finder->analysis->facts->causes,
                         (struct profile_row){.kind = ROW_WAIT_RANKS, .total_ns = finder->rank_ns},
                         rank, finder->outside_ns);
    finder->rank_ns = finder->outside_ns = 0;
}

void waits_find(const struct analysis *analysis, struct sorter *edges, struct spool *waits)
{
    struct finder finder = {analysis, edges, sorter_next_row(edges), .waits = waits};
    locations_each(analysis, search_location, end_rank, &finder);
    for (enum wait_kind kind = 0; kind < WAIT_KINDS; kind++)
        if (finder.kind_ns[kind])
            profile_table_add(&analysis->facts->causes,
                              (struct profile_row){.kind = ROW_WAIT_KINDS,
                                                   .name = wait_kind_name(kind),
                                                   .total_ns = finder.kind_ns[kind]});
}
