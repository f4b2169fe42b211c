/* walk_calls_and_regions: the slices that come from a thread's events, and from its waits. */

#include "analysis/waits.h"
#include "page/source.h"
#include "util/common.h"

#define MOST_OPEN_REGIONS 16384
#define AFTER_ALL_EVENTS                                                                           \
    (INT64_C(1) << EVENT_INDEX_BITS) /* Keeps a track in the order of events. */

struct open_region {
    uint64_t identity, row;
    struct slice slice;
};

struct reading {
    struct thread_walk *walk;
    struct names *names;
    struct array regions; /* struct open_region, in the order they began. */
    bool row_taken[MOST_ROWS];
    int64_t waits_until_ns; /* The waits are emitted up to here. */

    /* The latest call, whose parts may follow. */
    enum track_kind track;
    bool emitted;
    int64_t ends_ns[TRACK_KINDS];
};

/* Emits the waiting up to `until_ns`, as lying in the call `label`, or with zero, between calls. */
static void emit_waits(struct reading *reading, int64_t label, int64_t until_ns)
{
    struct thread_walk *walk = reading->walk;
    const uint64_t strand = strand_id(walk->life.rank, walk->life.thread);
    for (const struct wait *wait;
         (wait = feed_peek(walk->waits, strand)) && (int64_t)wait->from_ns < until_ns;
         feed_advance(walk->waits)) {
        struct slice slice = {
            .from_ns = GREATER((int64_t)wait->from_ns, reading->waits_until_ns),
            .to_ns = LESSER((int64_t)wait->to_ns, until_ns),
            .label = label,
            .event = wait->event == WAIT_IN_FINALIZE ? AFTER_ALL_EVENTS
                                                     : (int64_t)event_index(wait->event),
            .peer = strand_rank(wait->cause),
            .peer_thread = (uint32_t)wait->cause,
            .wait_kind = (int64_t)wait->kind,
        };
        if (!label)
            slice.label =
                names_label(reading->names, "gap",
                            wait->kind == WAIT_FINALIZE ? "MPI_Finalize" : "[between polls]");
        slice.count = slice.to_ns == (int64_t)wait->to_ns;
        slice.rest_ns = (int64_t)(wait->to_ns - wait->from_ns) - (slice.to_ns - slice.from_ns);
        if (slice.from_ns < slice.to_ns)
            walk_emit(walk, TRACK_WAITS, 0, &slice);
        walk->life.to_ns = GREATER(walk->life.to_ns, slice.to_ns);
        if (!slice.count)
            break;
    }
    reading->waits_until_ns = GREATER(reading->waits_until_ns, until_ns);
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

static struct slice describe(struct reading *reading, const struct event *event)
{
    const struct signature *signature = event->signature;
    struct slice slice = {.flags = flags_of(signature),
                          .event = (int64_t)event_index(event->id),
                          .peer = PEER_NONE,
                          .tag = TAG_NONE};
    if (signature->kind == EVENT_STACK) {
        slice.stack =
            stack_tree_find(&reading->walk->source->stacks, event->values, event->value_count);
    } else if (signature->kind == EVENT_OVERHEAD) {
        slice.label = names_label(reading->names, "overhead", "[mpiprof]");
    } else {
        slice.label = names_call(reading->names, signature->call);
        slice.count = (int64_t)calls_in_event(event);
        slice.site = names_site(reading->names, signature->site);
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
    slice->from_ns = GREATER(slice->from_ns, reading->ends_ns[track]);
    slice->to_ns = GREATER(slice->to_ns, slice->from_ns);
    reading->ends_ns[track] = slice->to_ns;
    reading->track = track;
    reading->emitted = walk_emit(reading->walk, track, 0, slice);
    if (track == TRACK_CALLS) {
        emit_waits(reading, 0, slice->from_ns);
        emit_waits(reading, slice->label, slice->to_ns);
    }
}

static void add_call(struct reading *reading, const struct event *event)
{
    const struct signature *signature = event->signature;
    struct slice slice = describe(reading, event);
    if (signature->flags & FLAG_PART) {
        slice.from_ns = slice.to_ns = reading->ends_ns[reading->track];
        if (reading->emitted)
            walk_emit(reading->walk, reading->track, 0, &slice);
        return;
    }
    /* The time between readings of the clock is the application's. */
    const bool reads_clock = signature->kind == EVENT_POLL && !(signature->flags & FLAG_POLLING);
    slice.from_ns = walk_ns(reading->walk, event->enter_ticks);
    slice.to_ns = reads_clock ? slice.from_ns : walk_ns(reading->walk, event->exit_ticks);
    emit_call(reading, signature->flags & FLAG_NESTED ? TRACK_NESTED : TRACK_CALLS, &slice);
}

/* A region takes the highest row that is free, so pairs that cross need no special case. */
static void begin_region(struct reading *reading, const struct event *event)
{
    struct open_region region = {event->signature->object};
    bool repeated = false;
    for (size_t i = reading->regions.count; i-- && !repeated;)
        repeated =
            ((struct open_region *)array_at(&reading->regions, i))->identity == region.identity;
    while (region.row < MOST_ROWS && reading->row_taken[region.row])
        region.row++;
    region.slice = (struct slice){
        .from_ns = walk_ns(reading->walk, event->enter_ticks),
        .label = (repeated ? names_repeated_region : names_region)(reading->names, region.identity),
        .count = 1,
        .flags = SLICE_EVENT,
        .event = (int64_t)event_index(event->id),
    };
    if (reading->regions.count == MOST_OPEN_REGIONS || !array_push(&reading->regions, &region))
        reading->walk->source->rowless++;
    else if (region.row < MOST_ROWS)
        reading->row_taken[region.row] = true;
}

static void emit_region(struct reading *reading, struct open_region *region, int64_t end_ns)
{
    region->slice.to_ns = GREATER(end_ns, region->slice.from_ns);
    walk_emit(reading->walk, TRACK_REGIONS, region->row, &region->slice);
    if (region->row < MOST_ROWS)
        reading->row_taken[region->row] = false;
}

static void end_region(struct reading *reading, const struct event *event)
{
    struct open_region *open = reading->regions.items;
    for (size_t i = reading->regions.count; i--;) {
        if (open[i].identity != event->signature->object)
            continue;
        emit_region(reading, &open[i], walk_ns(reading->walk, event->enter_ticks));
        for (reading->regions.count--; i < reading->regions.count; i++)
            open[i] = open[i + 1];
        return;
    }
}

static void add_event(void *context, const struct event *event)
{
    const unsigned kind = event->signature->kind;
    if (kind == EVENT_BEGIN)
        begin_region(context, event);
    else if (kind == EVENT_END)
        end_region(context, event);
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
    emit_call(reading, TRACK_CALLS,
              &(struct slice){walk_ns(walk, call->enter_ticks),
                              walk_ns(walk, walk->rank->end_ticks),
                              names_call(reading->names, call->call), 1, SLICE_UNFINISHED,
                              AFTER_ALL_EVENTS, .site = names_site(reading->names, call->site),
                              .peer = call->peer, .tag = call->tag});
}

static bool go_on(void *context)
{
    const struct slice_visitor *visitor = ((struct reading *)context)->walk->visitor;
    return visitor->go_on(visitor->context);
}

void walk_calls_and_regions(struct thread_walk *walk)
{
    struct reading reading = {walk, &walk->source->names, ARRAY_OF(struct open_region)};
    for (size_t kind = 0; kind < TRACK_KINDS; kind++)
        reading.ends_ns[kind] = INT64_MIN;
    thread_walk_events(walk->source->worker->run, walk->rank, walk->facts,
                       &(struct walker){add_event, go_on, &reading});
    add_stuck_call(&reading);
    ARRAY_EACH (struct open_region, region, &reading.regions) {
        region->slice.flags |= SLICE_UNFINISHED;
        emit_region(&reading, region, walk->life.to_ns);
    }
    emit_waits(&reading, 0, INT64_MAX);
    array_free(&reading.regions);
}
