/* Perfetto's protobuf: a track for each host, rank and thread, with slices and flows. */

#include "output/export/perfetto/perfetto.h"

#include "analysis/profile/objects.h"
#include "util/hash.h"

#define ORDER_OF_COUNTERS (MAX_THREADS * PLACES)
#define FIRST_WAIT_FLOW (UINT64_C(1) << 48) /* Above those of messages and hand-offs. */

struct object_name {
    uint64_t identity;
    const char *name;
};

/* A communicator, window or file. Without a name it has the id that `mpiprof dump` shows. */
static void describe_object(struct perfetto *perfetto, uint64_t identity)
{
    const struct communicator_record *record =
        table_find(&perfetto->rank->communicators, &identity);
    struct object_name *known = record ? table_get(&perfetto->object_names, &identity) : NULL;
    if (!known)
        return;
    if (!known->name)
        known->name = communicator_name(perfetto->rank, identity);
    if (!*known->name)
        known->name = pool_format(&perfetto->stacks.pool, COMMUNICATOR_ID_FORMAT, identity);
    const char *argument = record->flags & COMMUNICATOR_WINDOW ? "window" : "comm";
    packet_label(&perfetto->packets, record->flags & COMMUNICATOR_FILE ? "file" : argument,
                 known->name);
}

static void describe_signature(struct perfetto *perfetto, const struct signature *signature)
{
    struct packets *packets = &perfetto->packets;
    if (kind_refers_to_request(signature->kind))
        return;
    if (signature->object)
        describe_object(perfetto, signature->object);
    if (signature->peer >= 0)
        packet_integer(packets, signature->kind == EVENT_COLLECTIVE ? "root" : "peer",
                       signature->peer);
    if (signature->tag >= 0)
        packet_integer(packets, "tag", signature->tag);
    if (signature->bytes)
        packet_integer(packets, "bytes", (int64_t)signature->bytes);
}

static char *put_decimal(char *end, char letter, uint64_t number)
{
    do
        *--end = (char)('0' + number % 10);
    while (number /= 10);
    *--end = letter;
    return end;
}

/* As `mpiprof backtrace` takes it. Every call has one, so this does without snprintf. */
static void describe_event(struct perfetto *perfetto, uint64_t event)
{
    char text[64] = "";
    char *start = put_decimal(&text[sizeof text - 1], 'e', event_index(event));
    start = put_decimal(start, 't', event_thread(event));
    packet_text(&perfetto->packets, "event", put_decimal(start, 'r', perfetto->rank->number));
}

/* The category, name and arguments that any slice or moment may have. */
static void describe(struct packets *packets, const struct export_slice *slice)
{
    packet_name(packets, slice_category(slice), slice->name);
    slice_each_attribute(slice, packet_attribute, packets);
    if (slice->text)
        packet_text(packets, "text", slice->text);
}

static uint64_t thread_track(struct perfetto *perfetto, uint64_t thread)
{
    const struct rank *rank = perfetto->rank;
    return packets_track(&perfetto->packets, (struct track_key){TRACK_THREAD, rank->number, thread},
                         perfetto->rank_track, track_order(thread, PLACE_CALLS),
                         "thread %" PRIu64 "%s", thread, thread_name_suffix(rank, thread));
}

/* A flow leads from the other thread to the moment at which the wait was over. */
static void write_wait(struct perfetto *perfetto, const struct thread_cause *cause)
{
    struct packets *packets = &perfetto->packets;
    const uint64_t ends[] = {thread_track(perfetto, event_thread(cause->event)), perfetto->track};
    const uint64_t id = FIRST_WAIT_FLOW + perfetto->waits++;
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        packet_open(packets, ends[i], PACKET_INSTANT, cause->ns - !i);
        packet_name(packets, i ? "wait" : "cause", wait_kind_name(cause->kind));
        packet_flow(packets, id, i);
        packet_close(packets);
    }
}

static void enter(void *context, const struct export_slice *slice, int64_t ns)
{
    struct perfetto *perfetto = context;
    struct packets *packets = &perfetto->packets;
    packet_open(packets, perfetto->track, PACKET_BEGIN, ns);
    describe(packets, slice);
    if (slice->kind == SLICE_CALL) {
        packet_site(packets, code_address_of_call(slice->signature.site, slice->signature.call));
        describe_signature(perfetto, &slice->signature);
        if (!slice->is_unfinished)
            describe_event(perfetto, slice->key);
    }
    if (slice_waited(slice))
        packet_label(packets, "wait", wait_kind_name(slice->cause.kind));
    packet_close(packets);
    if (slice_waited(slice) && export_holds(perfetto->export, ns, slice->cause.ns))
        write_wait(perfetto, &slice->cause);
}

static void leave(void *context, const struct export_slice *slice, int64_t ns)
{
    struct perfetto *perfetto = context;
    packet_open(&perfetto->packets, perfetto->track, PACKET_END, ns);
    if (slice->text)
        packet_text(&perfetto->packets, "end_text", slice->text);
    packet_close(&perfetto->packets);
}

/* A flow joins two instants, and not the calls. Perfetto would point it at the call that began
 * later, and that is often the send. */
static void write_message_end(struct perfetto *perfetto, const struct event_link *link)
{
    struct packets *packets = &perfetto->packets;
    bool arrives = link->role & LINK_RECEIVE;
    packet_open(packets, perfetto->track, PACKET_INSTANT, link->ns);
    packet_name(packets, "message", arrives ? "receive" : "send");
    packet_flow(packets, link->message, arrives);
    describe_object(perfetto, link->communicator);
    packet_integer(packets, "peer", link->peer);
    packet_integer(packets, "tag", link->tag);
    packet_integer(packets, "bytes", (int64_t)link->bytes);
    if (arrives)
        describe_event(perfetto, link->event);
    if (link->role & LINK_AMBIGUOUS)
        packet_attribute(packets, ATTRIBUTE_AMBIGUOUS, 1);
    if (link->role & LINK_UNFINISHED)
        packet_attribute(packets, ATTRIBUTE_UNFINISHED, 1);
    packet_close(packets);
}

static void act(void *context, const struct actions *actions)
{
    for (const struct action *action = actions->first; action < actions->end; action++)
        if (action->link.role & LINK_SEND && action->link.role & LINK_POSTS)
            write_message_end(context, &action->link);
    for (const struct action *action = actions->first; action < actions->end; action++)
        if (action->link.role & LINK_RECEIVE &&
            action->link.role & (LINK_COMPLETES | LINK_UNFINISHED))
            write_message_end(context, &action->link);
}

/* The ends of flows wait until it is known which belong together. */
static void note_moment(void *context, const struct export_slice *moment, int64_t ns)
{
    struct perfetto *perfetto = context;
    if (moment->kind == SLICE_VALUE) {
        const struct track_key key = {TRACK_VALUES, perfetto->rank->number,
                                      (uintptr_t)moment->name};
        packet_counter(&perfetto->packets,
                       packets_track(&perfetto->packets, key, perfetto->rank_track,
                                     ORDER_OF_COUNTERS + 1, "%s", moment->name),
                       ns, moment->value);
    } else if (moment->kind != SLICE_HAND_OFF && moment->kind != SLICE_PICK_UP) {
        packet_open(&perfetto->packets, perfetto->track, PACKET_INSTANT, ns);
        describe(&perfetto->packets, moment);
        packet_close(&perfetto->packets);
    }
}

static void write_memory(struct perfetto *perfetto)
{
    const struct track_key key = {TRACK_MEMORY, perfetto->rank->number};
    SCOPED(array) uses = export_memory(perfetto->export, perfetto->rank);
    ARRAY_EACH (const struct memory_use, use, &uses)
        packet_counter(&perfetto->packets,
                       packets_track(&perfetto->packets, key, perfetto->rank_track,
                                     ORDER_OF_COUNTERS, "[resident memory]"),
                       use->ns, (double)use->bytes);
}

/* Perfetto shows sibling tracks of one name as one. */
static void begin_lane(void *context, const struct laid_span *span)
{
    struct perfetto *perfetto = context;
    const uint64_t rank = location_rank(span->location);
    const uint64_t thread = location_thread(span->location);
    const bool has_phases = span->group == LANES_OF_PHASES;
    perfetto->track =
        packets_track(&perfetto->packets, (struct track_key){TRACK_LANE, rank, span->event},
                      packets_find_track(&perfetto->packets, (struct track_key){TRACK_RANK, rank}),
                      track_order(thread, has_phases ? PLACE_PHASES : PLACE_PAIRS),
                      "thread %" PRIu64 " %s", thread, has_phases ? "phases" : "pairs");
}

static void write_flow(void *context, const struct user_span *flow, const char *name)
{
    struct perfetto *perfetto = context;
    struct packets *packets = &perfetto->packets;
    const int64_t from_ns = MAX(flow->from_ns, 0);
    const bool has_both = !(flow->flags & (SPAN_NO_BEGIN | SPAN_NO_END));
    const int64_t times[] = {from_ns, MAX(flow->to_ns, from_ns + has_both)};
    uint64_t ends[] = {
        packets_find_track(packets,
                           (struct track_key){TRACK_THREAD, flow->rank, event_thread(flow->event)}),
        packets_find_track(packets, (struct track_key){TRACK_THREAD, flow->end_rank,
                                                       event_thread(flow->end_event)})};
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        if (flow->flags & (i ? SPAN_NO_END : SPAN_NO_BEGIN) ||
            !export_holds(perfetto->export, times[i], times[i]))
            ends[i] = 0;
    const uint64_t id = perfetto->export->written_messages + ++perfetto->flows;
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        if (!ends[i])
            continue;
        packet_open(packets, ends[i], PACKET_INSTANT, times[i]);
        describe(packets, &(struct export_slice){i ? SLICE_PICK_UP : SLICE_HAND_OFF, flow->id, name,
                                                 .calls = 1, .span_flags = flow->flags});
        if (ends[!i])
            packet_flow(packets, id, i);
        packet_close(packets);
    }
}

static void write_rank(struct perfetto *perfetto, const struct rank *rank,
                       const struct thread_visitor *visitor)
{
    struct packets *packets = &perfetto->packets;
    const char *host = rank->process.host;
    perfetto->rank = rank;
    reading_find_forks(&perfetto->export->reading);
    perfetto->stacks = stack_tree_of(&perfetto->export->reading, SIZE_MAX, false);
    packets_forget_names(packets);
    const uint64_t host_track =
        packets_track(packets, (struct track_key){TRACK_HOST, 0, hash_text(0, host)}, 0,
                      rank->number, "%s", host);
    perfetto->rank_track = packets_track(packets, (struct track_key){TRACK_RANK, rank->number},
                                         host_track, rank->number, "rank %" PRIu32, rank->number);
    TABLE_EACH (const struct thread_facts, facts, &rank->threads) {
        if (thread_has_slices(facts)) {
            perfetto->track = thread_track(perfetto, facts->thread);
            thread_walk(perfetto->export, &perfetto->links, rank, facts, visitor);
        }
        perfetto_write_samples(perfetto, facts);
    }
    write_memory(perfetto);
    stack_tree_free(&perfetto->stacks);
    table_free(&perfetto->object_names);
}

static void write_perfetto(struct export *export)
{
    struct perfetto perfetto = {export, .object_names = TABLE_OF(struct object_name, 1)};
    const struct thread_visitor visitor = {
        {enter, leave, &perfetto}, act, .moment = note_moment, begin_lane, .flow = write_flow};
    packets_open(&perfetto.packets, export);
    links_open(&perfetto.links, export, (struct link_rules){.keeps_unfinished = true});
    EXPORT_EACH_RANK (rank, export)
        write_rank(&perfetto, rank, &visitor);
    links_close(&perfetto.links);
    packets_forget_names(&perfetto.packets);
    lanes_walk(export, &visitor);
    packets_close(&perfetto.packets);
}

const struct format perfetto_format = {
    "perfetto",
    "A timeline with messages and sampled functions, for ui.perfetto.dev",
    write_perfetto,
    .is_timeline = true,
};
