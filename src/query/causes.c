#include "query/causes.h"

#include <inttypes.h>
#include <stdio.h>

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
        [RELATION_WAIT_BEFORE] = "wait before",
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

static bool is_any_thinned(const struct analysed *trace)
{
    bool any = false;
    ARRAY_EACH (const struct analysed_rank, rank, &trace->ranks)
        any |= is_thinned(&rank->thinning);
    return any;
}

/* For a collective the missing member is not known, so any rank that is not whole may be it. */
static bool stop_unlinked(struct analysed *trace, uint64_t position, struct chain_end *end)
{
    static const char *const faults[] = {
        [STREAM_MISSING] = "is missing",
        [STREAM_CUT] = "is damaged, or ends before MPI_Finalize",
        [STREAM_LIMITED] = "reached MPIPROF_MAX_SIZE",
    };
    struct node node = analysed_node(trace, position);
    uint64_t own = analysed_location_at(trace, position)->rank;
    const bool collective = node.marks & MARK_COLLECTIVE;
    const bool from_anyone = collective || node.kind == EVENT_PICK_UP;
    if (node.marks & MARK_IN_THE_DARK && is_any_thinned(trace))
        return stop(end, "thinned", "the other side of what", own, "received was left out");
    if (node.marks & MARK_IN_THE_DARK)
        return stop(end, "recording paused", "the other side of what", own,
                    "received was not being traced");
    if (node.kind == EVENT_PICK_UP && trace->source.pruning)
        return stop(end, "pruned", "this copy does not have the hand-off of what", own,
                    "picked up");
    if (node.peer == PEER_OUTSIDE && trace->source.pruning)
        return stop(end, "pruned", "this copy does not have the other side of what", own,
                    "received");
    if (node.peer == PEER_OUTSIDE)
        return stop(end, "other job", "what", own, "received came from another MPI job");
    for (uint64_t rank = 0; rank < trace->ranks.count; rank++) {
        uint64_t state = analysed_rank(trace, rank)->state;
        if (state == STREAM_WHOLE || (!from_anyone && (int64_t)rank != node.peer))
            continue;
        if (state == STREAM_MISSING && trace->source.pruning)
            return stop(end, "pruned", "the events of", rank, "are not in this copy");
        if (state == STREAM_LIMITED && analysed_rank(trace, rank)->has_gaps)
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

/* An edge, with the position of its node. */
struct arrival_of_data {
    uint64_t position; /* NOWHERE for none. */
    struct node_edge edge;
};

static void keep_later(struct arrival_of_data *latest, struct arrival_of_data other)
{
    if (other.position != NOWHERE &&
        (latest->position == NOWHERE || other.edge.ns > latest->edge.ns))
        *latest = other;
}

/* Of the edges that brought data to this event, the one whose cause came last. */
static struct arrival_of_data latest_edge(const struct node *node)
{
    struct arrival_of_data latest = {NOWHERE};
    NODE_EACH_EDGE (edge, node)
        if (wait_source_of(edge->kind) != SOURCE_NONE && !(edge->flags & EDGE_UNFINISHED))
            keep_later(&latest, (struct arrival_of_data){node->position, *edge});
    return latest;
}

/* Whether the call was held up by another thread. */
static bool waits_for_thread(const struct node *node)
{
    const struct node_edge *edge = node->kind == EVENT_SYNC ? node_thread_edge(node) : NULL;
    return edge && edge->ns > node->enter_ns;
}

/* A thread's start and a join have their causes even if they did not wait. */
static struct arrival_of_data latest_cause(const struct node *node)
{
    const struct node_edge *edge = node_thread_edge(node);
    return edge && (node->paradigm == PARADIGM_THREAD || waits_for_thread(node))
               ? (struct arrival_of_data){node->position, *edge}
               : latest_edge(node);
}

static bool works_for_others(const struct analysed_location *location)
{
    return location->role == ROLE_TEAM_WORKER || location->role == ROLE_HELPER;
}

static enum relation relation_of(const struct node_edge *edge)
{
    const enum wait_source source = wait_source_of(edge->kind);
    if (edge->flags & EDGE_OF_MEMBER || source == SOURCE_LAST_ARRIVAL ||
        edge->kind == WAIT_THREAD_BARRIER)
        return RELATION_LAST_ARRIVAL;
    if (source == SOURCE_SEND)
        return edge->flags & EDGE_AMBIGUOUS ? RELATION_LIKELY_SEND : RELATION_SEND;
    return source == SOURCE_HAND_OFF ? RELATION_HAND_OFF : RELATION_WINDOW;
}

/* For a call whose first event took nothing itself, such as MPI_Win_start: the part whose data left
 * last, or one of which that is not known. The call itself if no part took any. */
static struct node deciding_part(struct analysed *trace, const struct node *call)
{
    struct arrival_of_data latest = {NOWHERE};
    for (uint64_t position = call->position + 1;; position++) {
        const struct node part = analysed_node(trace, position);
        if (!part.to_call)
            return analysed_node(trace,
                                 latest.position == NOWHERE ? call->position : latest.position);
        if (part.marks & MARK_UNLINKED)
            return part;
        keep_later(&latest, latest_edge(&part));
    }
}

static bool search_applies(const struct search *search, const struct analysed_location *location,
                           uint64_t limit, int64_t by_ns)
{
    return search->location == location->first && search->first_limit <= limit &&
           limit <= search->last_limit && search->by_ns <= by_ns;
}

/* The thread's last receive or collective before `limit` that had ended by `by_ns`. Of a call
 * that completed several, the one whose data left last, or one of which that is not known. A
 * thread that works for others gets its data by waiting for them. */
static uint64_t receive_before(struct causes *causes, const struct analysed_location *location,
                               uint64_t limit, int64_t by_ns)
{
    struct analysed *trace = causes->trace;
    struct search *earlier = &causes->searches[location->thread % KEPT_SEARCHES];
    struct search search = {location->first, location->first, limit, INT64_MIN};
    struct arrival_of_data best = {NOWHERE};
    for (uint64_t position = limit; position-- > location->first && !error_is_set(trace->error);) {
        if (best.position == NOWHERE && search_applies(earlier, location, position + 1, by_ns)) {
            earlier->last_limit = MAX(earlier->last_limit, search.last_limit);
            return earlier->found;
        }
        struct node node = analysed_node(trace, position);
        if (node.exit_ns > by_ns) {
            search.last_limit = position;
            continue;
        }
        if (best.position == NOWHERE) {
            search.first_limit = position + 1;
            search.by_ns = node.exit_ns;
        }
        if (node.marks & MARK_UNLINKED || node.kind == EVENT_SKIP ||
            (works_for_others(location) && waits_for_thread(&node))) {
            best.position = position;
            break;
        }
        keep_later(&best, latest_edge(&node));
        if (!node.to_call && best.position != NOWHERE)
            break;
    }
    search.found = best.position;
    *earlier = search;
    return best.position;
}

/* The position after the thread's last event that had ended by then. */
static uint64_t first_after(struct analysed *trace, const struct analysed_location *location,
                            int64_t ns)
{
    uint64_t first = location->first;
    for (uint64_t end = first + location->count; first < end;) {
        uint64_t middle = first + (end - first) / 2;
        if (analysed_node(trace, middle).exit_ns > ns)
            end = middle;
        else
            first = middle + 1;
    }
    return first;
}

static uint64_t receive_on_other_thread(struct causes *causes, const struct analysed_location *own,
                                        int64_t by_ns)
{
    struct analysed *trace = causes->trace;
    const struct analysed_rank *rank = analysed_rank(trace, own->rank);
    uint64_t latest = NOWHERE;
    for (uint64_t i = 0; i < rank->locations; i++) {
        const struct analysed_location *location =
            array_at(&trace->locations, rank->first_location + i);
        if (location == own || !location->count || works_for_others(location))
            continue;
        uint64_t found =
            receive_before(causes, location, first_after(trace, location, by_ns), by_ns);
        if (found != NOWHERE && (latest == NOWHERE || analysed_node(trace, found).exit_ns >
                                                          analysed_node(trace, latest).exit_ns))
            latest = found;
    }
    return latest;
}

static bool move(struct hop *hop, uint64_t position, enum relation relation)
{
    *hop = (struct hop){position, relation};
    return position != NOWHERE;
}

static enum relation relation_to_earlier(const struct node *earlier, enum relation otherwise)
{
    if (earlier->kind == EVENT_SYNC)
        return RELATION_WAIT_BEFORE;
    return earlier->kind == EVENT_PICK_UP ? RELATION_PICK_UP_BEFORE : otherwise;
}

bool cause_of(struct causes *causes, struct hop *hop, struct chain_end *end)
{
    struct analysed *trace = causes->trace;
    const uint64_t position = hop->position;
    const struct analysed_location *location = analysed_location_at(trace, position);
    const struct node node = analysed_node(trace, position);
    if (node.marks & MARK_UNTIMED)
        return stop(end, "recording paused", "at that time", location->rank,
                    "was not being traced");

    if (!relation_is_to_entry(hop->relation)) {
        const bool asks_parts = hop->relation == RELATION_START && node.kind != EVENT_SEND &&
                                !(node.marks & MARK_UNLINKED) &&
                                latest_edge(&node).position == NOWHERE;
        const struct node taker = asks_parts ? deciding_part(trace, &node) : node;
        if (taker.marks & MARK_UNLINKED)
            return stop_unlinked(trace, taker.position, end);
        const struct arrival_of_data latest = latest_cause(&taker);
        const uint64_t cause = latest.position == NOWHERE
                                   ? NOWHERE
                                   : analysed_position(trace, latest.edge.rank, latest.edge.event);
        if (cause != NOWHERE && cause != position)
            return move(hop, cause, relation_of(&latest.edge));
    }
    uint64_t earlier = NOWHERE;
    enum relation relation = RELATION_RECEIVE_BEFORE;

    /* Where the thread's earlier events are gone, so may be the parent or the receive. Where a rank
     * marks its hand-offs, none is guessed. */
    const bool cut = event_index(location->first_event) != 0;
    if (node.kind == EVENT_BEGIN && node.to_region) {
        earlier = position - node.to_region;
        relation = RELATION_PARENT_REGION;
    } else if (!cut || node.kind != EVENT_BEGIN) {
        earlier = receive_before(causes, location, position - node.to_call, node.enter_ns);
    }
    if (earlier == NOWHERE && !cut && !analysed_rank(trace, location->rank)->has_flows) {
        earlier = receive_on_other_thread(causes, location, node.enter_ns);
        relation = RELATION_OTHER_THREAD;
    }
    if (earlier != NOWHERE) {
        const struct node cause = analysed_node(trace, earlier);
        if (cause.kind == EVENT_SKIP)
            return stop(end, "thinned", "what came before on", location->rank, "was left out");
        if (cause.marks & MARK_UNTIMED)
            return stop(end, "recording paused", "what came before on", location->rank,
                        "was not being traced");
        return move(hop, earlier, relation_to_earlier(&cause, relation));
    }
    if (trace->source.pruning == PRUNED_START)
        return stop(end, "pruned", "the earlier events of", location->rank, "are not in this copy");
    return stop(end, "start of run",
                analysed_rank(trace, location->rank)->has_flows ? "before this, that thread of"
                                                                : "before this,",
                location->rank, "had received nothing");
}
