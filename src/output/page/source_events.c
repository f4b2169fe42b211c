/* walk_events_and_waits: the slices that come from a thread's events, and from its waits. */

#include "analysis/model/stand_ins.h"
#include "analysis/profile/working_polls.h"
#include "output/page/source.h"

#define AFTER_ALL_EVENTS (INT64_C(1) << EVENT_INDEX_BITS) /* Keeps a track in order of events. */

struct reading {
    struct thread_walk *walk;
    struct names *names;
    int64_t waits_until_ns; /* The waits are emitted up to here. */
    struct slice values[MAX_ROWS];

    /* The latest call, whose parts may follow. */
    enum track_kind track;
    bool emitted, works; /* The second: it is a fold whose gaps are work. */
    int64_t ends_ns[TRACK_KINDS];
    uint64_t last_call; /* A stack follows the call that it belongs to. */
};

static const char *name_of_gap(const struct wait_span *wait)
{
    if (wait->kind == WAIT_HAND_OFF)
        return "[before a pick-up]";
    return wait->kind == WAIT_FINALIZE ? "MPI_Finalize" : "[between polls]";
}

/* Emits the waiting up to `until_ns`, as lying in the call `label`, or with zero, between calls. */
static void emit_waits(struct reading *reading, int64_t label, int64_t until_ns)
{
    struct thread_walk *walk = reading->walk;
    for (const struct wait_span *wait;
         (wait = feed_peek(walk->waits, walk_location(walk))) && (int64_t)wait->from_ns < until_ns;
         feed_advance(walk->waits)) {
        struct slice slice = {
            .from_ns = MAX((int64_t)wait->from_ns, reading->waits_until_ns),
            .to_ns = MIN((int64_t)wait->to_ns, until_ns),
            .label = label,
            .event = wait->event == WAIT_IN_FINALIZE ? AFTER_ALL_EVENTS
                                                     : (int64_t)event_index(wait->event),
            .peer = location_rank(wait->cause),
            .peer_thread = (uint32_t)wait->cause,
            .wait_kind = (int64_t)wait->kind,
        };
        if (wait->is_idle)
            slice.label = names_label(reading->names, "idle", "[idle relay]");
        else if (!label)
            slice.label = names_label(reading->names, "gap", name_of_gap(wait));
        slice.count = slice.to_ns == (int64_t)wait->to_ns;
        slice.rest_ns = (int64_t)(wait->to_ns - wait->from_ns) - (slice.to_ns - slice.from_ns);
        if (slice.from_ns < slice.to_ns)
            walk_emit(walk, wait->is_idle ? TRACK_IDLE : TRACK_WAITS, 0, &slice);
        walk->life.to_ns = MAX(walk->life.to_ns, slice.to_ns);
        if (!slice.count)
            break;
    }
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

static void add_call(struct reading *reading, const struct event *event)
{
    const struct signature *signature = event->signature;
    struct slice slice = describe(reading, event);
    if (!(signature->flags & FLAG_PART))
        reading->works =
            signature->kind == EVENT_POLL && !fold_waits(reading->walk->rank, signature);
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
    slice.from_ns = walk_ns(reading->walk, event->enter_ticks);
    slice.to_ns = walk_ns(reading->walk, event->exit_ticks);
    emit_call(reading, signature->flags & FLAG_NESTED ? TRACK_NESTED : TRACK_CALLS, &slice);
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

static void add_event(void *context, const struct event *event)
{
    const unsigned kind = event->signature->kind;
    if (kind == EVENT_MARK || kind == EVENT_HAND_OFF || kind == EVENT_PICK_UP)
        add_mark(context, event);
    else if (kind == EVENT_VALUE)
        add_value(context, event);
    else if (kind_is_call(kind) || kind == EVENT_STACK || kind == EVENT_OVERHEAD ||
             kind == EVENT_LIFE)
        add_call(context, event);
}

/* The call in which the thread of a killed or running rank was last seen. */
static void add_stuck_call(struct reading *reading)
{
    const struct thread_walk *walk = reading->walk;
    const struct current_record *call = table_find(&walk->rank->currents, &walk->life.thread);
    if (!call || call->returned || !walk->facts->stuck_ticks || walk->rank->limited)
        return;
    struct slice slice = {
        walk_ns(walk, call->enter_ticks),
        walk_ns(walk, walk->rank->end_ticks),
        names_call(reading->names, call->call),
        1,
        .flags = SLICE_UNFINISHED,
        .event = AFTER_ALL_EVENTS,
        .site = names_site(reading->names, code_address_of_call(call->site, call->call)),
        .peer = call->peer,
        .tag = call->tag};
    emit_call(reading, TRACK_CALLS, &slice);
}

static bool go_on(void *context)
{
    const struct slice_visitor *visitor = ((struct reading *)context)->walk->visitor;
    return visitor->go_on(visitor->context);
}

void walk_events_and_waits(struct thread_walk *walk)
{
    struct reading reading = {walk, &walk->source->names};
    for (size_t kind = 0; kind < TRACK_KINDS; kind++)
        reading.ends_ns[kind] = INT64_MIN;
    thread_walk_events(walk->source->worker->run, walk->rank, walk->facts,
                       &(struct walker){add_event, go_on, &reading});
    add_stuck_call(&reading);
    for (uint64_t row = 0; row < MAX_ROWS; row++)
        walk_change_value(walk, TRACK_VALUES, row, &reading.values[row], walk->life.to_ns, NULL);
    emit_waits(&reading, 0, INT64_MAX);
}
