/* graph_add_edges: what each message, collective and hand-over makes a call wait for. */

#include "analysis/match/dependencies.h"
#include "analysis/match/linking.h"
#include "query/graph.h"
#include "util/common.h"

/* The trace does not say which protocol a message used. One up to the first size is taken to need
 * no receiver, and one from the second to need it. Between them, the times decide. */
#define EAGER_BYTES 256
#define RENDEZVOUS_BYTES 65536

struct joining {
    struct graph *graph;
    struct sorter edges;
    struct array arrivals; /* Of one instance. */
};

static void change_marks(struct graph *graph, uint64_t position, unsigned set, unsigned clear)
{
    struct node node = graph_node(graph, position);
    node.marks = (uint8_t)((node.marks | set) & ~clear);
    graph_put_node(graph, position, &node);
}

static uint64_t position_of(const struct graph *graph, uint64_t rank, const struct step *step)
{
    return step->exit_ticks ? graph_position(graph, rank, step->event) : NOWHERE;
}

static void put_edge(struct joining *joining, uint64_t target, uint64_t source, uint64_t kind)
{
    if (target == NOWHERE || source == NOWHERE)
        return;
    int64_t source_ns = graph_node(joining->graph, source).enter_ns;
    sorter_put(&joining->edges, &(struct edge){target, source, kind, source_ns});
    if (kind != EDGE_PROGRESS)
        change_marks(joining->graph, target, 0, MARK_UNLINKED);
}

/* Whether it holds however the times change. Else it counts only where it was seen to. */
static bool always_holds(struct graph *graph, const struct dependency *on, const struct link *link)
{
    if (on->kind == WAIT_LATE_RECEIVER)
        return link->send->bytes >= RENDEZVOUS_BYTES ||
               graph_node(graph, graph_position(graph, on->rank, link->send->posted.event)).flags &
                   FLAG_SYNCHRONOUS;
    return on->kind != WAIT_LATE_PROGRESS;
}

/* `link` is NULL for a hand-over. */
static void add_dependency(struct joining *joining, const struct dependency *on,
                           const struct link *link)
{
    static const enum edge_kind kinds[WAIT_KINDS] = {
        [WAIT_LATE_SENDER] = EDGE_MESSAGE,
        [WAIT_LATE_RECEIVER] = EDGE_RECEIVER,
        [WAIT_NEIGHBOURHOOD] = EDGE_MEMBER,
        [WAIT_ONE_SIDED] = EDGE_WINDOW,
        [WAIT_LOCK] = EDGE_WINDOW,
        [WAIT_HAND_OFF] = EDGE_FLOW,
        [WAIT_LATE_PROGRESS] = EDGE_PROGRESS,
    };
    struct graph *graph = joining->graph;
    const uint64_t target = graph_position(graph, on->rank, on->event);
    const uint64_t source = graph_position(graph, on->cause_rank, on->cause_event);
    if (target == NOWHERE || source == NOWHERE)
        return;
    if (on->kind != WAIT_LATE_SENDER && !on->needed) {
        const struct node waiter = graph_node(graph, target);
        const int64_t cause_ns =
            timeline_ns(&graph->merged->timeline, on->cause_rank, on->cause_ticks);
        const bool was_seen = cause_ns > waiter.enter_ns && link && link->send->bytes > EAGER_BYTES;
        if (cause_ns > waiter.exit_ns || (link && !was_seen && !always_holds(graph, on, link)))
            return;
    }
    put_edge(joining, target, source,
             on->kind == WAIT_LATE_SENDER && !on->needed ? EDGE_AMBIGUOUS : kinds[on->kind]);
}

struct link_joining {
    struct joining *joining;
    const struct link *link;
};

static void add_link_dependency(void *context, const struct dependency *on)
{
    const struct link_joining *both = context;
    add_dependency(both->joining, on, both->link);
}

static void add_link(void *joining, const struct link *link)
{
    link_dependencies(link, add_link_dependency, &(struct link_joining){joining, link});
}

static void mark_in_the_dark(void *context, uint64_t rank, uint64_t event)
{
    struct graph *graph = ((struct joining *)context)->graph;
    const uint64_t position = graph_position(graph, rank, event);
    if (position != NOWHERE)
        change_marks(graph, position, MARK_IN_THE_DARK, 0);
}

static void add_handover(void *context, const struct handover *handover)
{
    /* Epochs are matched by counting, which a copy that lacks the first ones cannot do. */
    const struct graph *graph = ((struct joining *)context)->graph;
    if (handover->giver && handover->giver->kind <= HANDOVER_COMPLETE &&
        json_at(graph_pruning(graph), "from_s"))
        return;
    struct dependency found;
    if (handover_dependency(handover, &found))
        add_dependency(context, &found, NULL);
    else if (handover->giver && handover->taker)
        mark_in_the_dark(context, handover->taker->rank, handover->taker->event);
}

/* An arrival that array_count_up_to can search for: its time as an unsigned number comes first. */
struct timed_arrival {
    uint64_t order;
    struct arrival arrival;
};

static int by_order(const void *left, const void *right)
{
    return compare_words(left, right, 2);
}

/* In rank order. False unless all members were seen, making the same kind of call. */
static bool gather_arrivals(struct joining *joining, const struct instance *instance)
{
    joining->arrivals.count = 0;
    for (size_t i = 0; i < instance->count; i++) {
        const struct member *member = &instance->members[i];
        uint64_t position = position_of(joining->graph, member->rank, &member->posted);
        if (position == NOWHERE || member->class != instance->members->class)
            return false;
        int64_t enter_ns = graph_node(joining->graph, position).enter_ns;
        array_push(&joining->arrivals,
                   &(struct timed_arrival){order_of_ns(enter_ns), {position, enter_ns}});
    }
    return joining->arrivals.count == instance->members->expected;
}

/* Each member of a scan needs those before it in the communicator. That list ends at the first
 * that is seen to arrive too late. */
static void order_as_scan(struct array *arrivals, const struct instance *instance)
{
    const struct member *member = instance->members;
    ARRAY_EACH (struct timed_arrival, timed, arrivals)
        timed->order = member++->place;
    array_sort(arrivals, by_order);
    uint64_t latest = 0;
    ARRAY_EACH (struct timed_arrival, timed, arrivals)
        latest = timed->order = MAX(latest, order_of_ns(timed->arrival.enter_ns));
}

static void add_member(struct joining *joining, const struct instance *instance,
                       const struct member *member, uint64_t root)
{
    struct graph *graph = joining->graph;
    uint64_t target = position_of(graph, member->rank, &member->completed);
    if (target == NOWHERE)
        return;
    change_marks(graph, target, 0, MARK_UNLINKED);
    struct node node = graph_node(graph, target);
    const struct timed_arrival *arrivals = joining->arrivals.items;
    size_t count = array_count_up_to(&joining->arrivals, order_of_ns(node.exit_ns));
    if (member->class == CLASS_PREFIX)
        count = MIN(count, (size_t)member->place + 1);
    if (!count || instance->count == 1 || member->class == CLASS_NEIGHBOURS)
        return;
    size_t latest = count - 1;
    while (arrivals[latest].order != order_of_ns(arrivals[latest].arrival.enter_ns))
        latest--;
    struct arrival last = arrivals[latest].arrival;

    bool is_root = root == position_of(graph, member->rank, &member->posted);
    bool spreads = member->class == CLASS_ONE_TO_ALL;
    if (spreads || (member->class == CLASS_ALL_TO_ONE && !is_root)) {
        int64_t ready_ns = node.enter_ns;
        if (spreads && !is_root && root != NOWHERE) {
            int64_t root_ns = graph_node(graph, root).enter_ns;
            ready_ns = MAX(ready_ns, root_ns);
            put_edge(joining, target, root, EDGE_MEMBER);
        }
        /* Any rank within the library's tree can hold up others, too. */
        if (last.enter_ns > ready_ns)
            put_edge(joining, target, last.position, EDGE_MEMBER);
        return;
    }
    sorter_put(&joining->edges, &(struct edge){target, last.position, EDGE_MEMBER, last.enter_ns,
                                               graph->header.arrivals - instance->count, count});
}

static void mark_phase_end(struct graph *graph, const struct instance *instance)
{
    if (instance->count != graph->run->ranks || !instance_synchronises(instance))
        return;
    const struct member *end = instance->members + instance->count;
    for (const struct member *member = instance->members; member < end; member++)
        if (event_thread(member->posted.event) || member->posted.event != member->completed.event)
            return;
    for (const struct member *member = instance->members; member < end; member++)
        change_marks(graph, position_of(graph, member->rank, &member->posted), MARK_PHASE_END, 0);
    graph->header.phase_ends++;
}

static void add_instance(void *context, const struct instance *instance)
{
    struct joining *joining = context;
    if (!gather_arrivals(joining, instance))
        return;
    uint64_t root = NOWHERE;
    for (size_t i = 0; i < instance->count; i++) {
        const struct timed_arrival *timed = array_at(&joining->arrivals, i);
        if (graph_node(joining->graph, timed->arrival.position).peer ==
            (int64_t)instance->members[i].rank)
            root = timed->arrival.position;
    }
    if (instance->members->class == CLASS_PREFIX)
        order_as_scan(&joining->arrivals, instance);
    else
        array_sort(&joining->arrivals, by_order);
    ARRAY_EACH (const struct timed_arrival, timed, &joining->arrivals)
        graph_add_arrival(joining->graph, timed->arrival);
    for (size_t i = 0; i < instance->count; i++)
        add_member(joining, instance, &instance->members[i], root);
    mark_phase_end(joining->graph, instance);
}

void graph_add_edges(struct graph *graph, struct worker *worker)
{
    struct joining joining = {graph, .arrivals = ARRAY_OF(struct timed_arrival)};
    struct warnings in_the_summary;
    warnings_init(&in_the_summary);
    sorter_open(&joining.edges, worker, sizeof(struct edge), 3);
    linking_run(worker,
                &(struct link_visitor){add_link, NULL, add_instance, &joining, mark_in_the_dark},
                &in_the_summary);
    struct sorter parties;
    handovers_gather(worker, &graph->merged->timeline, &parties);
    handovers_join(worker, &graph->merged->timeline, &parties,
                   &(struct handover_visitor){add_handover, &joining});
    for (const struct edge *edge; (edge = sorter_next(&joining.edges));)
        graph_add_edge(graph, edge);
    sorter_close(&joining.edges);
    array_free(&joining.arrivals);
    warnings_free(&in_the_summary);
}
