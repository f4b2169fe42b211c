/* walk_slices: the page's sink of the cursor of slices, which puts each on its track. */

#include "analysis/analysed/slices.h"
#include "analysis/model/stand_ins.h"
#include "analysis/waits/waits.h"
#include "output/page/source.h"

#define AFTER_ALL_EVENTS (INT64_C(1) << EVENT_INDEX_BITS) /* Keeps a track in order of events. */

struct sink {
    struct track_walk *walk;
    struct names *names;
    int64_t call_label;     /* Of the latest slice on the track of calls. */
    int64_t mark_ns;        /* Of the latest mark. */
    int64_t waits_until_ns; /* The last may be in MPI_Finalize, after the thread's end. */
    int64_t construct_ends_ns[MAX_ROWS];
    struct page_slice values[MAX_ROWS];
    struct page_slice call, wait, leg; /* These are used again, since clearing one is slow. */
};

static const char *name_of_gap(const struct node_wait *wait)
{
    if (wait->kind == WAIT_HAND_OFF)
        return "[before a pick-up]";
    return wait->kind == WAIT_FINALIZE ? "MPI_Finalize" : "[between polls]";
}

static void add_wait(void *context, const struct wait_piece *piece)
{
    struct sink *sink = context;
    const struct node_wait *wait = piece->wait;
    const bool is_relay = sink->walk->life.is_relay;
    const bool is_sleep = wait->kind == WAIT_THREAD_SLEEP && !is_relay;
    if (is_sleep && !piece->is_in_call)
        return;
    struct page_slice *slice = &sink->wait;
    slice->from_ns = piece->from_ns;
    slice->to_ns = piece->to_ns;
    slice->label = is_relay ? names_label(sink->names, "idle", "[idle relay]")
                   : piece->is_in_call && sink->call_label
                       ? sink->call_label
                       : names_label(sink->names, "gap", name_of_gap(wait));
    slice->count = piece->to_ns == wait->to_ns;
    slice->event =
        wait->event == WAIT_IN_FINALIZE ? AFTER_ALL_EVENTS : (int64_t)event_index(wait->event);
    slice->bits = (uint64_t)(wait->to_ns - piece->to_ns);
    slice->peer = wait->cause_rank;
    slice->peer_thread = wait->cause_thread;
    slice->wait_kind = (int64_t)wait->kind;
    slice->rest_ns = wait->to_ns - wait->from_ns - (piece->to_ns - piece->from_ns);
    walk_emit(sink->walk, is_sleep ? TRACK_SLEEPS : is_relay ? TRACK_IDLE : TRACK_WAITS, 0, slice);
}

static void add_leg(void *context, int64_t from_ns, int64_t to_ns)
{
    struct sink *sink = context;
    sink->leg.from_ns = from_ns;
    sink->leg.to_ns = to_ns;
    sink->leg.label = names_label(sink->names, "path", "Critical path");
    walk_emit(sink->walk, TRACK_PATH, 0, &sink->leg);
}

static int64_t flags_of(const struct signature *signature)
{
    const unsigned kind = signature->kind;
    return SLICE_EVENT | (signature->flags & FLAG_PART ? SLICE_PART : 0) |
           (kind == EVENT_SEND ? SLICE_SENDS : 0) |
           (kind == EVENT_RECEIVE || kind == EVENT_COMPLETE ? SLICE_RECEIVES : 0) |
           (kind == EVENT_COLLECTIVE ? SLICE_COLLECTIVE : 0) |
           (signature->flags & FLAG_FAILED ? SLICE_FAILED : 0) |
           (signature->flags & FLAG_CANCELLED ? SLICE_CANCELLED : 0) |
           (signature->flags & FLAG_WILDCARD ? SLICE_WILDCARD : 0);
}

/* Fills in all but the times. A stack belongs to the `call` before it. */
HOT void describe(struct sink *sink, const struct node *node, uint16_t *call)
{
    const struct signature *signature = node->event.signature;
    const bool is_call = node->kind != EVENT_STACK && node->kind != EVENT_OVERHEAD;
    struct page_slice *slice = &sink->call;
    *call = is_call ? signature->call : *call;
    slice->label = is_call ? names_call(sink->names, *call)
                   : node->kind == EVENT_OVERHEAD
                       ? names_label(sink->names, "overhead", NAME_PROFILER)
                       : 0;
    slice->count = (int64_t)calls_in_event(&node->event);
    slice->flags = flags_of(signature);
    slice->event = (int64_t)event_index(node->event.id);
    slice->site =
        is_call ? names_site(sink->names, code_address_of_call(signature->site, *call)) : 0;
    slice->stack = node->kind == EVENT_STACK
                       ? stack_tree_find(&sink->walk->source->stacks, 0, node->event.values,
                                         node->event.value_count, call)
                       : 0;
    slice->peer = is_call ? signature->peer : PEER_NONE;
    slice->tag = is_call ? signature->tag : TAG_NONE;
    slice->bytes = is_call ? (int64_t)signature->bytes : 0;
    slice->communicator = is_call && signature->object && !kind_refers_to_request(node->kind)
                              ? names_communicator(sink->names, signature->object)
                              : 0;
}

static void add_call(struct sink *sink, struct slice_cursor *cursor)
{
    const struct node *node = &cursor->node;
    const enum track_kind track = cursor->slice.is_inner ? TRACK_NESTED : TRACK_CALLS;
    uint16_t call = 0;
    struct page_slice *slice = &sink->call;
    describe(sink, node, &call);
    slice->from_ns = cursor->slice.from_ns;
    slice->to_ns = cursor->slice.to_ns;
    if (cursor->slice.is_share)
        slice->flags = SLICE_EVENT | SLICE_GATHERED;
    if (UNLIKELY(node->marks & MARK_UNFINISHED)) {
        slice->flags = SLICE_UNFINISHED;
        slice->label = names_label(sink->names, "stuck", rank_call(sink->walk->rank, call)->name);
        slice->event = AFTER_ALL_EVENTS;
        slice->communicator = 0;
    }
    sink->call_label = track == TRACK_CALLS ? slice->label : sink->call_label;
    if (!walk_emit(sink->walk, track, 0, slice))
        return;
    while (slices_next_part(cursor)) {
        if (!kind_is_call(node->kind) && node->kind != EVENT_STACK)
            continue;
        describe(sink, node, &call);
        slice->from_ns = slice->to_ns = cursor->slice.to_ns;
        walk_emit(sink->walk, track, 0, slice);
    }
}

static void add_short_calls(void *context, const struct short_calls *piece)
{
    struct sink *sink = context;
    struct page_slice *slice = &sink->call;
    describe(sink, piece->fold, &(uint16_t){0});
    slice->from_ns = piece->from_ns;
    slice->to_ns = piece->to_ns;
    slice->label = sink->call_label = names_label(sink->names, "openmp", NAME_SHORT_CALLS);
    slice->count = (int64_t)piece->calls;
    slice->flags |= SLICE_GATHERED;
    walk_emit(sink->walk, TRACK_CALLS, 0, slice);
}

/* One that lies around others of its kind comes after them, and takes a row further down. */
static void add_construct(struct sink *sink, const struct node *node)
{
    struct page_slice *slice = &sink->call;
    describe(sink, node, &(uint16_t){0});
    slice->from_ns = node->enter_ns;
    slice->to_ns = node->exit_ns;
    slice->label = names_construct(sink->names, node->call, node->subject);
    slice->count = 1;
    uint64_t row = node->call == CALL_OMP_TASK;
    while (row < MAX_ROWS && sink->construct_ends_ns[row] > MAX(slice->from_ns, 0))
        row += 2;
    if (row < MAX_ROWS)
        sink->construct_ends_ns[row] = slice->to_ns;
    walk_emit(sink->walk, TRACK_CONSTRUCTS, row, slice);
}

static struct page_slice describe_annotation(struct sink *sink, const char *kind,
                                             const struct event *event)
{
    return (struct page_slice){
        .label =
            names_label(sink->names, kind, rank_event_name(sink->walk->rank, event->signature)),
        .count = 1,
        .bits = event_value(event, 0),
        .flags = SLICE_EVENT,
        .event = (int64_t)event_index(event->id)};
}

/* A pick-up is drawn where it ends. The wait before it is a wait like any other. */
static void add_mark(struct sink *sink, const struct node *node)
{
    const struct event_text text = event_text(&node->event);
    const bool is_mark = node->kind == EVENT_MARK;
    struct page_slice slice = describe_annotation(sink, is_mark ? "mark" : "flow", &node->event);
    slice.from_ns = slice.to_ns = sink->mark_ns = MAX(node->exit_ns, sink->mark_ns);
    slice.text = text.text;
    if (is_mark)
        slice.bits = 0;
    else
        slice.flags |=
            SLICE_NUMBERED | (node->kind == EVENT_HAND_OFF ? SLICE_SENDS : SLICE_RECEIVES);
    walk_emit(sink->walk, TRACK_MARKS, 0, &slice);
}

static void add_value(struct sink *sink, const struct node *node)
{
    const struct page_slice value = describe_annotation(sink, "value", &node->event);
    uint64_t row = 0;
    while (row < MAX_ROWS && sink->values[row].label && sink->values[row].label != value.label)
        row++;
    if (row == MAX_ROWS)
        sink->walk->source->rowless++;
    else
        walk_change_value(sink->walk, TRACK_VALUES, row, &sink->values[row], node->enter_ns, value);
}

static void add_slice(void *context, struct slice_cursor *cursor)
{
    struct sink *sink = context;
    const struct node *node = &cursor->node;
    const unsigned kind = node->kind;
    if (UNLIKELY(node->marks & MARK_UNFINISHED) && sink->walk->rank->limited)
        sink->call_label = 0;
    else if (kind_is_call(kind) || kind == EVENT_OVERHEAD || kind == EVENT_LIFE)
        add_call(sink, cursor);
    else if (kind == EVENT_MARK || kind == EVENT_HAND_OFF || kind == EVENT_PICK_UP)
        add_mark(sink, node);
    else if (kind == EVENT_CONSTRUCT)
        add_construct(sink, node);
    else if (kind == EVENT_VALUE)
        add_value(sink, node);
    else if (kind == EVENT_SKIP)
        walk_add_skip(sink->walk, cursor->slice.from_ns, cursor->slice.to_ns);
}

static enum block_use choose(void *context, const struct analysed_block *block, int64_t from_ns)
{
    struct sink *sink = context;
    const struct track_walk *walk = sink->walk;
    const struct track_visitor *visitor = walk->visitor;
    sink->waits_until_ns = MAX(sink->waits_until_ns, block->waits_until_ns);
    if (!visitor->go_on(visitor->context))
        return BLOCK_STOP;
    const bool is_wanted =
        block->to_ns >= walk->source->from_ns && from_ns < walk->source->to_ns &&
        (!visitor->wants_nodes ||
         visitor->wants_nodes(visitor->context, &walk->life, from_ns, block->to_ns));
    return is_wanted || block->has_marks ? BLOCK_READ : BLOCK_SKIP;
}

void walk_slices(struct track_walk *walk)
{
    struct reading *reading = &walk->source->reading;
    struct thread_life *life = &walk->life;
    struct sink sink = {walk, &walk->source->names, .mark_ns = INT64_MIN,
                        .waits_until_ns = life->to_ns, .leg.count = 1};
    slices_walk(&reading->trace, analysed_location_of(&reading->trace, life->rank, life->thread),
                &reading->worker,
                &(struct slice_sink){&sink, choose, add_slice, add_short_calls, add_wait, add_leg});
    for (uint64_t row = 0; row < MAX_ROWS; row++)
        walk_change_value(walk, TRACK_VALUES, row, &sink.values[row], life->to_ns,
                          (struct page_slice){0});
    life->to_ns = sink.waits_until_ns;
}
