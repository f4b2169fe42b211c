#include "live/watch.h"

#include <stdlib.h>

#include "analysis/engine/exchange_threads.h"
#include "live/calls.h"
#include "trace/tail.h"
#include "util/common.h"
#include "util/file_system.h"
#include "util/memory.h"

#define NO_THREAD UINT32_MAX
#define SILENT_AFTER_NS (3 * HEARTBEAT_PERIOD_NS)
#define NAMING_NS (20 * NS_PER_S)

int watch_open(struct watch *watch, const struct run *run, struct error *error)
{
    *watch = (struct watch){
        .run = {run->folder, run->ranks, .read_only = true},
        .ranks = memory_allocate(run->ranks, sizeof *watch->ranks),
        .calls = TABLE_OF(struct call_record, 1),
        .silent_after_ns = SILENT_AFTER_NS,
    };
    if (!watch->ranks)
        return error_set(error, "out of memory");
    for (uint32_t number = 0; number < run->ranks; number++) {
        struct watched *watched = &watch->ranks[number];
        rank_init(&watched->rank, number);
        watched->threads = TABLE_OF(struct current_record, 1);
        watched->syncs = TABLE_OF(struct sync_current_record, 1);
        watched->channels = TABLE_OF(struct channel_record, CHANNEL_KEY_WORDS);
        watched->requests = ARRAY_OF(struct request_record);
        watched->recents = ARRAY_OF(struct recent_record);
    }
    return 0;
}

static void forget_heartbeat(struct watched *watched)
{
    watched->heartbeat = (struct heartbeat_record){0};
    watched->moved = false;
    table_free(&watched->threads);
    table_free(&watched->syncs);
    table_free(&watched->channels);
    array_free(&watched->requests);
    array_free(&watched->recents);
}

void watch_close(struct watch *watch)
{
    for (uint32_t number = 0; watch->ranks && number < watch->run.ranks; number++) {
        forget_heartbeat(&watch->ranks[number]);
        rank_free(&watch->ranks[number].rank);
    }
    free(watch->ranks);
    table_free(&watch->calls);
    pool_free(&watch->pool);
}

static void read_heartbeat(struct watched *watched, struct cursor in, struct array *ranges)
{
    union {
        struct heartbeat_record heartbeat;
        struct current_record current;
        struct sync_current_record sync;
        struct block_range range;
        struct channel_record channel;
        struct request_record request;
        struct recent_record recent;
    } record;
    forget_heartbeat(watched);
    for (struct section section; section_next(&in, &section);) {
        if (record_read(&section, &channel_layout, &record, NULL))
            table_put(&watched->channels, &record);
        else if (record_read(&section, &request_layout, &record, NULL))
            array_push(&watched->requests, &record);
        else if (record_read(&section, &recent_layout, &record, NULL))
            array_push(&watched->recents, &record);
        else if (record_read(&section, &current_layout, &record, NULL))
            table_put(&watched->threads, &record);
        else if (record_read(&section, &sync_current_layout, &record, NULL))
            table_put(&watched->syncs, &record);
        else if (record_read(&section, &heartbeat_layout, &record, NULL))
            watched->heartbeat = record.heartbeat;
        else if (ranges && record_read(&section, &block_range_layout, &record, NULL))
            array_push(ranges, &record);
    }
}

static void read_records(struct watch *watch, struct rank *rank, struct cursor in)
{
    struct cursor rest = in;
    for (struct section section; section_next(&rest, &section); in = rest) {
        struct call_record call;
        if (!record_read(&section, &call_layout, &call, &watch->pool)) {
            rank_add_records(rank, (struct cursor){in.next, in.left - rest.left});
            continue;
        }
        const struct call_record *shared = table_find(&watch->calls, &call);
        if (!shared || shared->name != call.name)
            table_put(shared ? &rank->calls : &watch->calls, &call);
    }
}

static void note_anchor(struct watched *watched, struct anchor anchor)
{
    if (anchor.ticks > watched->anchor.ticks)
        watched->anchor = anchor;
}

/* Returns where the last block that it read ends, or else `range.first`. */
static uint64_t read_blocks(struct watch *watch, struct watched *watched, struct reader *reader,
                            struct block_range range, bool takes_heartbeat)
{
    uint64_t end = range.first;
    reader_narrow(reader, range, NO_THREAD);
    for (const struct block *block; (block = reader_next(reader));) {
        struct block_range place = {0};
        reader_mark(reader, &place);
        end = place.last + sizeof *block + block->stored_bytes;
        note_anchor(watched, block->anchor);
        if (block->kind == BLOCK_RECORDS)
            read_records(watch, &watched->rank, reader_payload(reader));
        else if (block->kind == BLOCK_HEARTBEAT && takes_heartbeat)
            read_heartbeat(watched, reader_payload(reader), NULL);
    }
    return end;
}

static void read_stream(struct watch *watch, struct watched *watched, const struct array *ranges)
{
    const struct block_range *last = array_last(ranges);
    struct reader *reader =
        last && last->last >= watched->read_bytes
            ? reader_open_stream(&watch->run, watched->rank.number, &(struct error){0})
            : NULL;
    if (reader && watched->read_bytes < reader_thinned_end(reader))
        watched->read_bytes = 0;
    ARRAY_EACH (const struct block_range, range, ranges) {
        struct block_range unread = {MAX(range->first, watched->read_bytes), range->last};
        if (reader && unread.first <= unread.last)
            watched->read_bytes = read_blocks(watch, watched, reader, unread, true);
    }
    reader_close(reader);
}

/* Returns how long the stream was then. A rank without a tail has just begun, or has finished, and
 * its stream must be searched. */
static uint64_t read_tail(struct watch *watch, struct watched *watched)
{
    struct buffer blocks = {0};
    struct array ranges = ARRAY_OF(struct block_range);
    uint64_t stream_bytes = 0;
    tail_read(run_rank_file(&watch->run, watched->rank.number, RANK_TAIL).text, &blocks,
              &stream_bytes);
    struct reader *reader = reader_over(&blocks);
    for (const struct block *block; reader && (block = reader_next(reader));) {
        if (block->kind == BLOCK_HEARTBEAT) {
            note_anchor(watched, block->anchor);
            read_heartbeat(watched, reader_payload(reader), &ranges);
        }
    }
    reader_close(reader);
    if (!ranges.count)
        array_push(&ranges, &(struct block_range){0, UINT64_MAX});
    read_stream(watch, watched, &ranges);
    array_free(&ranges);
    return stream_bytes;
}

static void mention_call(const struct watch *watch, struct rank *rank, uint64_t id)
{
    const struct call_record *shared = table_find(&watch->calls, &id);
    if (shared && !table_find(&rank->calls, &id))
        table_put(&rank->calls, shared);
}

/* A thread that polls is in another call each moment. */
static void take_later_call(struct watched *watched, struct current_record later)
{
    const struct current_record *known = table_find(&watched->threads, &later);
    const struct call_record *call = rank_call(&watched->rank, later.call);
    if (known && known->enter_ticks >= later.enter_ticks && (known->returned || !later.returned))
        return;
    if (known && known->polling && (call_polls(call) || call->class == CLASS_CLOCK))
        return;
    later.since_ticks = later.enter_ticks;
    later.send_peer = PEER_NONE;
    later.unfollowed = watched->moved = true;
    table_put(&watched->threads, &later);
    watched->anchor.ticks = MAX(watched->anchor.ticks, later.enter_ticks);
}

static void read_leftovers(struct watch *watch, struct watched *watched, uint64_t stream_bytes)
{
    struct rank *rank = &watched->rank;
    struct reader *reader = reader_open(&watch->run, rank->number, &(struct error){0});
    const struct block_range rest = {MAX(stream_bytes, watched->read_bytes), UINT64_MAX};
    if (reader)
        read_blocks(watch, watched, reader, rest, false);
    reader_close(reader);
}

static void refresh_rank(struct watch *watch, struct watched *watched, bool to_the_end)
{
    struct rank *rank = &watched->rank;
    const uint64_t stream_bytes = read_tail(watch, watched);
    if (to_the_end && !watched_has_ended(watched))
        read_leftovers(watch, watched, stream_bytes);
    if (rank->ended && !watched_has_ended(watched)) {
        forget_heartbeat(watched);
        watched->heartbeat.flags = HEARTBEAT_ENDED;
    }
    const struct process_record *process = &rank->process;
    const struct anchor now = watched->anchor;
    watched->heard = process->program && process->ranks == watch->run.ranks &&
                     now.ticks > process->origin_ticks &&
                     now.monotonic_ns > process->origin_monotonic_ns;
    if (!watched->heard) {
        forget_heartbeat(watched);
        return;
    }
    rank->ns_per_tick = (double)(now.monotonic_ns - process->origin_monotonic_ns) /
                        (double)(now.ticks - process->origin_ticks);
    watch->newest_real_ns = MAX(watch->newest_real_ns, now.real_ns);
    if (watched->heartbeat.flags & HEARTBEAT_LAGGING)
        watch->silent_after_ns = SILENT_AFTER_NS + SYNC_PERIOD_NS;

    TABLE_EACH (const struct current_record, later, &rank->currents) {
        mention_call(watch, rank, later->call);
        if (!watched_has_ended(watched))
            take_later_call(watched, *later);
    }
    table_free(&rank->currents);
    TABLE_EACH (const struct current_record, current, &watched->threads)
        mention_call(watch, rank, current->call);
    ARRAY_EACH (const struct request_record, request, &watched->requests)
        mention_call(watch, rank, request->call);
    TABLE_EACH (const struct channel_record, channel, &watched->channels)
        if (channel->latest_call)
            mention_call(watch, rank, channel->latest_call - 1);
    ARRAY_EACH (const struct recent_record, recent, &watched->recents)
        if (recent->kind == RECENT_CALL)
            mention_call(watch, rank, recent->subject);
}

void watch_refresh(struct watch *watch, bool to_the_end)
{
    for (uint32_t number = 0; number < watch->run.ranks; number++)
        if (!watched_has_ended(&watch->ranks[number]))
            refresh_rank(watch, &watch->ranks[number], to_the_end);
}

struct naming {
    const struct run *run;
    struct symbols *symbols;
    struct warnings *warnings;
};

static void resolve(struct exchange *exchange, void *context)
{
    const struct naming *naming = context;
    struct worker worker = worker_for(naming->run, exchange, NAMING_NS);
    symbols_resolve(naming->symbols, &worker, naming->warnings);
}

void watch_name_code_addresses(struct watch *watch, struct symbols *symbols,
                               struct warnings *warnings)
{
    for (uint32_t number = 0; number < watch->run.ranks; number++) {
        struct watched *watched = &watch->ranks[number];
        struct rank *rank = &watched->rank;
        TABLE_EACH (const struct current_record, current, &watched->threads)
            table_get(&rank->sites, (uint64_t[]){current->call, current->site});
        TABLE_EACH (const struct sync_current_record, sync, &watched->syncs)
            table_get(&rank->code_addresses, &sync->site);
        ARRAY_EACH (const struct recent_record, recent, &watched->recents)
            if (recent->kind == RECENT_FUNCTION)
                table_get(&rank->code_addresses, &recent->subject);
        symbols_want(symbols, rank);
        table_free(&rank->sites);
        table_free(&rank->code_addresses);
    }
    exchange_run_threads(1, resolve, &(struct naming){&watch->run, symbols, warnings});
}
