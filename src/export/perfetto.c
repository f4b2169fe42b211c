/* Perfetto's protobuf: a track for each host, rank and thread, with slices and flows. */

#include <inttypes.h>

#include "analysis/objects.h"
#include "export/perfetto_samples.h"
#include "export/slices.h"
#include "util/hash.h"

#define TRACKS_PER_THREAD 2

struct host {
    uint64_t hash, track;
};

struct object_name {
    uint64_t identity;
    const char *name;
};

struct perfetto {
    struct export *export;
    struct packets packets;
    struct links links;
    struct table hosts;

    const struct rank *rank;
    struct frames frames;
    struct table object_names;
    uint64_t track; /* Of the thread. */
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
        known->name = pool_format(&perfetto->frames.pool, "c%016" PRIx64, identity);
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

static void enter(void *context, const struct slice *slice, int64_t ns)
{
    struct perfetto *perfetto = context;
    struct packets *packets = &perfetto->packets;
    const char *category = slice->kind == SLICE_REGION ? "region" : "mpiprof";
    packet_open(packets, perfetto->track, PACKET_BEGIN, ns);
    packet_name(packets, slice->kind == SLICE_CALL ? "mpi" : category, slice->name);
    if (slice->calls != 1)
        packet_integer(packets, "calls", (int64_t)slice->calls);
    if (slice->kind == SLICE_CALL) {
        packet_site(packets, slice->signature.site);
        describe_signature(perfetto, &slice->signature);
        if (slice->is_unfinished)
            packet_integer(packets, "unfinished", 1);
        else
            describe_event(perfetto, slice->event);
        if (slice->signature.flags & FLAG_FAILED)
            packet_integer(packets, "failed", 1);
    }
    packet_close(packets);
}

static void leave(void *context, const struct slice *slice, int64_t ns)
{
    struct perfetto *perfetto = context;
    (void)slice;
    packets_end_slice(&perfetto->packets, perfetto->track, ns);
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
        packet_integer(packets, "ambiguous", 1);
    if (link->role & LINK_UNFINISHED)
        packet_integer(packets, "unfinished", 1);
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

static void write_rank(void *context, struct rank *rank)
{
    struct perfetto *perfetto = context;
    struct packets *packets = &perfetto->packets;
    const struct thread_visitor visitor = {{enter, leave, perfetto}, .act = act};
    perfetto->rank = rank;
    frames_init(&perfetto->frames, perfetto->export, rank);
    packets_start_rank(packets, rank);
    uint64_t rank_track = packets_add_track(packets, host_track(perfetto, rank), rank->number,
                                            TRACK_SLICES, "rank %" PRIu32, rank->number);
    TABLE_EACH (const struct thread_facts, thread, &rank->threads) {
        uint32_t order = (uint32_t)thread->thread * TRACKS_PER_THREAD;
        if (thread_has_slices(thread)) {
            perfetto->track = packets_add_track(packets, rank_track, order, TRACK_SLICES,
                                                "thread %" PRIu64, thread->thread);
            slices_walk(perfetto->export, &perfetto->links, rank, thread, &visitor);
        }
        perfetto_write_samples(packets, &perfetto->frames, thread, rank_track, order + 1);
    }
    frames_free(&perfetto->frames);
    table_free(&perfetto->object_names);
}

static void write_perfetto(struct export *export)
{
    struct perfetto perfetto = {export, .hosts = TABLE_OF(struct host, 1),
                                .object_names = TABLE_OF(struct object_name, 1)};
    packets_open(&perfetto.packets, export);
    links_open(&perfetto.links, export, (struct link_rules){.keeps_unfinished = true});
    export_each_rank(export, write_rank, &perfetto);
    links_close(&perfetto.links);
    packets_close(&perfetto.packets);
    table_free(&perfetto.hosts);
}

const struct format perfetto_format = {
    "perfetto",
    "A timeline with messages and sampled functions, for ui.perfetto.dev",
    write_perfetto,
    .is_timeline = true,
};
