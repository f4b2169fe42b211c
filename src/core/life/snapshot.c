#include "core/life/snapshot.h"

#include "core/modules/modules.h"
#include "core/process/clock.h"
#include "core/record/cost.h"
#include "core/record/message_counting.h"
#include "core/record/pausing.h"
#include "core/record/recent.h"
#include "core/record/thread_status.h"
#include "core/record/threads.h"
#include "core/sample/file_names.h"
#include "core/sample/resource_usage.h"
#include "core/sample/sampler.h"
#include "core/sample/thread_hook.h"
#include "core/stream/live_file.h"
#include "core/stream/size_cap.h"
#include "core/stream/stream.h"
#include "util/memory.h"

#define BREAK_NS (100 * NS_PER_US)

struct seen_thread {
    struct current_record current;
    size_t awaited_end; /* In the snapshot's `awaited`. */
};

struct snapshot {
    bool due;
    bool all_still, any_stuck, any_missed, any_in_callback;
    struct array threads; /* struct seen_thread */
    struct array awaited; /* Event ids. */
    struct message_counters preview;
    struct buffer blocks, payload;
    struct buffer sync_currents; /* Records. */
};

static uint64_t run_start_ticks;
static struct chunk_encoder encoder;

void snapshot_start(uint64_t start_ticks)
{
    PUBLISH(run_start_ticks, start_ticks);
}

static void pack_payload(struct snapshot *snapshot, struct block block)
{
    if (snapshot->payload.size)
        snapshot->blocks.failed |=
            !block_pack(&encoder.packer, block, &snapshot->payload, 1, &snapshot->blocks);
    buffer_clear(&snapshot->payload);
}

/* The thread's totals as if it ended now, with the call that it is in. They are stored only if its
 * events are not, or lose their times. */
static void add_totals(struct snapshot *snapshot, const struct totals *totals,
                       const struct chunk *chunk, const struct current_record *current, bool stored)
{
    const struct anchor now = clock_anchor();
    struct totals continuation;
    totals_init_continuation(&continuation, totals);
    totals_add_chunk(&continuation, chunk);
    if (current->enter_ticks && !current->returned &&
        !pause_around(&own_pauses, current->enter_ticks, now.ticks)) {
        const uint64_t from_ticks = MAX(current->enter_ticks, continuation.thread.last_ticks);
        const uint64_t ticks = now.ticks - MIN(from_ticks, now.ticks);
        continuation.thread.mpi_ticks += ticks;
        recent_count(RECENT_CALL, current->call, ticks);
    }
    continuation.thread.last_ticks = now.ticks;
    totals_finish(&continuation, now.ticks, &snapshot->payload);
    recent_count_thread(totals, &continuation);
    if (!current->thread)
        recent_count(RECENT_SYNC, CALL_THREAD_WAIT, continuation.thread.blocked_ticks);
    totals_free(&continuation);
    if (stored)
        totals_write_sums(totals, &snapshot->payload);
    else
        buffer_clear(&snapshot->payload);
    pack_payload(snapshot, (struct block){BLOCK_TOTALS, (uint32_t)current->thread, TOTALS_SO_FAR,
                                          .anchor = now});
}

static void count_sync_totals(struct cursor in)
{
    struct sync_total total;
    for (struct section section; section_next(&in, &section);)
        if (record_read(&section, &sync_total_layout, &total, NULL) &&
            total.call != CALL_OMP_PARALLEL)
            recent_count(total.thread ? RECENT_OTHER_SYNC : RECENT_SYNC, total.call, total.ticks);
}

/* Any thread but the first loses nothing by its sleep. */
static void add_plain_wait(struct snapshot *snapshot, const struct open_wait *wait, uint64_t thread)
{
    struct sync_current_record current = {thread, PUBLISHED(wait->call)};
    if (!current.call)
        return;
    current.enter_ticks = SHOWN(wait->enter_ticks);
    current.site = code_address_now(SHOWN(wait->return_address));
    record_write(&snapshot->sync_currents, &sync_current_layout, &current);
    const uint64_t ticks = clock_ticks();
    if (!thread && current.enter_ticks < ticks &&
        !pause_around(&own_pauses, current.enter_ticks, ticks))
        recent_count(RECENT_SYNC, CALL_THREAD_WAIT, ticks - current.enter_ticks);
}

static void add_sync_calls(struct snapshot *snapshot, struct recorder *recorder,
                           struct chunk *chunk)
{
    struct sync_source *source = PUBLISHED(recorder->sync_source);
    if (!source)
        return;
    const struct anchor now = clock_anchor();
    source->report(source, now.ticks, &snapshot->payload);
    count_sync_totals(cursor_over(&snapshot->payload));
    pack_payload(snapshot, (struct block){BLOCK_RECORDS, .anchor = now});
    live_add_open_calls(recorder->slot, chunk);
    const struct held_event *open = recorder->slot->open_calls;
    open += open[1].call != 0;
    if (open->call)
        record_write(&snapshot->sync_currents, &sync_current_layout,
                     &(struct sync_current_record){event_thread(chunk->first_event), open->call,
                                                   open->site, open->enter_ticks});
}

static void begin(void *context)
{
    counters_preview_begin(&((struct snapshot *)context)->preview);
    recent_count_begin();
}

static void add_thread(void *context, struct recorder *recorder, struct chunk *chunk)
{
    struct snapshot *snapshot = context;
    struct thread_status thread_status;
    if (!thread_status_read(recorder, snapshot->due, chunk, &thread_status, &snapshot->awaited)) {
        snapshot->any_missed = true;
        return;
    }
    const struct current_record *current = &thread_status.current;
    array_push(&snapshot->threads, &(struct seen_thread){*current, snapshot->awaited.count});
    snapshot->all_still &= thread_status.still;
    snapshot->any_in_callback |= SHOWN(recorder->in_callback);
    snapshot->any_stuck |= current->heartbeats > 0;

    add_sync_calls(snapshot, recorder, chunk);
    add_plain_wait(snapshot, &recorder->open_wait, current->thread);
    const bool traced = stream_takes_events() && !stream_drops_chunks();
    const bool windowed = own_pauses.before_window.to_ticks || own_pauses.after_window.to_ticks;
    if (traced && !live_file_is_shared())
        snapshot->blocks.failed |=
            !chunk_encode(&encoder, chunk, clock_anchor(), &snapshot->blocks);
    if (!live_file_is_shared())
        live_pack_current(current, clock_anchor(), &encoder.packer, &snapshot->blocks);
    add_totals(snapshot, &recorder->totals, chunk, current,
               !traced || windowed || size_cap_is_near());
}

static void add_samples(struct snapshot *snapshot)
{
    SCOPED(buffer) stops = {0};
    const uint32_t batch = sampler_preview(&snapshot->payload, &stops);
    const struct anchor now = clock_anchor();
    pack_payload(snapshot, (struct block){BLOCK_SAMPLES, .sequence = batch, .anchor = now});
    buffer_put(&snapshot->payload, stops.data, stops.size);
    pack_payload(snapshot, (struct block){BLOCK_SAMPLES, .anchor = now});
}

static void add_usage(struct snapshot *snapshot)
{
    const struct usage_record usage = resource_usage_read();
    record_write(&snapshot->payload, &usage_layout, &usage);
    pack_payload(snapshot, (struct block){BLOCK_RECORDS, .anchor = clock_anchor()});
}

static void write_threads(struct snapshot *snapshot, struct buffer *heartbeat)
{
    size_t next = 0;
    ARRAY_EACH (struct seen_thread, thread, &snapshot->threads) {
        for (; next < thread->awaited_end; next++) {
            const uint64_t *event = array_at(&snapshot->awaited, next);
            struct request_record *request = message_counters_request(&snapshot->preview, *event);
            if (request)
                request->awaited_by = thread->current.thread + 1;
            thread->current.unfollowed |= !request;
        }
        if (thread->current.enter_ticks)
            record_write(heartbeat, &current_layout, &thread->current);
    }
}

/* A bound rank has one core for all its threads, so this thread's work holds the program up. In
 * pieces, it does so for no long time. */
static void give_way(const struct snapshot *snapshot)
{
    if (snapshot->due)
        sleep_ns(BREAK_NS);
}

/* All is gathered before the stream is flushed, so that the stream has all that it refers to. The
 * threads are counted first, so that none that is left out can have acted since. */
void snapshot_write(bool due, bool exiting)
{
    const uint64_t start_ticks = PUBLISHED(run_start_ticks);
    if (!start_ticks)
        return;
    struct snapshot snapshot = {
        .due = due,
        .all_still = true,
        .threads = ARRAY_OF(struct seen_thread),
        .awaited = ARRAY_OF(uint64_t),
    };
    give_way(&snapshot);
    struct heartbeat_record record = {
        .flags = (exiting ? HEARTBEAT_EXITING : 0) |
                 (calls_are_concurrent ? HEARTBEAT_CONCURRENT : 0) |
                 (stream_lags() ? HEARTBEAT_LAGGING : 0),
        .threads = application_threads(),
    };
    memory_ran_out();
    threads_visit(begin, add_thread, &snapshot);
    counters_preview_end();
    give_way(&snapshot);
    add_samples(&snapshot);
    add_usage(&snapshot);
    modules_publish();
    file_names_publish();

    const struct anchor now = clock_anchor();
    struct buffer *heartbeat = &snapshot.payload;
    write_threads(&snapshot, heartbeat);
    buffer_put(heartbeat, snapshot.sync_currents.data, snapshot.sync_currents.size);
    recent_count(RECENT_PAUSED, 0, now.ticks - unpaused_ticks(&own_pauses, now.ticks));
    record.recent_ticks = recent_write(start_ticks, now.ticks, heartbeat);
    record.flags |= message_counters_write(&snapshot.preview,
                                           snapshot.all_still || snapshot.any_stuck, heartbeat);
    if (snapshot.any_in_callback) /* The counters lack the outer call, so they prove nothing. */
        record.flags &= ~(uint64_t)(HEARTBEAT_COLLECTIVES | HEARTBEAT_MESSAGES);
    record_write(heartbeat, &heartbeat_layout, &record);
    /* Better the last whole tail than one with holes. */
    snapshot.blocks.failed |= snapshot.any_missed || memory_ran_out();
    give_way(&snapshot);
    stream_put_tail(&snapshot.blocks, now, heartbeat, !due);

    array_free(&snapshot.threads);
    array_free(&snapshot.awaited);
    message_counters_free(&snapshot.preview);
    buffer_free(&snapshot.blocks);
    buffer_free(&snapshot.payload);
    buffer_free(&snapshot.sync_currents);
}

void snapshot_seal(uint64_t end_ticks)
{
    SCOPED(message_counters) preview;
    SCOPED(buffer) heartbeat = {0};
    counters_preview_begin(&preview);
    counters_preview_end();
    struct heartbeat_record record = {.flags = HEARTBEAT_ENDED |
                                               message_counters_write(&preview, true, &heartbeat)};
    if (heartbeat.failed) {
        buffer_clear(&heartbeat);
        record.flags = HEARTBEAT_ENDED;
    }
    record_write(&heartbeat, &heartbeat_layout, &record);
    stream_seal((struct end_record){end_ticks, cost_estimate_ns(recorder_step_ticks())},
                &heartbeat);
    chunk_encoder_free(&encoder);
}
