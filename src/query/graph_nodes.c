/* graph_add_nodes: one rank's threads and events. */

#include "analysis/engine/sorter.h"
#include "analysis/match/operations.h"
#include "analysis/profile/working_polls.h"
#include "query/graph.h"
#include "util/common.h"

#define MAX_OPEN_REGIONS 16384
#define MAX_OPEN_PROBES 65536

struct open_region {
    uint64_t identity, position;
};

struct thread_reading {
    uint64_t thread, first_event, count;
    struct array regions; /* struct open_region, outermost first. */
};

/* A message that a probe has found, and no receive has yet taken. */
struct found_message {
    uint64_t thread, communicator;
    int64_t peer, tag;
};

struct reading {
    struct graph *graph;
    struct rank rank;
    struct table threads, found;
};

static void count_event(void *context, const struct event *event)
{
    struct reading *reading = context;
    struct thread_reading *thread =
        table_get(&reading->threads, &(uint64_t){event_thread(event->id)});
    if (!thread)
        return;
    if (!thread->count)
        thread->first_event = event->id;
    thread->count++;
}

static int by_thread(const void *left, const void *right)
{
    return compare_words(left, right, 1);
}

static void add_threads(struct reading *reading, struct graph_rank *entry)
{
    struct graph *graph = reading->graph;
    const struct rank *rank = &reading->rank;
    const struct timeline *timeline = &graph->merged->timeline;
    if (!reading->threads.entries.count)
        table_get(&reading->threads, &(uint64_t){0});
    table_sort(&reading->threads, by_thread);
    TABLE_EACH (struct thread_reading, thread, &reading->threads) {
        struct graph_thread added = {
            .first = graph->header.nodes,
            .count = thread->count,
            .rank = rank->number,
            .first_event = thread->first_event,
            .start_ns = timeline_ns(timeline, rank->number, rank->process.start_ticks),
            .end_ns = timeline_ns(timeline, rank->number, rank->end_ticks),
            .is_relay = rank_is_relay(rank, thread->thread),
        };
        thread->regions = ARRAY_OF(struct open_region);
        entry->threads += array_push(&graph->threads, &added) != NULL;
        graph->header.nodes += thread->count;
    }
    TABLE_EACH (const struct thread_facts, thread, &rank->threads)
        entry->has_flows |= thread->total.flows != 0;
    entry->has_gaps = rank_has_gaps(rank);
    if (rank->limited)
        entry->state = STREAM_LIMITED;
    else
        entry->state = rank->ended && !rank->damage ? STREAM_WHOLE : STREAM_CUT;
}

static uint32_t distance(uint64_t from, uint64_t back_to)
{
    return from - back_to <= UINT32_MAX ? (uint32_t)(from - back_to) : 0;
}

static void follow_regions(struct array *regions, uint64_t position, struct node *node)
{
    const struct open_region *innermost = array_last(regions);
    node->to_region = innermost ? distance(position, innermost->position) : 0;
    if (node->kind == EVENT_BEGIN && regions->count < MAX_OPEN_REGIONS)
        array_push(regions, &(struct open_region){node->subject, position});
    struct open_region *open = regions->items;
    for (size_t i = regions->count; node->kind == EVENT_END && i--;) {
        if (open[i].identity == node->subject) {
            for (regions->count--; i < regions->count; i++)
                open[i] = open[i + 1];
            return;
        }
    }
}

static void follow_probes(struct table *found, const struct event *event, struct node *node)
{
    const struct signature *signature = event->signature;
    bool takes = node->kind == EVENT_RECEIVE || node->kind == EVENT_POST;
    if ((!takes && node->kind != EVENT_PROBE) || signature->peer == PEER_NONE)
        return;
    struct found_message message = {event_thread(event->id), signature->object, signature->peer,
                                    signature->tag};
    struct found_message *earlier = table_find(found, &message);
    if (!takes && !earlier) {
        node->marks |= MARK_UNLINKED;
        if (found->entries.count < MAX_OPEN_PROBES)
            table_put(found, &message);
    } else if (takes && earlier) {
        table_remove(found, earlier);
    } else if (takes && (signature->peer < 0 || signature->tag < 0)) {
        table_free(found); /* It may have taken any of them. */
    }
}

/* Beyond the ends of operations: a pick-up, a matched probe, and an end that pruning cut from its
 * start. */
static bool lacks_link(const struct graph *graph, const struct node *node)
{
    if (node->kind == EVENT_PICK_UP)
        return true;
    if (node->kind == EVENT_POST)
        return node->class == CLASS_PROBE && node->peer != PEER_NONE;
    return node->peer == PEER_OUTSIDE && !(node->flags & FLAG_REQUEST) &&
           (node->kind == EVENT_COMPLETE || node->kind == EVENT_CALL ||
            node->kind == EVENT_PROBE) &&
           graph_pruning(graph);
}

static void add_node(void *context, const struct event *event)
{
    struct reading *reading = context;
    const struct signature *signature = event->signature;
    const struct timeline *timeline = &reading->graph->merged->timeline;
    uint32_t rank = reading->rank.number;
    uint64_t position = graph_position(reading->graph, rank, event->id);
    struct thread_reading *thread =
        table_find(&reading->threads, &(uint64_t){event_thread(event->id)});
    if (position == NOWHERE || !thread)
        return;
    const bool marker = kind_is_annotation(signature->kind);
    struct node node = {
        .enter_ns = timeline_ns(timeline, rank, event->enter_ticks),
        .exit_ns = timeline_ns(timeline, rank, event->exit_ticks),
        .subject = marker ? signature->object : signature->site,
        .to_call = event->call_id < thread->first_event ? 0 : distance(event->id, event->call_id),
        .peer = signature->peer,
        .call = signature->call,
        .flags = (uint16_t)signature->flags,
        .kind = (uint8_t)signature->kind,
        .class = marker ? CLASS_OTHER : (uint8_t)rank_call(&reading->rank, signature->call)->class,
        .marks = event->untimed ? MARK_UNTIMED : 0,
    };
    if (lacks_link(reading->graph, &node))
        node.marks |= MARK_UNLINKED;
    if (node.kind == EVENT_POLL && !node.to_call && !fold_waits(&reading->rank, signature))
        node.flags &= (uint16_t)~FLAG_POLLING;
    follow_regions(&thread->regions, position, &node);
    follow_probes(&reading->found, event, &node);
    graph_put_node(reading->graph, position, &node);
}

/* Linking takes the mark away again. */
static void mark_unlinked(void *context, const struct operation *operation)
{
    struct reading *reading = context;
    uint64_t position =
        graph_position(reading->graph, reading->rank.number, operation->completed.event);
    if (operation->kind == EVENT_SEND || !operation->completed.exit_ticks || position == NOWHERE)
        return;
    struct node node = graph_node(reading->graph, position);
    node.marks |= MARK_UNLINKED | MARK_TAKES_DATA |
                  (operation->kind == EVENT_COLLECTIVE ? MARK_COLLECTIVE : 0);
    graph_put_node(reading->graph, position, &node);
}

static bool go_on(void *context)
{
    return !error_is_set(((struct reading *)context)->graph->error);
}

void graph_add_nodes(struct graph *graph, uint32_t rank)
{
    struct reading reading = {graph, .threads = TABLE_OF(struct thread_reading, 1),
                              .found = TABLE_OF(struct found_message, 4)};
    struct graph_rank *entry =
        array_push(&graph->ranks, &(struct graph_rank){.first_thread = graph->threads.count});
    struct error means_missing = {0};
    if (!entry)
        error_set(graph->error, "out of memory");
    else if (rank_load_totals(&reading.rank, graph->run, rank, &means_missing) == 0) {
        polling_judge(&reading.rank, graph->run, &graph->merged->symbols);
        rank_walk_events(graph->run, &reading.rank,
                         &(struct walker){count_event, go_on, &reading, true});
        add_threads(&reading, entry);
        rank_walk_events(graph->run, &reading.rank,
                         &(struct walker){add_node, go_on, &reading, true});
        operations_walk(graph->run, &reading.rank,
                        &(struct operation_visitor){mark_unlinked, go_on, &reading});
    }
    TABLE_EACH (struct thread_reading, thread, &reading.threads)
        array_free(&thread->regions);
    table_free(&reading.threads);
    table_free(&reading.found);
    rank_free(&reading.rank);
}
