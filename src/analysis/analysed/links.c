#include "analysis/analysed/links.h"

#include "analysis/analysed/cursor.h"
#include "util/heap.h"

struct open_instance {
    uint64_t rank, event;   /* Of its first member. */
    struct array positions; /* Of those that were seen so far. */
};

struct listing {
    struct analysed *trace;
    const struct analysed_link_visitor *visitor;
    struct table instances;
    struct array members;
};

/* The locations are read side by side, a block at a time, so that the other ends are in the cache.
 */
struct turn {
    uint64_t order, location;
};

static struct step step_of(const struct node *node)
{
    return (struct step){node->event.enter_ticks, node->event.id, node->event.exit_ticks};
}

/* Of a send or a collective. Zeros if there is none. */
static struct step completion_of(struct analysed *trace, const struct node *posted)
{
    const struct node_edge *edge = node_edge_of(posted, EDGE_COMPLETION);
    if (!edge)
        return posted->flags & FLAG_REQUEST ? (struct step){0} : step_of(posted);
    const struct node completed =
        analysed_node(trace, analysed_position(trace, edge->rank, edge->event));
    return step_of(&completed);
}

static void visit_link(struct listing *listing, uint32_t rank, const struct node *last,
                       const struct node_edge *edge)
{
    struct analysed *trace = listing->trace;
    const struct node sent =
        analysed_node(trace, analysed_position(trace, edge->rank, edge->event));
    const struct signature *signature = sent.event.signature;
    struct message_end send = {{rank, edge->rank, signature->object, (uint64_t)signature->tag},
                               step_of(&sent),
                               .bytes = signature->bytes};
    send.completed = completion_of(trace, &sent);
    /* A skip may have it. */
    const struct node posted = analysed_posting(trace, rank, last);
    const struct node_edge *probe = node_edge_of(last, EDGE_PROBE);
    const struct message_end receive = {
        send.channel,
        step_of(&posted),
        edge->flags & EDGE_UNFINISHED ? (struct step){0} : step_of(last),
        last->event.signature->bytes,
        posted.marks & (MARK_UNTIMED | MARK_END) ? OPERATION_POST_UNTIMED : 0,
        .probed_by = probe ? probe->event + 1 : 0};
    if (!(sent.marks & MARK_END))
        listing->visitor->link(listing->visitor->context,
                               &(struct link){&send, &receive, edge->flags & EDGE_AMBIGUOUS});
}

static int rising(const void *left, const void *right)
{
    return compare_words(left, right, 1);
}

static void visit_instance(struct listing *listing, struct array *positions)
{
    struct analysed *trace = listing->trace;
    struct node_edge shared = {0};
    array_sort(positions, rising);
    listing->members.count = 0;
    ARRAY_EACH (const uint64_t, position, positions) {
        const struct node node = analysed_node(trace, *position);
        const struct signature signature = *node.event.signature;
        const struct node_edge *instance = node_edge_of(&node, EDGE_INSTANCE);
        shared = instance ? *instance : shared;
        array_push(&listing->members,
                   &(struct member){signature.object, shared.value,
                                    analysed_location_at(trace, *position)->rank, step_of(&node),
                                    completion_of(trace, &node), signature.call, node.class,
                                    .bytes = signature.bytes,
                                    .expected = positions->count + !(shared.flags & MEMBER_OF_ALL),
                                    .flags = shared.flags & MEMBER_OF_OPEN ? COMMUNICATOR_OPEN : 0,
                                    .root = signature.peer});
    }
    if (listing->members.count == positions->count)
        listing->visitor->instance(listing->visitor->context,
                                   &(struct instance){listing->members.items, positions->count});
}

static void add_member(struct listing *listing, uint64_t position, const struct node_edge *edge)
{
    struct open_instance *open =
        table_get(&listing->instances, (uint64_t[]){edge->rank, edge->event});
    if (!open)
        return;
    open->positions.item_size = sizeof position;
    if (!array_push(&open->positions, &position) ||
        open->positions.count < membership_size(edge->value))
        return;
    visit_instance(listing, &open->positions);
    array_free(&open->positions);
    table_remove(&listing->instances, open);
}

static void read_block(struct listing *listing, struct node_cursor *cursor, uint32_t rank)
{
    for (struct node node; cursor_next(cursor, &node);) {
        NODE_EACH_EDGE (edge, &node) {
            if (wait_source_of(edge->kind) == SOURCE_SEND && !(edge->flags & EDGE_TO_PROBE) &&
                listing->visitor->link)
                visit_link(listing, rank, &node, edge);
            else if (edge->kind == EDGE_MEMBERSHIP && !(edge->flags & MEMBER_OF_TEAM) &&
                     listing->visitor->instance)
                add_member(listing, node.position, edge);
        }
        if (cursor_is_at_block(cursor))
            return;
    }
}

static void queue(struct array *turns, const struct node_cursor *cursor, uint64_t location)
{
    if (cursor && cursor->block != cursor->end)
        heap_push(turns, &(struct turn){order_of_ns(cursor->block->enter_ns), location},
                  sizeof(struct turn));
}

void analysed_each_link(struct analysed *trace, struct worker *worker,
                        const struct analysed_link_visitor *visitor)
{
    struct listing listing = {trace, visitor, TABLE_OF(struct open_instance, 2),
                              ARRAY_OF(struct member)};
    SCOPED(array) cursors = ARRAY_OF(struct node_cursor);
    SCOPED(array) turns = ARRAY_OF(struct turn);
    analysed_limit_cache(trace, 2, 0);
    for (size_t i = 0; i < trace->locations.count && cursors.count == i; i++) {
        const struct node_cursor cursor = cursor_of(trace, array_at(&trace->locations, i));
        queue(&turns, array_push(&cursors, &cursor), i);
    }
    while (turns.count && worker_may_go_on(worker) && !error_is_set(trace->error)) {
        const uint64_t location = ((const struct turn *)turns.items)->location;
        struct node_cursor *cursor = array_at(&cursors, location);
        heap_pop(&turns, sizeof(struct turn));
        read_block(&listing, cursor, cursor->block->rank);
        queue(&turns, cursor, location);
    }
    if (error_is_set(trace->error))
        error_set(&worker->error, "%s", trace->error->text);
    TABLE_EACH (struct open_instance, open, &listing.instances)
        array_free(&open->positions);
    table_free(&listing.instances);
    array_free(&listing.members);
}
