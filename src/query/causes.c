#include "query/causes.h"

#include <inttypes.h>

#include "util/common.h"

const char *relation_name(enum relation relation)
{
    static const char *const names[] = {
        [RELATION_START] = "start",
        [RELATION_SEND] = "its send",
        [RELATION_LIKELY_SEND] = "likely send",
        [RELATION_LAST_ARRIVAL] = "last to arrive",
        [RELATION_RECEIVE_BEFORE] = "receive before",
        [RELATION_OTHER_THREAD] = "likely hand-over",
        [RELATION_PARENT_REGION] = "parent region",
        [RELATION_HAND_OFF] = "its hand-off",
        [RELATION_PICK_UP_BEFORE] = "pick-up before",
        [RELATION_WINDOW] = "let it go on",
    };
    return names[relation];
}

static bool stop(struct chain_end *end, const char *reason, const char *before, uint64_t rank,
                 const char *after)
{
    end->reason = reason;
    snprintf(end->detail, sizeof end->detail, "%s rank %" PRIu64 " %s", before, rank, after);
    return false;
}

/* For a collective the missing member is not known, so any rank that is not whole may be it. */
static bool stop_unlinked(struct graph *graph, uint64_t position, struct chain_end *end)
{
    static const char *const faults[] = {
        [STREAM_MISSING] = "is missing",
        [STREAM_CUT] = "is damaged, or ends before MPI_Finalize",
        [STREAM_LIMITED] = "reached MPIPROF_MAX_SIZE",
    };
    struct node node = graph_node(graph, position);
    uint64_t own = graph_thread_at(graph, position)->rank;
    const bool collective = node.marks & MARK_COLLECTIVE;
    const bool from_anyone = collective || node.kind == EVENT_PICK_UP;
    if (node.marks & MARK_IN_THE_DARK)
        return stop(end, "recording paused", "the other side of what", own,
                    "received was not being traced");
    if (node.kind == EVENT_PICK_UP && graph_pruning(graph))
        return stop(end, "pruned", "this copy does not have the hand-off of what", own,
                    "picked up");
    if (node.peer == PEER_OUTSIDE && graph_pruning(graph))
        return stop(end, "pruned", "this copy does not have the other side of what", own,
                    "received");
    if (node.peer == PEER_OUTSIDE)
        return stop(end, "other job", "what", own, "received came from another MPI job");
    for (uint64_t rank = 0; rank < graph->ranks.count; rank++) {
        uint64_t state = graph_rank(graph, rank)->state;
        if (state == STREAM_WHOLE || (!from_anyone && (int64_t)rank != node.peer))
            continue;
        if (state == STREAM_MISSING && graph_pruning(graph))
            return stop(end, "pruned", "the events of", rank, "are not in this copy");
        if (state == STREAM_LIMITED && graph_rank(graph, rank)->has_gaps)
            return stop(end, "recording paused", "the trace of", rank, "had ended");
        return stop(end, "stream cut",
                    from_anyone ? "the other side is missing, and the stream of"
                                : "the send is missing, and the stream of",
                    rank, faults[state]);
    }
    if (node.kind == EVENT_PICK_UP)
        return stop(end, "unmatched", "nothing had handed off what", own, "picked up");
    if (collective)
        return stop(end, "unmatched", "not all members made the call that", own, "made");
    return stop(end, "unmatched", "no recorded send is linked to what", own, "received");
}

/* Of the edges that brought data to this event, the one whose source came last. */
static struct edge latest_edge(struct graph *graph, uint64_t position)
{
    struct edge latest = {.target = NOWHERE};
    struct edge edge;
    for (uint64_t place = graph_edges_from(graph, position);
         (edge = graph_edge(graph, place)).target == position; place++)
        if (edge.kind != EDGE_RECEIVER && edge.kind != EDGE_PROGRESS &&
            (latest.target == NOWHERE || edge.source_ns > latest.source_ns))
            latest = edge;
    return latest;
}

/* For a call whose first event took nothing itself, such as MPI_Win_start: the part whose data left
 * last, or one of which that is not known. The call itself if no part took any. */
static uint64_t deciding_part(struct graph *graph, uint64_t call)
{
    const struct graph_thread *thread = graph_thread_at(graph, call);
    struct edge latest = {.target = call, .source_ns = INT64_MIN};
    for (uint64_t part = call + 1;
         part < thread->first + thread->count && graph_node(graph, part).to_call == part - call;
         part++) {
        if (graph_node(graph, part).marks & MARK_UNLINKED)
            return part;
        struct edge edge = latest_edge(graph, part);
        if (edge.target != NOWHERE && edge.source_ns > latest.source_ns)
            latest = edge;
    }
    return latest.target;
}

static bool may_receive(const struct node *node)
{
    return node->kind == EVENT_RECEIVE || node->kind == EVENT_COMPLETE ||
           node->kind == EVENT_COLLECTIVE || node->class == CLASS_PROBE ||
           node->kind == EVENT_PICK_UP ||
           (node->kind >= EVENT_EPOCH_OPEN && node->kind <= EVENT_FLUSH);
}

static bool search_applies(const struct search *search, const struct graph_thread *thread,
                           uint64_t limit, int64_t by_ns)
{
    return search->thread == thread->first && search->first_limit <= limit &&
           limit <= search->last_limit && search->by_ns <= by_ns;
}

/* The thread's last receive or collective before `limit` that had ended by `by_ns`. Of a call
 * that completed several, the one whose data left last, or one of which that is not known. */
static uint64_t receive_before(struct graph *graph, const struct graph_thread *thread,
                               uint64_t limit, int64_t by_ns)
{
    struct search *earlier = &graph->searches[event_thread(thread->first_event) % KEPT_SEARCHES];
    struct search search = {thread->first, thread->first, limit, INT64_MIN};
    struct edge best = {.target = NOWHERE};
    for (uint64_t position = limit; position-- > thread->first && !error_is_set(graph->error);) {
        if (best.target == NOWHERE && search_applies(earlier, thread, position + 1, by_ns)) {
            earlier->last_limit = MAX(earlier->last_limit, search.last_limit);
            return earlier->found;
        }
        struct node node = graph_node(graph, position);
        if (node.exit_ns > by_ns) {
            search.last_limit = position;
            continue;
        }
        if (best.target == NOWHERE) {
            search.first_limit = position + 1;
            search.by_ns = node.exit_ns;
        }
        if (node.marks & MARK_UNLINKED) {
            best.target = position;
            break;
        }
        if (may_receive(&node)) {
            struct edge edge = latest_edge(graph, position);
            if (edge.target != NOWHERE &&
                (best.target == NOWHERE || edge.source_ns > best.source_ns))
                best = edge;
        }
        if (!node.to_call && best.target != NOWHERE)
            break;
    }
    search.found = best.target;
    *earlier = search;
    return best.target;
}

/* The position after the thread's last event that had ended by then. */
static uint64_t first_after(struct graph *graph, const struct graph_thread *thread, int64_t ns)
{
    uint64_t first = thread->first;
    for (uint64_t end = first + thread->count; first < end;) {
        uint64_t middle = first + (end - first) / 2;
        if (graph_node(graph, middle).exit_ns > ns)
            end = middle;
        else
            first = middle + 1;
    }
    return first;
}

static uint64_t receive_on_other_thread(struct graph *graph, const struct graph_thread *own,
                                        int64_t by_ns)
{
    const struct graph_rank *rank = graph_rank(graph, own->rank);
    uint64_t latest = NOWHERE;
    for (uint64_t i = 0; i < rank->threads; i++) {
        const struct graph_thread *thread = array_at(&graph->threads, rank->first_thread + i);
        if (thread == own)
            continue;
        uint64_t found = receive_before(graph, thread, first_after(graph, thread, by_ns), by_ns);
        if (found != NOWHERE && (latest == NOWHERE || graph_node(graph, found).exit_ns >
                                                          graph_node(graph, latest).exit_ns))
            latest = found;
    }
    return latest;
}

static bool move(struct hop *hop, uint64_t position, enum relation relation)
{
    *hop = (struct hop){position, relation};
    return position != NOWHERE;
}

bool cause_of(struct graph *graph, struct hop *hop, struct chain_end *end)
{
    static const enum relation relations[] = {
        [EDGE_MESSAGE] = RELATION_SEND,        [EDGE_AMBIGUOUS] = RELATION_LIKELY_SEND,
        [EDGE_MEMBER] = RELATION_LAST_ARRIVAL, [EDGE_WINDOW] = RELATION_WINDOW,
        [EDGE_FLOW] = RELATION_HAND_OFF,
    };
    const uint64_t position = hop->position;
    const struct graph_thread *thread = graph_thread_at(graph, position);
    const struct node node = graph_node(graph, position);
    if (node.marks & MARK_UNTIMED)
        return stop(end, "recording paused", "at that time", thread->rank, "was not being traced");

    if (!relation_is_to_entry(hop->relation)) {
        const bool asks_parts = hop->relation == RELATION_START && node.kind != EVENT_SEND &&
                                !(node.marks & MARK_UNLINKED) &&
                                latest_edge(graph, position).target == NOWHERE;
        const uint64_t taker = asks_parts ? deciding_part(graph, position) : position;
        if (graph_node(graph, taker).marks & MARK_UNLINKED)
            return stop_unlinked(graph, taker, end);
        const struct edge edge = latest_edge(graph, taker);
        if (edge.target != NOWHERE && edge.source != position)
            return move(hop, edge.source, relations[edge.kind]);
    }
    uint64_t earlier = NOWHERE;
    enum relation relation = RELATION_RECEIVE_BEFORE;

    /* Where the thread's earlier events are gone, so may be the parent or the receive. Where a rank
     * marks its hand-offs, none is guessed. */
    const bool cut = event_index(thread->first_event) != 0;
    if (node.kind == EVENT_BEGIN && node.to_region) {
        earlier = position - node.to_region;
        relation = RELATION_PARENT_REGION;
    } else if (!cut || node.kind != EVENT_BEGIN) {
        earlier = receive_before(graph, thread, position - node.to_call, node.enter_ns);
    }
    if (earlier == NOWHERE && !cut && !graph_rank(graph, thread->rank)->has_flows) {
        earlier = receive_on_other_thread(graph, thread, node.enter_ns);
        relation = RELATION_OTHER_THREAD;
    }
    if (earlier != NOWHERE) {
        const struct node cause = graph_node(graph, earlier);
        if (cause.marks & MARK_UNTIMED)
            return stop(end, "recording paused", "what came before on", thread->rank,
                        "was not being traced");
        return move(hop, earlier, cause.kind == EVENT_PICK_UP ? RELATION_PICK_UP_BEFORE : relation);
    }
    if (json_at(graph_pruning(graph), "from_s"))
        return stop(end, "pruned", "the earlier events of", thread->rank, "are not in this copy");
    return stop(end, "start of run",
                graph_rank(graph, thread->rank)->has_flows ? "before this, that thread of"
                                                           : "before this,",
                thread->rank, "had received nothing");
}
