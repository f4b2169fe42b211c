#include "query/replay/intervals.h"

#include <math.h>

#include "trace/skips.h"
#include "util/common.h"

struct intervals intervals_of(struct analysed *trace, const struct analysed_location *location,
                              uint64_t region)
{
    struct intervals intervals = {slices_of(trace, location), .region = region};
    slices_next(&intervals.cursor);
    const int64_t start_ns =
        location_is_main(location) ? location->start_ns : intervals.cursor.node.enter_ns;
    intervals.current = (struct interval){location,
                                          start_ns,
                                          start_ns,
                                          start_ns,
                                          location->first,
                                          location->first,
                                          location->first_event};
    return intervals;
}

static bool has_polled_at(const struct intervals *intervals, uint64_t site)
{
    for (size_t i = 0; i < MIN(intervals->polls_seen, POLL_SITES); i++)
        if (intervals->poll_sites[i] == site)
            return true;
    return false;
}

static bool ends_interval(const struct slice_cursor *cursor)
{
    const struct node *node = &cursor->node;
    if (UNLIKELY(node->paradigm != PARADIGM_MPI))
        return node->kind == EVENT_SYNC;
    return !cursor->slice.is_share && node->kind != EVENT_COUNTERS &&
           (node->kind != EVENT_POLL || node_waits_by_polling(node));
}

static bool communicates(const struct node *node)
{
    return kind_is_call(node->kind) &&
           ((node->class >= CLASS_SEND && node->class <= CLASS_CONSTRUCTOR) ||
            node->class == CLASS_ONE_SIDED || node->class == CLASS_WINDOW_SYNC);
}

static void begin_polls_of_skip(const struct intervals *intervals, struct interval *skip)
{
    const struct node *part = &intervals->cursor.node;
    const uint64_t ticks = skip_only_polls(part->event.signature) ? part->event.enter_ticks
                                                                  : skip_polls_from(&part->event);
    if (!ticks || skip->polls)
        return;
    const int64_t ns =
        timeline_ns(intervals->cursor.nodes.trace->source.timeline, skip->location->rank, ticks);
    skip->enter_ns = MIN(MAX(ns, skip->from_ns), skip->exit_ns);
    skip->polls = true;
}

/* Takes the cursor's slice, with its parts. */
static void take_event(struct intervals *intervals, struct interval *next)
{
    const struct node *node = &intervals->cursor.node;
    next->has_edges = next->has_members = false;
    do {
        next->end = node->position + 1;
        next->end_event = node->event.id + 1;
        if (UNLIKELY(next->is_skip))
            begin_polls_of_skip(intervals, next);
        next->has_edges |= node->edges != node->edges_end;
        if (UNLIKELY(node_waits_by_polling(node)) && node_edge_of(node, EDGE_WAIT_ENDS))
            intervals->waiting_call = wait_ending_with(node_edge_of(node, EDGE_WAIT_ENDS)).event;
        next->has_members |= node->kind == EVENT_COLLECTIVE;
        if (UNLIKELY(node_waits_by_polling(node)) && !has_polled_at(intervals, node->subject))
            intervals->poll_sites[intervals->polls_seen++ % POLL_SITES] = node->subject;
    } while (slices_next_part(&intervals->cursor));
    slices_next(&intervals->cursor);
}

static void end_location(struct interval *interval, const struct node *end)
{
    const struct analysed_location *location = interval->location;
    const int64_t end_ns = end->marks & MARK_UNFINISHED ? end->enter_ns
                           : location_is_main(location) ? location->end_ns
                                                        : interval->from_ns;
    *interval = (struct interval){location,
                                  interval->from_ns,
                                  MAX(end_ns, interval->from_ns),
                                  MAX(end_ns, interval->from_ns),
                                  location->first + location->count,
                                  location->first + location->count,
                                  interval->end_event,
                                  0,
                                  interval->after,
                                  interval->phase,
                                  .in_region = interval->in_region,
                                  .has_fold = interval->has_fold,
                                  .sync_ns = interval->sync_ns,
                                  .team_ns = interval->team_ns,
                                  .last = true};
}

/* Adds the gap's time from `*from_ns` up to the cursor's node, and that of the node if it is a
 * fold.
 */
static void follow_team(struct intervals *intervals, int64_t *from_ns)
{
    struct interval *interval = &intervals->current;
    const struct node *node = &intervals->cursor.node;
    const struct event *event = &node->event;
    interval->in_team = intervals->team_flags & FLAG_IN_TEAM;
    interval->is_holding = intervals->team_flags & FLAG_HOLDING;
    if (node->marks & MARK_END)
        return;
    interval->team_ns += interval->in_team ? MAX(node->enter_ns - *from_ns, 0) : 0;
    *from_ns = MAX(*from_ns, node->exit_ns);
    if (node->paradigm == PARADIGM_OPENMP)
        intervals->team_flags = event->signature->flags;
    if (node->kind != EVENT_SYNC_FOLD || event->exit_ticks <= event->enter_ticks)
        return;
    const uint64_t ticks = event->exit_ticks - event->enter_ticks;
    const double ns_per_tick = (double)(node->exit_ns - node->enter_ns) / (double)ticks;
    interval->has_fold = true;
    interval->sync_ns +=
        llround(ns_per_tick * (double)MIN(event_value(event, SYNC_FOLD_TICKS), ticks));
    interval->team_ns +=
        llround(ns_per_tick * (double)MIN(event_value(event, SYNC_FOLD_TEAM_TICKS), ticks));
}

/* Moves the cursor to the slice that ends the interval. */
static void pass_gap_in_team(struct intervals *intervals)
{
    struct interval *interval = &intervals->current;
    int64_t from_ns = interval->from_ns;
    interval->has_fold = false;
    if (!(intervals->team_flags & FLAG_IN_TEAM))
        interval->in_forking_region = interval->in_region;
    interval->sync_ns = interval->team_ns = 0;
    for (; !ends_interval(&intervals->cursor); slices_next(&intervals->cursor))
        if (intervals->cursor.node.kind == EVENT_SYNC_FOLD)
            follow_team(intervals, &from_ns);
    follow_team(intervals, &from_ns);
}

/* For the current interval, after one that polled. A skip does so only if it begins with polls. */
static bool asks_again(const struct intervals *intervals, unsigned kind)
{
    const struct interval *interval = &intervals->current;
    if (interval->is_skip)
        return interval->polls && interval_gap_ns(interval) <= SHORT_GAP_NS;
    return interval->polls || kind == EVENT_PICK_UP ||
           (kind_is_call(kind) && has_polled_at(intervals, interval->subject));
}

static uint64_t epoch_at(const struct intervals *intervals, int64_t ns)
{
    return UNLIKELY(intervals->epoch_ns) ? (uint64_t)MIN(MAX(ns, 0) / intervals->epoch_ns, EPOCHS)
                                         : 0;
}

bool intervals_next(struct intervals *intervals)
{
    struct interval *interval = &intervals->current;
    const struct node *node = &intervals->cursor.node;
    if (interval->last)
        return false;
    interval->from_ns = interval->exit_ns;
    interval->after = interval->subject;
    interval->phase = intervals->phase_ends + epoch_at(intervals, interval->from_ns);
    interval->in_region = intervals->depth != 0;
    if (UNLIKELY(interval->location->in_team))
        pass_gap_in_team(intervals);
    while (UNLIKELY(!ends_interval(&intervals->cursor)))
        slices_next(&intervals->cursor);
    if (UNLIKELY(node->marks & MARK_END)) {
        end_location(interval, node);
        return true;
    }
    const unsigned kind = node->kind;
    const bool polled = interval->polls;
    interval->position = node->position;
    interval->subject =
        kind == EVENT_SYNC ? subject_of_sync(node->subject, node->call) : node->subject;
    interval->is_barrier = UNLIKELY(kind == EVENT_SYNC) && call_is_barrier(node->call) &&
                           !(node->event.signature->flags & FLAG_UNTIL_TASK);
    interval->is_skip = kind == EVENT_SKIP;
    interval->enter_ns = MAX(interval->is_skip ? node->exit_ns : node->enter_ns, interval->from_ns);
    interval->exit_ns = MAX(node->exit_ns, interval->enter_ns);
    interval->communicates = communicates(node);
    interval->in_wait = intervals->waiting_call && node->event.id <= intervals->waiting_call;
    interval->completes = node->class == CLASS_COMPLETION;
    interval->tests = interval->completes && node->marks & MARK_WORKS;
    intervals->phase_ends += !!(node->marks & MARK_PHASE_END);
    interval->ends_phase =
        intervals->phase_ends + epoch_at(intervals, interval->exit_ns) != interval->phase;
    interval->polls = node_waits_by_polling(node) || (polled && kind == EVENT_OVERHEAD);
    take_event(intervals, interval);
    interval->between_polls = interval->in_wait || (polled && asks_again(intervals, kind));
    if (kind == EVENT_BEGIN && interval->subject == intervals->region)
        intervals->depth++;
    if (kind == EVENT_END && interval->subject == intervals->region && intervals->depth)
        intervals->depth--;
    return true;
}
