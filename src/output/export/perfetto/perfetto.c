/* Perfetto's protobuf: a track for each host, rank and thread, with slices and flows. */

#include "output/export/perfetto/perfetto.h"

#include "analysis/profile/objects.h"
#include "util/hash.h"

struct host {
    uint64_t hash, track;
};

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
        known->name = pool_format(&perfetto->frames.pool, COMMUNICATOR_ID_FORMAT, identity);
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

static void put_attribute(void *packets, enum attribute attribute, uint64_t value)
{
    if (attribute == ATTRIBUTE_ID || attribute == ATTRIBUTE_ITERATION)
        packet_unsigned(packets, attribute_kinds[attribute].name, value);
    else
        packet_integer(packets, attribute_kinds[attribute].name, (int64_t)value);
}

void perfetto_describe(struct packets *packets, const struct export_slice *slice)
{
    packet_name(packets, slice_category(slice), slice->name);
    slice_each_attribute(slice, put_attribute, packets);
    if (slice->text)
        packet_text(packets, "text", slice->text);
}

void perfetto_enter(void *context, const struct export_slice *slice, int64_t ns)
{
    struct perfetto *perfetto = context;
    struct packets *packets = &perfetto->packets;
    packet_open(packets, perfetto->track, PACKET_BEGIN, ns);
    perfetto_describe(packets, slice);
    if (slice->kind == SLICE_CALL) {
        packet_site(packets, code_address_of_call(slice->signature.site, slice->signature.call));
        describe_signature(perfetto, &slice->signature);
        if (!slice->is_unfinished)
            describe_event(perfetto, slice->key);
    }
    packet_close(packets);
}

void perfetto_leave(void *context, const struct export_slice *slice, int64_t ns)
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
        put_attribute(packets, ATTRIBUTE_AMBIGUOUS, 1);
    if (link->role & LINK_UNFINISHED)
        put_attribute(packets, ATTRIBUTE_UNFINISHED, 1);
    packet_close(packets);
}

static bool has_role(const struct action *action, uint64_t role)
{
    return (action->link.role & role) == role;
}

static void act(void *context, const struct actions *actions)
{
    for (const struct action *action = actions->first; action < actions->end; action++)
        if (has_role(action, LINK_SEND | LINK_POSTS))
            write_message_end(context, &action->link);
    for (const struct action *action = actions->first; action < actions->end; action++)
        if (has_role(action, LINK_RECEIVE | LINK_COMPLETES) ||
            has_role(action, LINK_RECEIVE | LINK_UNFINISHED))
            write_message_end(context, &action->link);
}

static uint64_t host_track(struct perfetto *perfetto, const struct rank *rank)
{
    struct host *host = table_get(&perfetto->hosts, &(uint64_t){hash_text(0, rank->process.host)});
    if (host && !host->track)
        host->track = packets_add_track(&perfetto->packets, 0, rank->number, TRACK_SLICES, "%s",
                                        rank->process.host);
    return host ? host->track : 0;
}

static void write_thread(struct perfetto *perfetto, const struct thread_facts *thread)
{
    const struct rank *rank = perfetto->rank;
    perfetto->track = packets_add_track(&perfetto->packets, perfetto->rank_track,
                                        track_order(thread->thread, PLACE_CALLS), TRACK_SLICES,
                                        "thread %" PRIu64 "%s", thread->thread,
                                        rank_is_relay(rank, thread->thread) ? " (relay)" : "");
    table_put(&perfetto->threads, &(struct thread_track){rank->number, thread->thread,
                                                         perfetto->track, perfetto->rank_track});
    thread_walk(perfetto->export, &perfetto->links, rank, thread,
                &(struct thread_visitor){{perfetto_enter, perfetto_leave, perfetto},
                                         .act = act,
                                         .moment = perfetto_note_moment});
}

static void write_rank(struct perfetto *perfetto, const struct rank *rank)
{
    struct packets *packets = &perfetto->packets;
    perfetto->rank = rank;
    frames_init(&perfetto->frames, perfetto->export, rank);
    packets_start_rank(packets, rank);
    perfetto->rank_track = packets_add_track(packets, host_track(perfetto, rank), rank->number,
                                             TRACK_SLICES, "rank %" PRIu32, rank->number);
    TABLE_EACH (const struct thread_facts, thread, &rank->threads) {
        if (thread_has_slices(thread))
            write_thread(perfetto, thread);
        perfetto_write_samples(perfetto, thread);
    }
    perfetto_write_memory(perfetto);
    frames_free(&perfetto->frames);
    table_free(&perfetto->object_names);
    table_free(&perfetto->value_tracks);
}

static void write_perfetto(struct export *export)
{
    struct perfetto perfetto = {
        .export = export,
        .hosts = TABLE_OF(struct host, 1),
        .threads = TABLE_OF(struct thread_track, 2),
        .object_names = TABLE_OF(struct object_name, 1),
        .value_tracks = TABLE_OF(struct value_track, 1),
    };
    packets_open(&perfetto.packets, export);
    links_open(&perfetto.links, export, (struct link_rules){.keeps_unfinished = true});
    EXPORT_EACH_RANK (rank, export)
        write_rank(&perfetto, rank);
    links_close(&perfetto.links);
    perfetto_write_lanes(&perfetto);
    packets_close(&perfetto.packets);
    table_free(&perfetto.hosts);
    table_free(&perfetto.threads);
}

const struct format perfetto_format = {
    "perfetto",
    "A timeline with messages and sampled functions, for ui.perfetto.dev",
    write_perfetto,
    .is_timeline = true,
};
