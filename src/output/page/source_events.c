/* walk_nodes: the slices of a location's events, of its waits, and of the critical path on it. */

#include "analysis/analysed/cursor.h"
#include "analysis/model/stand_ins.h"
#include "analysis/waits/waits.h"
#include "output/page/source.h"

#define AFTER_ALL_EVENTS (INT64_C(1) << EVENT_INDEX_BITS) /* Keeps a track in order of events. */

struct reading {
    struct thread_walk *walk;
    struct names *names;
    bool is_relay;
    struct array waits; /* struct node_wait: those that have begun, from `next_wait` on. */
    size_t next_wait;
    int64_t path_label, path_ns; /* The second is when it came here. */
    int64_t waits_until_ns;      /* The waits are emitted up to here. */
    struct slice values[MAX_ROWS];

    /* The latest call, whose parts may follow. */
    enum track_kind track;
    bool emitted, works; /* The second: it is a fold whose gaps are work. */
    int64_t ends_ns[TRACK_KINDS];
    uint64_t last_call; /* A stack follows the call that it belongs to. */
};

static const char *name_of_gap(const struct node_wait *wait)
{
    if (wait->kind == WAIT_HAND_OFF)
        return "[before a pick-up]";
    return wait->kind == WAIT_FINALIZE ? "MPI_Finalize" : "[between polls]";
}

/* Emits the waiting up to `until_ns`, as lying in the call `label`, or with zero, between calls. */
static void emit_waits(struct reading *reading, int64_t label, int64_t until_ns)
{
    struct thread_walk *walk = reading->walk;
    for (; reading->next_wait < reading->waits.count; reading->next_wait++) {
        const struct node_wait *wait =
            (const struct node_wait *)reading->waits.items + reading->next_wait;
        if (wait->from_ns >= until_ns)
            break;
        struct slice slice = {
            .from_ns = MAX(wait->from_ns, reading->waits_until_ns),
            .to_ns = MIN(wait->to_ns, until_ns),
            .label = label,
            .event = wait->event == WAIT_IN_FINALIZE ? AFTER_ALL_EVENTS
                                                     : (int64_t)event_index(wait->event),
            .peer = wait->cause_rank,
            .peer_thread = wait->cause_thread,
            .wait_kind = (int64_t)wait->kind,
        };
        if (reading->is_relay)
            slice.label = names_label(reading->names, "idle", "[idle relay]");
        else if (!label)
            slice.label = names_label(reading->names, "gap", name_of_gap(wait));
        slice.count = slice.to_ns == wait->to_ns;
        slice.rest_ns = wait->to_ns - wait->from_ns - (slice.to_ns - slice.from_ns);
        if (slice.from_ns < slice.to_ns)
            walk_emit(walk, reading->is_relay ? TRACK_IDLE : TRACK_WAITS, 0, &slice);
        walk->life.to_ns = MAX(walk->life.to_ns, slice.to_ns);
        if (!slice.count)
            break;
    }
    if (reading->next_wait == reading->waits.count)
        reading->next_wait = reading->waits.count = 0;
    reading->waits_until_ns = MAX(reading->waits_until_ns, until_ns);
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

static int64_t stack_of(struct reading *reading, const struct event *event)
{
    uint64_t frames[SAMPLE_MAX_FRAMES] = {0};
    const size_t depth = MIN(event->value_count, COUNT_OF(frames));
    for (size_t i = 0; i < depth; i++)
        frames[i] =
            i ? event->values[i] : code_address_of_call(event->values[0], reading->last_call);
    return stack_tree_find(&reading->walk->source->stacks, frames, depth);
}

static struct slice describe(struct reading *reading, const struct event *event)
{
    const struct signature *signature = event->signature;
    struct slice slice = {.flags = flags_of(signature),
                          .event = (int64_t)event_index(event->id),
                          .peer = PEER_NONE,
                          .tag = TAG_NONE};
    if (signature->kind == EVENT_STACK) {
        slice.stack = stack_of(reading, event);
    } else if (signature->kind == EVENT_OVERHEAD) {
        slice.label = names_label(reading->names, "overhead", NAME_PROFILER);
    } else {
        slice.label = names_call(reading->names, signature->call);
        reading->last_call = signature->call;
        slice.count = (int64_t)calls_in_event(event);
        slice.site =
            names_site(reading->names, code_address_of_call(signature->site, signature->call));
        slice.peer = signature->peer;
        slice.tag = signature->tag;
        slice.bytes = (int64_t)signature->bytes;
        if (signature->object && !kind_refers_to_request(signature->kind))
            slice.communicator = names_communicator(reading->names, signature->object);
    }
    return slice;
}

/* A call that has others inside it on its own track, as MPI_Finalize can, starts after those. */
static void emit_call(struct reading *reading, enum track_kind track, struct slice *slice)
{
    slice->from_ns = MAX(slice->from_ns, reading->ends_ns[track]);
    slice->to_ns = MAX(slice->to_ns, slice->from_ns);
    reading->ends_ns[track] = slice->to_ns;
    reading->track = track;
    reading->emitted = walk_emit(reading->walk, track, 0, slice);
    if (track == TRACK_CALLS) {
        emit_waits(reading, 0, slice->from_ns);
        emit_waits(reading, slice->label, slice->to_ns);
    }
}

/* As in the analysis, the time inside the polls is put first, and the work between them after. */
static void add_working_polls(struct reading *reading, const struct event *event,
                              struct slice *slice)
{
    const struct thread_walk *walk = reading->walk;
    slice->flags = SLICE_EVENT | SLICE_GATHERED;
    slice->from_ns = MAX(walk_ns(walk, event->enter_ticks), reading->ends_ns[TRACK_CALLS]);
    slice->to_ns = MIN(slice->from_ns + (int64_t)rank_ns(walk->rank, event->values[FOLD_TICKS]),
                       walk_ns(walk, event->exit_ticks));
    emit_call(reading, TRACK_CALLS, slice);
}

static void add_call(struct reading *reading, const struct node *node)
{
    const struct event *event = &node->event;
    const struct signature *signature = event->signature;
    struct slice slice = describe(reading, event);
    if (!(signature->flags & FLAG_PART))
        reading->works = node->marks & MARK_WORKS;
    if (reading->works && signature->kind == EVENT_POLL && event->value_count >= FOLD_VALUES) {
        add_working_polls(reading, event, &slice);
        return;
    }
    if (signature->flags & FLAG_PART) {
        slice.from_ns = slice.to_ns = reading->ends_ns[reading->track];
        if (reading->emitted)
            walk_emit(reading->walk, reading->track, 0, &slice);
        return;
    }
    slice.from_ns = node->enter_ns;
    slice.to_ns = node->exit_ns;
    emit_call(reading,
              signature->flags & FLAG_NESTED || node->paradigm != PARADIGM_MPI ? TRACK_NESTED
                                                                               : TRACK_CALLS,
              &slice);
}

static int64_t label_of(struct reading *reading, const char *kind, const struct event *event)
{
    return names_label(reading->names, kind,
                       rank_event_name(reading->walk->rank, event->signature));
}

/* A pick-up is drawn where it ends. The wait before it is a wait like any other. */
static void add_mark(struct reading *reading, const struct event *event)
{
    const unsigned kind = event->signature->kind;
    const struct event_text text = event_text(event);
    const int64_t ns =
        MAX(walk_ns(reading->walk, event->exit_ticks), reading->ends_ns[TRACK_MARKS]);
    struct slice slice = {ns,
                          ns,
                          label_of(reading, kind == EVENT_MARK ? "mark" : "flow", event),
                          1,
                          .flags = SLICE_EVENT,
                          .event = (int64_t)event_index(event->id),
                          .text = text.text};
    if (kind != EVENT_MARK) {
        slice.flags |= SLICE_NUMBERED | (kind == EVENT_HAND_OFF ? SLICE_SENDS : SLICE_RECEIVES);
        slice.bits = event_value(event, 0);
    }
    reading->ends_ns[TRACK_MARKS] = ns;
    walk_emit(reading->walk, TRACK_MARKS, 0, &slice);
}

static void add_value(struct reading *reading, const struct event *event)
{
    const struct slice value = {.label = label_of(reading, "value", event),
                                .count = 1,
                                .bits = event_value(event, 0),
                                .flags = SLICE_EVENT,
                                .event = (int64_t)event_index(event->id)};
    uint64_t row = 0;
    while (row < MAX_ROWS && reading->values[row].label &&
           reading->values[row].label != value.label)
        row++;
    if (row == MAX_ROWS)
        reading->walk->source->rowless++;
    else
        walk_change_value(reading->walk, TRACK_VALUES, row, &reading->values[row],
                          walk_ns(reading->walk, event->enter_ticks), &value);
}

/* The call in which the thread of a killed or running rank was last seen. */
static void add_unfinished_call(struct reading *reading, const struct node *end)
{
    struct slice slice = {
        end->enter_ns,
        end->exit_ns,
        names_call(reading->names, end->call),
        1,
        .flags = SLICE_UNFINISHED,
        .event = AFTER_ALL_EVENTS,
        .site = names_site(reading->names, code_address_of_call(end->subject, end->call)),
        .peer = end->peer,
        .tag = end->event.signature->tag};
    emit_call(reading, TRACK_CALLS, &slice);
}

static void follow_edge(struct reading *reading, const struct node_edge *edge)
{
    if (edge->kind == EDGE_WAIT_ENDS) {
        const struct node_wait wait = wait_ending_with(edge);
        ARRAY_ADD(&reading->waits, struct node_wait, wait);
    } else if (edge->kind == EDGE_PATH_JOINS) {
        reading->path_ns = edge->ns;
    } else if (edge->kind == EDGE_PATH_LEAVES) {
        reading->path_label = reading->path_label
                                  ? reading->path_label
                                  : names_label(reading->names, "path", "Critical path");
        walk_emit(reading->walk, TRACK_PATH, 0,
                  &(struct slice){reading->path_ns, edge->ns, reading->path_label, 1});
    }
}

static void add_node(struct reading *reading, const struct node *node)
{
    const unsigned kind = node->kind;
    NODE_EACH_EDGE (edge, node)
        follow_edge(reading, edge);
    if (node->marks & MARK_UNFINISHED && !reading->walk->rank->limited)
        add_unfinished_call(reading, node);
    if (node->marks & (MARK_END | MARK_UNTIMED))
        return;
    if (kind == EVENT_MARK || kind == EVENT_HAND_OFF || kind == EVENT_PICK_UP)
        add_mark(reading, &node->event);
    else if (kind == EVENT_VALUE)
        add_value(reading, &node->event);
    else if (kind_is_call(kind) || kind == EVENT_STACK || kind == EVENT_OVERHEAD ||
             kind == EVENT_LIFE)
        add_call(reading, node);
}

/* The part of a wait that lies between two blocks is emitted with the later one. */
static bool is_wanted(const struct reading *reading, const struct analysed_block *block)
{
    const struct thread_walk *walk = reading->walk;
    const struct slice_visitor *visitor = walk->visitor;
    const int64_t from_ns =
        reading->waits.count ? MIN(block->from_ns, reading->waits_until_ns) : block->from_ns;
    if (block->has_marks)
        return true;
    return block->to_ns >= walk->source->from_ns && from_ns < walk->source->to_ns &&
           (!visitor->wants_nodes ||
            visitor->wants_nodes(visitor->context, &walk->life, from_ns, block->to_ns));
}

static void add_block(struct reading *reading, struct node_cursor *cursor)
{
    reading->path_ns = cursor->block->path_ns;
    for (struct node node; cursor_next(cursor, &node);) {
        add_node(reading, &node);
        if (cursor_is_at_block(cursor))
            return;
    }
}

/* The thread's life takes in its wait in MPI_Finalize, and a call's parts may follow in the next.
 */
static void skip_block(struct reading *reading, struct node_cursor *cursor)
{
    reading->walk->life.to_ns = MAX(reading->walk->life.to_ns, cursor->block->waits_until_ns);
    reading->emitted = false;
    reading->waits_until_ns = MAX(reading->waits_until_ns, cursor->block->to_ns);
    cursor->block++;
}

void walk_nodes(struct thread_walk *walk)
{
    const struct slice_visitor *visitor = walk->visitor;
    struct analysed *trace = &walk->source->trace;
    struct reading reading = {walk, &walk->source->names,
                              rank_is_relay(walk->rank, walk->life.thread),
                              ARRAY_OF(struct node_wait)};
    for (size_t kind = 0; kind < TRACK_KINDS; kind++)
        reading.ends_ns[kind] = INT64_MIN;
    struct node_cursor cursor =
        cursor_of(trace, analysed_location_of(trace, walk->life.rank, walk->life.thread));
    while (cursor.block != cursor.end && visitor->go_on(visitor->context))
        if (is_wanted(&reading, cursor.block))
            add_block(&reading, &cursor);
        else
            skip_block(&reading, &cursor);
    for (uint64_t row = 0; row < MAX_ROWS; row++)
        walk_change_value(walk, TRACK_VALUES, row, &reading.values[row], walk->life.to_ns, NULL);
    emit_waits(&reading, 0, INT64_MAX);
    array_free(&reading.waits);
}
