#include "analysis/waits/thread_edges.h"

#include "analysis/model/own_ranks.h"

/* A thread's part in one instance of a barrier. */
struct barrier_member {
    uint64_t last_event, event; /* The key. The first is that of the last to arrive. */
    uint64_t last_ticks, flags;
};

struct search {
    struct edges *edges;
    struct worker *worker;
    const struct rank *rank;
    struct sorter members; /* Only for a replay, which needs to know whom else a barrier awaits. */
};

static enum wait_kind wait_kind_of(const struct signature *signature)
{
    if (paradigm_of(signature) == PARADIGM_THREAD)
        return WAIT_THREAD_SLEEP;
    if (signature->flags & FLAG_UNTIL_TASK || signature->call == CALL_OMP_TASKWAIT)
        return WAIT_THREAD_TASK;
    if (call_acquires(signature->call))
        return WAIT_THREAD_LOCK;
    return signature->call == CALL_OMP_IDLE ? WAIT_THREAD_IDLE : WAIT_THREAD_BARRIER;
}

/* The last idling of a worker lasts until the rank's first thread ends. */
static bool find_cause(const struct event *event, struct edge *edge)
{
    const bool is_last = event->signature->call == CALL_OMP_IDLE && !event->signature->site;
    if (event->value_count <= SYNC_CAUSE_TICKS) {
        edge->cause_event = event_id(1, 0) - 1;
        edge->cause_ticks = event->exit_ticks;
        return is_last;
    }
    edge->cause_event = event->values[SYNC_CAUSE_EVENT];
    edge->cause_ticks = event->exit_ticks - MIN(event->values[SYNC_CAUSE_TICKS], event->exit_ticks);
    return true;
}

/* The other threads may have folded such a barrier, and then a replay cannot move their arrivals.
 */
static bool ends_short_round(const struct rank *rank, const struct event *barrier)
{
    return rank_ns(rank, barrier->exit_ticks - barrier->enter_ticks +
                             event_value(barrier, SYNC_PHASE_TICKS)) <
           long_sync_ns(rank->team_size);
}

static void add_event(void *context, const struct event *event)
{
    struct search *search = context;
    const struct signature *signature = event->signature;
    struct edge edge = {search->rank->number, event->id, .cause_rank = search->rank->number};
    if (signature->kind != EVENT_SYNC || !find_cause(event, &edge) ||
        !table_find(&search->rank->threads, &(uint64_t){event_thread(edge.cause_event)}))
        return;
    const bool may_wait =
        edge.cause_ticks > event->enter_ticks || signature->call == CALL_THREAD_START;
    edge.kind = wait_kind_of(signature);
    edge.flags = EDGE_BINDS | EDGE_NEEDED | (may_wait ? EDGE_MAY_WAIT : 0U);
    if (edge.kind == WAIT_THREAD_BARRIER && ends_short_round(search->rank, event))
        edge.flags = (edge.flags & ~(uint32_t)EDGE_BINDS) | EDGE_OF_MEMBER;
    if (edge.kind == WAIT_THREAD_BARRIER && edge.flags & EDGE_BINDS && search->edges->keeps_all)
        sorter_put(&search->members, &(struct barrier_member){edge.cause_event, event->id,
                                                              edge.cause_ticks, edge.flags});
    else
        edges_route(search->edges, &edge);
}

/* Without the last to arrive among them, the members can only be tied to the moment it did. */
static void add_barrier(struct search *search, struct array *members)
{
    const uint64_t rank = search->rank->number;
    const struct barrier_member *first = members->items;
    bool is_whole = false;
    ARRAY_EACH (const struct barrier_member, member, members)
        is_whole |= member->event == member->last_event;
    ARRAY_EACH (const struct barrier_member, member, members) {
        edges_route(search->edges,
                    &(struct edge){rank, member->event, WAIT_THREAD_BARRIER,
                                   (uint32_t)member->flags | (is_whole ? EDGE_ALL : 0U), rank,
                                   member->last_event, member->last_ticks});
        if (is_whole)
            edges_route(search->edges,
                        &(struct edge){rank, member->event, EDGE_MEMBERSHIP,
                                       MEMBER_NEEDS_OTHERS | MEMBER_OF_TEAM, rank, first->event,
                                       membership_of((uint64_t)(member - first), members->count)});
    }
    members->count = 0;
}

static void add_barriers(struct search *search)
{
    SCOPED(array) members = ARRAY_OF(struct barrier_member);
    for (const struct barrier_member *member; (member = sorter_next(&search->members));) {
        const struct barrier_member *before = array_last(&members);
        if (before && (before->last_event != member->last_event ||
                       members.count == search->rank->threads.entries.count))
            add_barrier(search, &members);
        array_push(&members, member);
    }
    add_barrier(search, &members);
}

static bool go_on(void *search)
{
    return worker_may_go_on(((struct search *)search)->worker);
}

static void add_chunk(void *search, const struct chunk *chunk, struct event *latest)
{
    walk_chunk(chunk, latest, add_event, search);
}

static void add_rank(void *context, struct rank *rank)
{
    struct search *search = context;
    search->rank = rank;
    sorter_open(&search->members, search->worker, sizeof(struct barrier_member), 2);
    TABLE_EACH (const struct thread_facts, thread, &rank->threads)
        if (thread->total.syncs)
            thread_walk_events(
                search->worker->run, rank, thread,
                &(struct walker){add_event, go_on, search, .visit_chunk = add_chunk});
    add_barriers(search);
    sorter_close(&search->members);
}

void thread_edges_add(struct edges *edges, struct worker *worker)
{
    own_ranks_each(worker, rank_load_totals, add_rank, &(struct search){edges, worker});
}
