#include "analysis/waits/edges.h"

#include "util/common.h"

void edges_open(struct edges *edges, struct worker *worker, const struct timeline *timeline)
{
    *edges = (struct edges){timeline, worker, .absence_domain = NO_DOMAIN};
    sorter_open(&edges->for_waits, worker, sizeof(struct edge), EDGE_KEY_WORDS);
    sorter_open(&edges->all, worker, sizeof(struct edge), EDGE_KEY_WORDS + 1);
    spool_open(&edges->for_others, worker, sizeof(struct edge));
    spool_open(&edges->unjudged, worker, sizeof(struct dependency));
    spool_open(&edges->arrivals, worker, sizeof(struct arrival));
}

static void close_spools(struct edges *edges)
{
    spool_close(&edges->for_others);
    spool_close(&edges->unjudged);
    spool_close(&edges->arrivals);
}

void edges_close(struct edges *edges)
{
    close_spools(edges);
    sorter_close(&edges->for_waits);
    sorter_close(&edges->all);
}

HOT void route_edge(struct edges *edges, const struct edge *edge)
{
    if (worker_owns(edges->worker, edge->rank))
        edges_deliver(edges, edge);
    else
        spool_put(&edges->for_others, edge);
}

void edges_route(struct edges *edges, const struct edge *edge)
{
    route_edge(edges, edge);
}

/* False if it is of no use. A link is of use to a backtrace, whatever the times. */
HOT bool make_edge(const struct edges *edges, const struct dependency *on, struct tie_times times,
                   struct edge *edge)
{
    const uint64_t flags = tie_judge(on->tie, times);
    if (!(flags & EDGE_MAY_WAIT) &&
        !(edges->keeps_all && (flags || wait_source_of(on->kind) == SOURCE_SEND)))
        return false;
    *edge = (struct edge){
        on->rank,       on->event,       on->kind,       (uint32_t)(flags | on->flags),
        on->cause_rank, on->cause_event, on->cause_ticks};
    return true;
}

static void change_domain(struct edges *edges, uint32_t domain)
{
    const struct array *knots = timeline_knots(edges->timeline, domain);
    const struct knot *first = knots->items;
    const struct knot *last = array_last(knots);
    const double ticks = (double)MIN_ABSENCE_NS * (double)(last->ticks - first->ticks) /
                         (double)MAX(last->ns - first->ns, 1);
    edges->absence_domain = domain;
    edges->absence_ticks = (uint64_t)MIN(ticks + 0.5, (double)MAX_NS);
}

/* Whether dependencies between these two can be judged at once. Then `absence_ticks` is theirs. */
static bool share_clock(struct edges *edges, uint64_t rank, uint64_t other)
{
    const uint32_t domain = timeline_domain(edges->timeline, rank);
    if (domain != timeline_domain(edges->timeline, other) || domain == NO_DOMAIN)
        return false;
    if (domain != edges->absence_domain)
        change_domain(edges, domain);
    return true;
}

HOT void add_on_one_clock(void *context, const struct dependency *on)
{
    struct edges *edges = context;
    struct edge edge;
    if (make_edge(edges, on,
                  (struct tie_times){on->from_ticks, on->enter_ticks, on->exit_ticks,
                                     on->cause_ticks, edges->absence_ticks},
                  &edge))
        route_edge(edges, &edge);
}

HOT void add_across_clocks(void *edges, const struct dependency *on)
{
    struct dependency joined = *on;
    join_halves(&joined.kind);
    spool_put(&((struct edges *)edges)->unjudged, &joined);
}

static void add_dependency(struct edges *edges, const struct dependency *on)
{
    if (share_clock(edges, on->rank, on->cause_rank))
        add_on_one_clock(edges, on);
    else
        add_across_clocks(edges, on);
}

/* What it takes to put the link together again, beside the edge to the receive's completion. */
HOT void keep_link(struct edges *edges, const struct link *link)
{
    const struct message_end *send = link->send;
    const struct message_end *receive = link->receive;
    const uint64_t sender = send->channel.sender;
    const uint64_t receiver = send->channel.receiver;
    const bool is_finished = receive->completed.exit_ticks;
    const uint64_t last_event = is_finished ? receive->completed.event : receive->posted.event;
    if (send->completed.exit_ticks && send->completed.event != send->posted.event)
        edges_route(edges, &(struct edge){sender, send->posted.event, EDGE_COMPLETION, 0, sender,
                                          send->completed.event});
    if (!is_finished)
        edges_route(edges, &(struct edge){receiver, last_event, WAIT_LATE_SENDER,
                                          EDGE_UNFINISHED | (link->ambiguous ? EDGE_AMBIGUOUS : 0U),
                                          sender, send->posted.event, send->posted.enter_ticks});
    if (receive->probed_by)
        edges_route(edges, &(struct edge){receiver, last_event, EDGE_PROBE, 0, receiver,
                                          receive->probed_by - 1});
}

/* What a plain link lacks becomes a constant, so that the rules shrink to what is left. */
HOT const struct message_end *end_as(struct message_end *end, bool is_plain)
{
    if (is_plain)
        end->flags = end->probed_by = end->comeback.enter_ticks = end->comeback.event = 0;
    return end;
}

/* A fresh copy for each use, so that only the fields that it needs are loaded. */
#define LINK_AT(links, i, is_plain)                                                                \
    (&(struct link){end_as(ROW_AS(struct message_end, (links).sends[i]), is_plain),                \
                    end_as(ROW_AS(struct message_end, (links).receives[i]), is_plain),             \
                    !(is_plain) && (links).ambiguous[i]})

HOT void add_links(struct edges *edges, const struct link_batch links, dependency_visitor *add,
                   bool are_plain)
{
    for (size_t i = 0; i < links.count; i++)
        receiver_dependency(LINK_AT(links, i, are_plain), add, edges);
    for (size_t i = 0; i < links.count; i++) {
        sender_dependency(LINK_AT(links, i, are_plain), add, edges);
        if (UNLIKELY(has_further_dependencies(LINK_AT(links, i, are_plain))))
            further_dependencies(LINK_AT(links, i, are_plain), add, edges);
    }
}

void edges_add_links(struct edges *edges, const struct link_batch *links)
{
    const struct channel channel = ROW_AS(struct message_end, *links->sends)->channel;
    if (!share_clock(edges, channel.sender, channel.receiver))
        add_links(edges, *links, add_across_clocks, false);
    else if (links->are_plain)
        add_links(edges, *links, add_on_one_clock, true);
    else
        add_links(edges, *links, add_on_one_clock, false);
    for (size_t i = 0; edges->keeps_all && i < links->count; i++)
        keep_link(edges, LINK_AT(*links, i, false));
}

void edges_add_handover(struct edges *edges, const struct handover *handover)
{
    const bool picks_up = handover->taker && handover->taker->kind == HANDOVER_FLOW;
    /* Thinning may have left out the hand-off, or the pick-up that an older one is waiting for. */
    const bool is_lost = picks_up && is_thinned(&edges->worker->thinning) &&
                         (!handover->giver || handover->ambiguous);
    struct dependency found;
    if (!is_lost && handover_dependency(handover, &found))
        add_dependency(edges, &found);
    else if (is_lost || (edges->keeps_all && picks_up && handover->giver))
        edges_add_unlinked(edges, handover->taker->rank, handover->taker->event,
                           UNLINKED_IN_THE_DARK);
}

void edges_add_unlinked(void *context, uint64_t rank, uint64_t event, unsigned flags)
{
    edges_route(context, &(struct edge){rank, event, EDGE_UNLINKED, .cause_ticks = flags});
}

static void judge_across_clocks(struct edges *edges, const struct analysis *analysis,
                                struct shuffle *shuffle)
{
    struct clock_reader own = {0};
    struct clock_reader other = {0};
    struct spool_reader *reader = spool_read_all_as(&edges->unjudged, SPOOL_LAST_TIME);
    SPOOL_EACH_ROW (row, reader) {
        const struct dependency *on = ROW_AS(struct dependency, row);
        const struct tie_times times = {
            on->from_ticks ? analysis_ns(analysis, &own, on->rank, on->from_ticks) : 0,
            on->enter_ticks ? analysis_ns(analysis, &own, on->rank, on->enter_ticks) : 0,
            analysis_ns(analysis, &own, on->rank, on->exit_ticks),
            analysis_ns(analysis, &other, on->cause_rank, on->cause_ticks), MIN_ABSENCE_NS};
        struct edge edge;
        if (make_edge(edges, on, times, &edge))
            edges_send(edges, shuffle, &edge);
    }
}

static void take_edges(void *edges, struct rows rows)
{
    for (const uint64_t *row = rows.first; row < rows.end; row++)
        edges_deliver(edges, ROW_AS(struct edge, row));
}

void edges_deal(struct edges *edges, const struct analysis *analysis)
{
    struct shuffle shuffle;
    shuffle_open(&shuffle, analysis->worker, sizeof(struct edge), take_edges, edges);
    struct spool_reader *reader = spool_read_all_as(&edges->for_others, SPOOL_LAST_TIME);
    SPOOL_EACH_ROW (row, reader)
        edges_send(edges, &shuffle, ROW_AS(struct edge, row));
    judge_across_clocks(edges, analysis, &shuffle);
    collective_edges_deal(edges, analysis, &shuffle);
    shuffle_close(&shuffle);
    close_spools(edges);
}
