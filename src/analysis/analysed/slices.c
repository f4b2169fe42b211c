#include "analysis/analysed/slices.h"

#include "analysis/engine/sorter.h"
#include "trace/thread_calls.h"
#include "util/whole.h"

#define MAX_PIECES 16
#define MIN_PIECE_PERIOD_NS (250 * NS_PER_US)

struct slice_cursor slices_of(struct analysed *trace, const struct analysed_location *location)
{
    return (struct slice_cursor){.nodes = cursor_of(trace, location),
                                 .level_ends_ns = {INT64_MIN, INT64_MIN}};
}

void slices_lay_share(struct slice_cursor *cursor)
{
    const struct node *node = &cursor->node;
    const struct event *event = &node->event;
    const bool is_first = !(node->flags & FLAG_PART);
    const uint64_t from_ticks = is_first ? event->enter_ticks : cursor->share_ticks;
    cursor->share_ticks = MIN(from_ticks + event->values[FOLD_TICKS], event->exit_ticks);
    cursor->share_from_ns = is_first ? node->enter_ns : cursor->share_to_ns;
    cursor->share_to_ns = timeline_ns(cursor->nodes.trace->source.timeline,
                                      cursor->nodes.end[-1].rank, cursor->share_ticks);
}

struct walk {
    const struct slice_sink *sink;
    struct slice_cursor cursor;
    struct sorter entries;
    const struct call_entry *next_entry;
    struct array waits; /* struct node_wait: those that have begun, from `next_wait` on. */
    size_t next_wait;
    int64_t waits_until_ns; /* They have been told up to here. */
    int64_t path_ns;        /* When the critical path last came to the location. */
};

static void find_entries(struct walk *walk)
{
    struct slice_cursor cursor = walk->cursor;
    const struct node *node = &cursor.node;
    for (slices_next(&cursor); !(node->marks & MARK_END); slices_next(&cursor))
        if (cursor.slice.encloses && node_is_timed(node))
            sorter_put(&walk->entries,
                       &(struct call_entry){order_of_ns(node->enter_ns), ~node->event.id,
                                            *node->event.signature});
    walk->next_entry = sorter_next(&walk->entries);
}

HOT void tell_waits(struct walk *walk, int64_t until_ns, bool is_in_call)
{
    const struct node_wait *waits = walk->waits.items;
    for (; walk->next_wait < walk->waits.count; walk->next_wait++) {
        const struct node_wait *wait = &waits[walk->next_wait];
        const struct wait_piece piece = {MAX(wait->from_ns, walk->waits_until_ns),
                                         MIN(wait->to_ns, until_ns), is_in_call, wait};
        if (piece.from_ns < piece.to_ns)
            walk->sink->wait(walk->sink->context, &piece);
        if (wait->from_ns >= until_ns || wait->to_ns > until_ns)
            break;
    }
    if (walk->next_wait == walk->waits.count)
        walk->next_wait = walk->waits.count = 0;
    walk->waits_until_ns = MAX(walk->waits_until_ns, until_ns);
}

HOT void follow_edge(struct walk *walk, const struct node_edge *edge)
{
    if (edge->kind == EDGE_WAIT_ENDS && walk->sink->wait) {
        const struct node_wait wait = wait_ending_with(edge);
        ARRAY_ADD(&walk->waits, struct node_wait, wait);
    } else if (edge->kind == EDGE_PATH_JOINS) {
        walk->path_ns = edge->ns;
    } else if (edge->kind == EDGE_PATH_LEAVES && walk->sink->leg) {
        walk->sink->leg(walk->sink->context, walk->path_ns, edge->ns);
    }
}

HOT void tell_entries(struct walk *walk, int64_t until_ns)
{
    for (; walk->next_entry && walk->next_entry->order <= order_of_ns(until_ns);
         walk->next_entry = sorter_next(&walk->entries))
        walk->sink->entry(walk->sink->context, walk->next_entry);
}

/* One of `count` parts that differ by at most one. */
static uint64_t part_of(uint64_t whole, uint64_t index, uint64_t count)
{
    return whole / count + (index < whole % count);
}

/* The first piece begins with the fold, and the last ends with it. A construct may begin between
 * two. */
static void tell_short_calls(struct walk *walk)
{
    const struct slice *slice = &walk->cursor.slice;
    const struct node *node = &walk->cursor.node;
    const uint64_t calls = MAX(event_value(&node->event, SYNC_FOLD_CALLS), 1);
    const uint64_t ticks = MAX(node->event.exit_ticks - node->event.enter_ticks, 1);
    const uint64_t length_ns = (uint64_t)(slice->to_ns - slice->from_ns);
    const uint64_t calls_ns = whole_up_to(
        (double)length_ns * (double)event_value(&node->event, SYNC_FOLD_TICKS) / (double)ticks,
        length_ns);
    const uint64_t count = MIN(MIN(calls, MAX_PIECES), 2 + length_ns / MIN_PIECE_PERIOD_NS);
    struct short_calls piece = {.to_ns = slice->from_ns, .fold = node};
    for (uint64_t i = 0; i < count; i++) {
        piece.from_ns =
            piece.to_ns + (int64_t)(i ? part_of(length_ns - calls_ns, i - 1, count - 1) : 0);
        piece.to_ns = piece.from_ns + (int64_t)part_of(calls_ns, i, count);
        piece.calls = part_of(calls, i, count);
        tell_entries(walk, piece.from_ns);
        walk->sink->short_calls(walk->sink->context, &piece);
    }
}

HOT void tell_slice(struct walk *walk)
{
    const struct slice_sink *sink = walk->sink;
    const struct slice *slice = &walk->cursor.slice;
    const struct node *node = &walk->cursor.node;
    const bool is_annotation = kind_is_annotation(node->kind);
    NODE_EACH_EDGE (edge, node)
        follow_edge(walk, edge);
    if (!node_is_timed(node) && !(node->marks & MARK_UNFINISHED))
        return;
    if (UNLIKELY(node->kind == EVENT_SYNC_FOLD)) {
        tell_short_calls(walk);
        return;
    }
    tell_entries(walk, is_annotation ? node->exit_ns : node->enter_ns);
    const bool cuts_waits = !is_annotation && !slice->is_inner && node->kind != EVENT_NOTHING;
    sink->slice(sink->context, &walk->cursor);
    if (cuts_waits) {
        tell_waits(walk, slice->from_ns, false);
        tell_waits(walk, slice->to_ns, true);
    }
}

/* Tells the slices that begin in the block. The last one's parts may run on into the next. */
static void read_block(struct walk *walk, struct analysed_block *block)
{
    struct slice_cursor *cursor = &walk->cursor;
    const struct node *node = &cursor->node;
    if (!cursor->is_ahead || node->position < block->first) {
        cursor->nodes.block = block;
        cursor->nodes.index = 0;
        cursor->is_ahead = cursor->slice.is_share = false;
    }
    walk->path_ns = block->path_ns;
    for (;;) {
        while (slices_next_part(cursor))
            continue;
        if (node->position - block->first >= block->count)
            return;
        slices_next(cursor);
        tell_slice(walk);
    }
}

void slices_walk(struct analysed *trace, const struct analysed_location *location,
                 struct worker *worker, const struct slice_sink *sink)
{
    struct walk walk = {sink, slices_of(trace, location), .waits = ARRAY_OF(struct node_wait)};
    sorter_open(&walk.entries, worker, sizeof(struct call_entry), 2);
    if (sink->entry && location && location->has_nesting)
        find_entries(&walk);
    enum block_use use = BLOCK_READ;
    for (struct analysed_block *block = walk.cursor.nodes.block;
         block != walk.cursor.nodes.end && use != BLOCK_STOP; block++) {
        /* The part of a wait that lies between two blocks is told with the later one. */
        use = sink->choose(sink->context, block,
                           MIN(block->from_ns, walk.waits.count ? walk.waits_until_ns : INT64_MAX));
        if (use == BLOCK_READ)
            read_block(&walk, block);
        else
            walk.waits_until_ns = MAX(walk.waits_until_ns, block->to_ns);
    }
    tell_waits(&walk, INT64_MAX, false);
    array_free(&walk.waits);
    sorter_close(&walk.entries);
}
