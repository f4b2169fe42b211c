#include "query/intervals.h"

#include "util/common.h"

struct intervals intervals_of(struct graph *graph, const struct graph_thread *thread,
                              uint64_t region)
{
    int64_t start_ns = thread_is_first(graph, thread) ? thread->start_ns
                                                      : graph_node(graph, thread->first).enter_ns;
    return (struct intervals){
        .graph = graph,
        .current = {thread, start_ns, start_ns, start_ns, thread->first, thread->first},
        .region = region,
    };
}

static bool has_polled_at(const struct intervals *intervals, uint64_t site)
{
    for (size_t i = 0; i < MIN(intervals->polls_seen, POLL_SITES); i++)
        if (intervals->poll_sites[i] == site)
            return true;
    return false;
}

static bool is_polling(const struct node *node)
{
    return node->kind == EVENT_POLL && node->flags & FLAG_POLLING;
}

static void take_event(struct intervals *intervals, struct interval *next)
{
    const uint64_t end = next->thread->first + next->thread->count;
    for (; next->position < end; next->position++) {
        next->node = graph_node(intervals->graph, next->position);
        if (!next->node.to_call && (next->node.kind != EVENT_POLL || is_polling(&next->node)))
            break;
    }
    next->last = next->position == end;
    for (next->end = next->position; next->end < end; next->end++) {
        struct node part =
            next->end == next->position ? next->node : graph_node(intervals->graph, next->end);
        if (next->end > next->position && !part.to_call)
            break;
        if (is_polling(&part) && !has_polled_at(intervals, part.subject))
            intervals->poll_sites[intervals->polls_seen++ % POLL_SITES] = part.subject;
    }
}

bool intervals_next(struct intervals *intervals)
{
    const struct interval *before = &intervals->current;
    if (before->last)
        return false;
    struct interval next = {
        .thread = before->thread,
        .from_ns = before->exit_ns,
        .position = before->end,
        .after = before->node.subject,
        .phase = before->phase + !!(before->node.marks & MARK_PHASE_END),
        .in_region = intervals->depth != 0,
    };
    take_event(intervals, &next);
    struct node *node = &next.node;
    if (next.last) {
        int64_t end_ns =
            thread_is_first(intervals->graph, next.thread) ? next.thread->end_ns : next.from_ns;
        *node = (struct node){.enter_ns = end_ns, .exit_ns = end_ns, .kind = EVENT_LIFE};
    }
    next.enter_ns = MAX(node->enter_ns, next.from_ns);
    next.exit_ns = MAX(node->exit_ns, next.enter_ns);
    next.polls = is_polling(node) || (before->polls && node->kind == EVENT_OVERHEAD);
    next.between_polls =
        before->polls && (next.polls || node->kind == EVENT_PICK_UP ||
                          (kind_is_call(node->kind) && has_polled_at(intervals, node->subject)));
    if (node->kind == EVENT_BEGIN && node->subject == intervals->region)
        intervals->depth++;
    if (node->kind == EVENT_END && node->subject == intervals->region && intervals->depth)
        intervals->depth--;
    intervals->current = next;
    return true;
}
