#include "output/export/timeline/lanes.h"

#include "analysis/engine/pages.h"
#include "util/heap.h"

#define KEY_WORDS 5 /* Up to the event, which orders equal times. */

struct entry {
    struct lane lane; /* Until it is placed, the first that it may have. */
    uint64_t from_ns, event;
    uint64_t to_ns, kind, flags, name, id, end_rank, end_event;
    uint64_t calls, text_offset, text_bytes;
};

struct name {
    uint64_t identity;
    const char *text;
};

struct taken_lane {
    uint64_t until_ns, number;
};

struct walk {
    struct export *export;
    const struct lane_visitor *visitor;
    struct sorter unplaced, placed;
    struct pages texts;
    uint64_t text_bytes;
    struct table names;
    struct pool pool;
};

static const char *keep_name(struct walk *walk, const struct rank *rank, uint64_t identity)
{
    struct name *name = table_get(&walk->names, &identity);
    if (name && !name->text)
        name->text = pool_keep(&walk->pool, rank_region_name(rank, identity));
    return name ? name->text : "";
}

static void keep_text(struct walk *walk, struct entry *entry, const char *text)
{
    if (!*text)
        return;
    if (!walk->text_bytes)
        pages_open(&walk->texts, walk->export->run, &walk->export->worker->error);
    entry->text_offset = walk->text_bytes;
    entry->text_bytes = strlen(text);
    pages_write(&walk->texts, entry->text_offset, text, entry->text_bytes);
    walk->text_bytes += entry->text_bytes;
}

static void add_span(void *context, const struct rank *rank, const struct user_span *span,
                     const char *text)
{
    struct walk *walk = context;
    const struct lane_visitor *visitor = walk->visitor;
    const struct export *export = walk->export;
    if (span->kind == SPAN_FLOW && visitor->flow)
        visitor->flow(visitor->slices.context, span, keep_name(walk, rank, span->name));
    struct window whole = {MAX(span->from_ns, 0), MAX(span->to_ns, 0)};
    struct window shown = window_overlap(whole, window_overlap(export->window, export->kept));
    if (span->kind == SPAN_FLOW || span->kind == SPAN_REGION || !export_has(export, span->rank) ||
        shown.from_ns > shown.to_ns || shown.from_ns >= export->window.to_ns)
        return;
    struct entry entry = {
        .lane = {span->rank, event_thread(span->event), span->kind != SPAN_PHASE},
        .from_ns = (uint64_t)shown.from_ns,
        .to_ns = (uint64_t)shown.to_ns,
        .event = span->event,
        .kind = span->kind,
        .flags = span->flags,
        .name = span->name,
        .id = span->id,
        .end_rank = span->end_rank,
        .end_event = span->end_event,
        .calls = shown.from_ns == whole.from_ns && !(span->flags & SPAN_NO_BEGIN),
    };
    keep_name(walk, rank, span->name);
    keep_text(walk, &entry, text);
    sorter_put(&walk->unplaced, &entry);
}

/* `heap` has the lane that is free soonest at its top. Returns the number of the one taken. */
static uint64_t take_lane(struct array *heap, const struct entry *entry)
{
    struct taken_lane taken = {entry->to_ns, entry->lane.number + heap->count};
    if (heap_least(heap) <= entry->from_ns) {
        taken.number = ((const struct taken_lane *)heap->items)->number;
        heap_pop(heap, sizeof taken);
    }
    heap_push(heap, &taken, sizeof taken);
    return taken.number;
}

static bool is_same(const struct lane *a, const struct lane *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

static void place_all(struct walk *walk)
{
    struct array heap = ARRAY_OF(struct taken_lane);
    struct lane first = {0};
    for (const struct entry *next; (next = sorter_next(&walk->unplaced));) {
        struct entry entry = *next;
        if (!is_same(&entry.lane, &first))
            heap.count = 0;
        first = entry.lane;
        if (entry.lane.number != LANE_OF_PHASES)
            entry.lane.number = take_lane(&heap, &entry);
        sorter_put(&walk->placed, &entry);
    }
    array_free(&heap);
}

static void show(struct walk *walk, const struct entry *entry)
{
    const struct slice_visitor *visitor = &walk->visitor->slices;
    const struct name *name = table_find(&walk->names, &entry->name);
    const enum slice_kind kind = entry->kind == SPAN_PAIR ? SLICE_PAIR : SLICE_INTERVAL;
    struct event_text text;
    text.text[entry->text_bytes] = '\0';
    if (entry->text_bytes)
        pages_read(&walk->texts, entry->text_offset, text.text, entry->text_bytes);
    struct slice slice = {
        .kind = entry->kind == SPAN_PHASE ? SLICE_PHASE : kind,
        .key = entry->id,
        .name = name ? name->text : "",
        .calls = entry->calls,
        .text = entry->text_bytes ? text.text : NULL,
        .is_unfinished = entry->flags & SPAN_NO_END,
        .span = &(struct user_span){entry->lane.rank, entry->event, entry->kind, entry->flags,
                                    .end_rank = entry->end_rank, .end_event = entry->end_event},
    };
    visitor->enter(visitor->context, &slice, (int64_t)entry->from_ns);
    slice.text = NULL;
    visitor->leave(visitor->context, &slice, (int64_t)entry->to_ns);
}

static void show_all(struct walk *walk)
{
    const struct lane_visitor *visitor = walk->visitor;
    struct worker *worker = walk->export->worker;
    uint64_t steps = 0;
    for (const struct entry *next = sorter_next(&walk->placed); next && worker_may_go_on(worker);) {
        const struct lane lane = next->lane;
        visitor->begin(visitor->slices.context, lane);
        for (; next && is_same(&next->lane, &lane) && worker_may_step(worker, &steps);
             next = sorter_next(&walk->placed))
            show(walk, next);
        if (visitor->end)
            visitor->end(visitor->slices.context, lane);
    }
}

void lanes_walk(struct export *export, const struct lane_visitor *visitor)
{
    if (!export->has_spans)
        return;
    struct walk walk = {export, visitor, .names = TABLE_OF(struct name, 1)};
    progress_start(&export->progress, "writing phases, pairs and flows", 0);
    sorter_open(&walk.unplaced, export->worker, sizeof(struct entry), KEY_WORDS);
    sorter_open(&walk.placed, export->worker, sizeof(struct entry), KEY_WORDS);
    spans_walk(export->worker, &export->merged->timeline,
               &(struct span_visitor){add_span, .context = &walk});
    place_all(&walk);
    sorter_close(&walk.unplaced);
    show_all(&walk);
    sorter_close(&walk.placed);
    pages_close(&walk.texts);
    table_free(&walk.names);
    pool_free(&walk.pool);
}
