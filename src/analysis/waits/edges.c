#include "analysis/waits/edges.h"

#include "util/common.h"

#define KEY_WORDS 2

void edges_open(struct edges *edges, struct worker *worker, const struct timeline *timeline)
{
    *edges = (struct edges){timeline, worker, .absence_domain = NO_DOMAIN};
    sorter_open(&edges->for_waits, worker, sizeof(struct edge), KEY_WORDS);
    sorter_open(&edges->all, worker, sizeof(struct edge), KEY_WORDS + 1);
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

static void deliver(void *context, const void *record)
{
    struct edges *edges = context;
    const struct edge *edge = record;
    if (edge->kind < WAIT_KINDS && edge->flags & (EDGE_MAY_WAIT | EDGE_GLOBAL))
        sorter_put_sized(&edges->for_waits, edge, sizeof *edge, KEY_WORDS);
    if (edges->keeps_all)
        sorter_put_sized(&edges->all, edge, sizeof *edge, KEY_WORDS + 1);
}

void edges_route(struct edges *edges, const struct edge *edge)
{
    if (edge->rank >= edges->worker->first_rank && edge->rank < edges->worker->end_rank)
        deliver(edges, edge);
    else
        spool_put(&edges->for_others, edge);
}

/* False if it is of no use. A link is of use to a backtrace, whatever the times. */
HOT bool make_edge(const struct edges *edges, const struct dependency *on, struct tie_times times,
                   struct edge *edge)
{
    const uint64_t flags = tie_judge(on->tie, times);
    if (!(flags & EDGE_MAY_WAIT) && !(edges->keeps_all && (flags || on->kind == WAIT_LATE_SENDER)))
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

HOT void add_dependency(void *context, const struct dependency *on)
{
    struct edges *edges = context;
    const uint32_t domain = timeline_domain(edges->timeline, on->rank);
    if (UNLIKELY(domain != timeline_domain(edges->timeline, on->cause_rank) ||
                 domain == NO_DOMAIN)) {
        spool_put(&edges->unjudged, on);
        return;
    }
    if (UNLIKELY(domain != edges->absence_domain))
        change_domain(edges, domain);
    struct edge edge;
    if (make_edge(edges, on,
                  (struct tie_times){on->from_ticks, on->enter_ticks, on->exit_ticks,
                                     on->cause_ticks, edges->absence_ticks},
                  &edge))
        edges_route(edges, &edge);
}

/* What it takes to put the link together again, beside the edge to the receive's completion. */
static void keep_link(struct edges *edges, const struct link *link)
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

void edges_add_link(struct edges *edges, const struct link *link)
{
    link_dependencies(link, add_dependency, edges);
    if (UNLIKELY(edges->keeps_all))
        keep_link(edges, link);
}

void edges_add_handover(struct edges *edges, const struct handover *handover)
{
    struct dependency found;
    if (handover_dependency(handover, &found))
        add_dependency(edges, &found);
    else if (edges->keeps_all && handover->giver && handover->taker &&
             handover->giver->kind == HANDOVER_FLOW)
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
    uint64_t steps = 0;
    struct spool_reader *reader = spool_read_all(&edges->unjudged);
    for (const struct dependency *on;
         worker_may_step(analysis->worker, &steps) && (on = spool_next(reader));) {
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

void edges_deal(struct edges *edges, const struct analysis *analysis)
{
    struct shuffle shuffle;
    uint64_t steps = 0;
    shuffle_open(&shuffle, analysis->worker, sizeof(struct edge), deliver, edges);
    struct spool_reader *reader = spool_read_all(&edges->for_others);
    for (const struct edge *next;
         worker_may_step(analysis->worker, &steps) && (next = spool_next(reader));)
        edges_send(edges, &shuffle, next);
    judge_across_clocks(edges, analysis, &shuffle);
    collective_edges_deal(edges, analysis, &shuffle);
    shuffle_close(&shuffle);
    close_spools(edges);
}
