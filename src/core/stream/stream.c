#include "core/stream/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/process/clock.h"
#include "core/process/state.h"
#include "core/stream/live_file.h"
#include "trace/heartbeat.h"
#include "trace/tail.h"
#include "util/file_system.h"

#define ANCHOR_EVERY_NS (10 * NS_PER_S)
#define GATHERED_BYTES (128U << 10) /* To write more at once would hold the program up. */
#define MAX_RANGES 256
#define MAX_RECURRING 65536

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    int descriptor;
    struct path path;
    struct live_header *live;
    bool open, takes_events, sealed;
    bool needs_sync;
    bool defines; /* Some of the records that wait are needed to follow the job. */
    uint64_t share_bytes, sample_bytes;
    uint64_t removed_bytes; /* By thinning. */
    int64_t anchored_ns;
    struct packer packer;
    struct buffer record, block;
    struct block_range ranges[MAX_RANGES]; /* The last takes in all that come after it. */
    size_t range_count;
} stream;

/* Not under the lock, so that no thread of the application waits for a slow file system. */
static struct {
    int descriptor;
    struct path path;
    struct tail_header header;
    struct packer packer;
    uint64_t synced_bytes; /* Of the stream. */
    int64_t sync_due_ns;
    bool has_failed;
} tail = {.descriptor = -1, .sync_due_ns = INT64_MIN};

static void fail(const char *reason)
{
    stream.open = false;
    recording_fail(reason);
}

static void fail_to_write(void)
{
    struct error error = {0};
    error_set_errno(&error, "cannot write %s", stream.path.text);
    fail(error.text);
}

static void write_out(const void *data, size_t size)
{
    struct live_header *live = stream.live;
    if (!stream.open)
        return;
    if (write_fully_at(stream.descriptor, data, size, live->outbox_offset - stream.removed_bytes) <
        0) {
        fail_to_write();
        return;
    }
    PUBLISH(live->outbox_bytes, 0);
    PUBLISH(live->outbox_offset, live->outbox_offset + size);
}

static void post_blocks(const struct buffer *blocks)
{
    struct live_header *live = stream.live;
    _Static_assert(GATHERED_BYTES <= LIVE_OUTBOX_BYTES, "what is gathered must fit");
    if (live->outbox_bytes + blocks->size > GATHERED_BYTES)
        write_out(live->outbox, live->outbox_bytes);
    if (blocks->size > LIVE_OUTBOX_BYTES) {
        write_out(blocks->data, blocks->size);
    } else if (stream.open) {
        memcpy(live->outbox + live->outbox_bytes, blocks->data, blocks->size);
        PUBLISH(live->outbox_bytes, live->outbox_bytes + (uint32_t)blocks->size);
    }
}

static void post_payload(struct block block, const struct buffer *payload)
{
    if (block.kind == BLOCK_RECORDS && stream.defines) {
        const uint64_t offset = stream.live->outbox_offset + stream.live->outbox_bytes;
        if (stream.range_count < MAX_RANGES)
            stream.ranges[stream.range_count++].first = offset;
        stream.ranges[stream.range_count - 1].last = offset;
    }
    block.anchor = clock_anchor();
    stream.live->anchor = block.anchor;
    stream.anchored_ns = block.anchor.monotonic_ns;
    buffer_clear(&stream.block);
    if (block_pack(&stream.packer, block, payload, 1, &stream.block))
        post_blocks(&stream.block);
    else
        fail("out of memory");
    stream.sample_bytes += block.kind == BLOCK_SAMPLES ? stream.block.size : 0;
}

/* Records go out ahead of the blocks that refer to them, so that a stream cut anywhere is whole. */
static void post_records(void)
{
    struct live_header *live = stream.live;
    post_payload((struct block){BLOCK_RECORDS},
                 &(struct buffer){.data = live->records, .size = live->record_bytes});
    if (stream.open)
        PUBLISH(live->record_bytes, 0);
    stream.defines = false;
}

static void add_record(const struct layout *layout, const void *record)
{
    struct live_header *live = stream.live;
    struct buffer *bytes = &stream.record;
    buffer_clear(bytes);
    record_write(bytes, layout, record);
    if (bytes->size > LIVE_RECORD_BYTES - live->record_bytes)
        post_records();
    stream.defines |= layout->tag != memory_layout.tag && layout->tag != pause_layout.tag;
    if (bytes->failed || bytes->size > LIVE_RECORD_BYTES) {
        post_payload((struct block){BLOCK_RECORDS}, bytes);
    } else if (stream.open) {
        memcpy(live->records + live->record_bytes, bytes->data, bytes->size);
        PUBLISH(live->record_bytes, live->record_bytes + (uint32_t)bytes->size);
    }
}

int stream_open(const struct run *run, uint32_t rank, int descriptor,
                const struct settings *settings, struct error *error)
{
    stream.descriptor = descriptor;
    stream.path = run_rank_file(run, rank, RANK_STREAM);
    tail.path = run_rank_file(run, rank, RANK_TAIL);
    stream.share_bytes = settings->max_size_bytes / run->ranks;
    const struct file_system system = file_system_of(run->folder.text);
    const bool maps = settings->mapping == MAPPING_FOLDER ||
                      (settings->mapping == MAPPING_AUTO && system.is_safe_to_map);
    stream.needs_sync = system.needs_sync;

    struct stream_header header = {.version = FORMAT_VERSION, .rank = rank};
    memcpy(header.magic, STREAM_MAGIC, sizeof header.magic);
    if (write_fully_at(descriptor, &header, sizeof header, 0) < 0)
        error_set_errno(error, "cannot write %s", stream.path.text);
    else
        stream.live = live_file_open(maps ? run_rank_file(run, rank, RANK_LIVE).text : NULL, error);
    if (!stream.live) {
        close(descriptor);
        return -1;
    }
    stream.live->stream.rank = rank;
    stream.live->outbox_offset = sizeof header;
    stream.live->anchor = clock_anchor();
    stream.open = true;
    stream.takes_events = settings->mode == MODE_TRACE;
    stream.live->totals_only = !stream.takes_events;
    if (!stream.takes_events)
        add_record(&limit_layout, &(struct limit_record){0});
    return 0;
}

bool stream_is_open(void)
{
    HOLD(&lock);
    return stream.open;
}

bool stream_lags(void)
{
    return stream.needs_sync;
}

void stream_put_record(const struct layout *layout, const void *record)
{
    SHIELD;
    HOLD(&lock);
    if (stream.open)
        add_record(layout, record);
}

void stream_put_recurring(const struct layout *layout, const void *record)
{
    static uint64_t untraced;
    SHIELD;
    HOLD(&lock);
    if (!stream.open)
        return;
    if (!stream_drops_chunks() || untraced++ < MAX_RECURRING)
        add_record(layout, record);
    else if (untraced == MAX_RECURRING + 1)
        add_record(&note_layout,
                   &(struct note_record){"the program made so many communicators, windows or files "
                                         "that the later ones are not described."});
}

void stream_put_note(const char *format, ...)
{
    KEEP_ERRNO;
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    stream_put_record(&note_layout, &(struct note_record){text});
}

void stream_put_blocks(const struct buffer *blocks)
{
    HOLD(&lock);
    if (stream.open && stream.live->record_bytes)
        post_records();
    if (stream.open)
        post_blocks(blocks);
}

void stream_put_payload(struct block block, const struct buffer *payload)
{
    HOLD(&lock);
    if (stream.open && stream.live->record_bytes)
        post_records();
    if (stream.open)
        post_payload(block, payload);
}

static struct stream_size size_now(void)
{
    const uint64_t end_bytes = stream.live->outbox_offset + stream.live->outbox_bytes;
    return (struct stream_size){end_bytes, stream.live->outbox_offset,
                                end_bytes - stream.removed_bytes, stream.sample_bytes};
}

struct stream_size stream_size(void)
{
    HOLD(&lock);
    return size_now();
}

/* The definitions of the thinned part may now lie anywhere in it. */
static void move_ranges(const struct thinned_header *header)
{
    struct block_range *ranges = stream.ranges;
    size_t older = 1;
    while (older < stream.range_count && ranges[older].first < header->thinned_end)
        older++;
    ranges[0] = (struct block_range){header->removed_bytes + sizeof *header,
                                     MAX(ranges[older - 1].last, header->thinned_end - 1)};
    stream.range_count = 1 + (MAX(stream.range_count, older) - older);
    memmove(ranges + 1, ranges + older, (stream.range_count - 1) * sizeof *ranges);
}

/* The descriptor keeps its number, since a sync uses that without the lock. */
int stream_replace(int descriptor,
                   int (*complete)(uint64_t stream_bytes, struct thinned_header *header))
{
    struct thinned_header header;
    HOLD(&lock);
    if (!stream.open || complete(stream.live->outbox_offset, &header) < 0)
        return -1;
    if (dup3(descriptor, stream.descriptor, O_CLOEXEC) < 0) {
        fail_to_write();
        return -1;
    }
    stream.removed_bytes = header.removed_bytes;
    move_ranges(&header);
    return 0;
}

bool stream_takes_events(void)
{
    HOLD(&lock);
    if (stream.open && stream.takes_events && size_now().file_bytes >= stream.share_bytes) {
        stream.takes_events = false;
        add_record(&limit_layout, &(struct limit_record){clock_ticks()});
        stream_drop_chunks();
    }
    return stream.open && stream.takes_events;
}

bool stream_drops_chunks(void)
{
    return PUBLISHED(stream.live->totals_only);
}

void stream_drop_chunks(void)
{
    PUBLISH(stream.live->totals_only, true);
}

/* Returns the stream's size, or zero after a failure. */
static uint64_t flush(struct buffer *heartbeat)
{
    HOLD(&lock);
    if (!stream.open)
        return 0;
    stream.live->anchor = clock_anchor();
    bool anchor_due = stream.takes_events &&
                      stream.live->anchor.monotonic_ns - stream.anchored_ns > ANCHOR_EVERY_NS;
    if (stream.live->record_bytes || anchor_due)
        post_records();
    write_out(stream.live->outbox, stream.live->outbox_bytes);
    for (size_t i = 0; heartbeat && i < stream.range_count; i++)
        record_write(heartbeat, &block_range_layout, &stream.ranges[i]);
    return stream.open ? stream.live->outbox_offset : 0;
}

uint64_t stream_flush(void)
{
    return flush(NULL);
}

/* A tail is only a spare copy, so its failure is no reason to stop. */
static void note_failure_of_tail(void)
{
    struct error error = {0};
    error_set_errno(&error, "cannot write %s", tail.path.text);
    if (!tail.has_failed)
        stream_put_note("%s. That file has the newest events of a rank that runs or was killed.",
                        error.text);
    tail.has_failed = true;
}

/* This is where NFS tells of a full disk or quota. */
static bool sync_stream(uint64_t stream_bytes)
{
    if (stream_bytes > tail.synced_bytes && file_sync(stream.descriptor) < 0) {
        HOLD(&lock);
        fail_to_write();
        return false;
    }
    tail.synced_bytes = stream_bytes;
    return true;
}

/* Between syncs a write stays in the node's cache, which outlives a rank that is killed. The stream
 * is synced first, since the tail refers to it. */
void stream_put_tail(struct buffer *blocks, struct anchor anchor, struct buffer *heartbeat,
                     bool at_once)
{
    const uint64_t stream_bytes = flush(heartbeat);
    const struct block block = {.kind = BLOCK_HEARTBEAT, .anchor = anchor};
    const bool due = at_once || anchor.monotonic_ns >= tail.sync_due_ns;
    const bool syncs = due && stream.needs_sync;
    if (due)
        tail.sync_due_ns = anchor.monotonic_ns + SYNC_PERIOD_NS;
    if (!stream_bytes || (syncs && !sync_stream(stream_bytes)) || blocks->failed ||
        !block_pack(&tail.packer, block, heartbeat, 1, blocks))
        return;
    if (tail.descriptor < 0 && (due || !tail.has_failed))
        tail.descriptor = rank_file_create(tail.path.text, TAIL_MAGIC);
    if (tail.descriptor < 0 ||
        tail_write(tail.descriptor, &tail.header, blocks, stream_bytes) < 0 ||
        (syncs && file_sync(tail.descriptor) < 0))
        note_failure_of_tail();
}

/* Syncs at once: the rank may now wait long for the others, and writes no further heartbeat. */
void stream_seal(struct end_record end, struct buffer *heartbeat)
{
    stream_put_payload((struct block){BLOCK_HEARTBEAT}, heartbeat);
    stream_put_record(&end_layout, &end);
    SCOPED(buffer) blocks = {0};
    if (tail.descriptor >= 0)
        stream_put_tail(&blocks, clock_anchor(), heartbeat, true);
    const uint64_t stream_bytes = stream_flush();
    if (stream.needs_sync)
        sync_stream(stream_bytes);
    HOLD(&lock);
    stream.sealed = stream.open;
    if (stream.sealed)
        live_file_remove();
}

/* A tail that stays tells readers how long the stream should have been. */
void stream_close(void)
{
    flush(NULL);
    HOLD(&lock);
    if (stream.live && close(stream.descriptor) < 0 && errno != EINTR)
        fail_to_write();
    file_close(&tail.descriptor);
    if (tail.descriptor >= 0 && stream.sealed && stream.open)
        unlink(tail.path.text);
    stream.open = false;
    packer_free(&stream.packer);
    packer_free(&tail.packer);
    buffer_free(&stream.record);
    buffer_free(&stream.block);
}
