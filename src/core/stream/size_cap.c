#include "core/stream/size_cap.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/process/clock.h"
#include "core/stream/live_file.h"
#include "core/stream/stream.h"
#include "trace/compaction.h"
#include "util/file_system.h"
#include "util/memory.h"

/* In sixteenths of the share. The stream and its copy together must fit into it. */
#define START_AT 9
#define FINISH_BY 10
#define WHOLE_END 1 /* Of the stream when thinning starts. */
#define THINNED_AIM 3
#define THINNED_MOST 4

#define MIN_SHARE_BYTES (128U << 10) /* A smaller one holds little more than one chunk. */
#define NEAR_BYTES (64U << 20)       /* No rank writes so much from one heartbeat to the next. */
#define QUICKLY_FREED_BYTES (32U << 20)
#define BYTES_PER_LANDMARK 1024 /* With the events around it, and a skip. */
#define MAX_SLICES 1024
#define MAX_HALVINGS 6

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct reader *replaced_reader;
static struct {
    const struct run *run;
    const struct settings *settings;
    uint32_t rank;
    uint64_t sixteenth_bytes; /* Zero unless it may thin. */
    uint64_t sample_period_ns;
    bool is_near;
    struct thinning_record thinning;
    unsigned halvings; /* Of all that it aims to keep, since that turned out to be too much. */
    struct compaction *compaction;
    uint64_t paid_bytes;          /* The stream's end when work was last done. */
    uint64_t events, event_bytes; /* All that were stored. */
} cap;

void size_cap_start(const struct run *run, uint32_t rank, const struct settings *settings)
{
    const uint64_t share_bytes = settings_stream_bytes(settings, run->ranks, 0, INFINITY);
    HOLD(&lock);
    cap.run = run;
    cap.settings = settings;
    cap.rank = rank;
    cap.sample_period_ns = settings->sample_hz ? NS_PER_S / settings->sample_hz : 0;
    if (settings->mode == MODE_TRACE && share_bytes >= MIN_SHARE_BYTES)
        PUBLISH(cap.sixteenth_bytes, share_bytes / 16);
}

bool size_cap_is_near(void)
{
    return PUBLISHED(cap.is_near);
}

void size_cap_tidy(void)
{
    reader_close(__atomic_exchange_n(&replaced_reader, NULL, __ATOMIC_ACQ_REL));
}

static struct path path_of_copy(void)
{
    return run_rank_file(cap.run, cap.rank, RANK_THINNED);
}

static void end_compaction(bool has_replaced)
{
    if (!cap.compaction)
        return;
    if (!has_replaced && cap.compaction->descriptor >= 0)
        unlink(path_of_copy().text);
    file_close(&cap.compaction->descriptor);
    compaction_free(cap.compaction);
    free(cap.compaction);
    cap.compaction = NULL;
}

void size_cap_stop(void)
{
    HOLD(&lock);
    PUBLISH(cap.sixteenth_bytes, 0);
    end_compaction(false);
    size_cap_tidy();
}

/* The stream then grows to its share, and takes no more events. */
static void give_up(const char *reason)
{
    stream_put_note("the trace could not be thinned: %s.", reason);
    PUBLISH(cap.sixteenth_bytes, 0);
    end_compaction(false);
}

/* Half of the bytes go to the slices, a quarter to long events, and a quarter to other samples. */
static struct thinning_aim aim_for(struct stream_size size)
{
    const uint64_t bytes = THINNED_AIM * cap.sixteenth_bytes >> cap.halvings;
    const struct anchor origin = clock_origin();
    const uint64_t run_ns = (uint64_t)(monotonic_ns() - origin.monotonic_ns);
    struct thinning_aim aim = {cap.thinning, origin, run_ns, bytes / 4 / BYTES_PER_LANDMARK};
    thinning_narrow(&aim.thinning, run_ns, (double)bytes / 2 / (double)size.end_bytes,
                    MIN(bytes / 2 / BYTES_PER_LANDMARK, MAX_SLICES));
    if (size.sample_bytes > bytes / 4)
        aim.thinning.sample_ns = cap.sample_period_ns * (1 + size.sample_bytes / (bytes / 4));
    return aim;
}

static void begin_compaction(struct stream_size size)
{
    size_cap_tidy();
    if (!(cap.compaction = memory_allocate(1, sizeof *cap.compaction))) {
        give_up("out of memory");
        return;
    }
    const uint64_t end_bytes = stream_flush();
    const int descriptor = cap.compaction->descriptor =
        rank_file_create(path_of_copy().text, THINNED_MAGIC);
    if (descriptor < 0)
        error_set_errno(&cap.compaction->error, "cannot write %s", path_of_copy().text);
    else
        compaction_start(cap.compaction, cap.run, cap.rank, aim_for(size),
                         end_bytes - MIN(WHOLE_END * cap.sixteenth_bytes, end_bytes), descriptor);
    cap.paid_bytes = size.end_bytes;
}

static int complete_copy(uint64_t stream_bytes, struct thinned_header *header)
{
    struct compaction *compaction = cap.compaction;
    if (compaction_finish(compaction, stream_bytes) < 0)
        return -1;
    *header = compaction->header;
    if ((stream_lags() && file_sync(compaction->descriptor) < 0) ||
        rename(path_of_copy().text, run_rank_file(cap.run, cap.rank, RANK_STREAM).text) < 0)
        return error_set_errno(&compaction->error, "cannot replace the stream");
    return 0;
}

/* The old file's space is freed when its last descriptor is closed, which is the reader's. */
static void replace_stream(struct stream_size size)
{
    struct compaction *compaction = cap.compaction;
    if (stream_replace(compaction->descriptor, complete_copy) < 0) {
        error_set(&compaction->error, "the stream has failed");
        return;
    }
    cap.thinning = compaction->thinning;
    if (size.file_bytes >= QUICKLY_FREED_BYTES) {
        PUBLISH(replaced_reader, compaction->reader);
        compaction->reader = NULL;
    }
    end_compaction(true);
}

static bool is_too_large(const struct compaction *compaction)
{
    const struct thinned_header *header = &compaction->header;
    return (compaction->is_copying
                ? header->thinned_end - header->removed_bytes
                : compaction->written_bytes) > THINNED_MOST * cap.sixteenth_bytes;
}

/* Does the same share of the work that is left as was taken of the room that was left. */
static void advance(struct stream_size size)
{
    struct compaction *compaction = cap.compaction;
    const uint64_t max_bytes = FINISH_BY * cap.sixteenth_bytes;
    const double taken = (double)(size.end_bytes - cap.paid_bytes);
    const double room = (double)(max_bytes - MIN(size.file_bytes, max_bytes));
    const double left = (double)(size.end_bytes - compaction->read_bytes);
    const uint64_t until_bytes =
        room > 0 ? compaction->read_bytes + (uint64_t)(left * taken / (taken + room)) : UINT64_MAX;
    cap.paid_bytes = size.end_bytes;
    bool is_done = false;
    while (compaction->read_bytes < until_bytes && !is_done && !is_too_large(compaction))
        is_done = !compaction_step(compaction, size.written_bytes);
    if (is_done && !error_is_set(&compaction->error))
        replace_stream(size);
}

/* The share grows with the run, and shrinks where events are small, since they take as long to
 * read. */
static void revise_share(void)
{
    const int64_t run_ns = monotonic_ns() - clock_origin().monotonic_ns;
    const double event_bytes = cap.events ? (double)cap.event_bytes / (double)cap.events : INFINITY;
    if (cap.sixteenth_bytes && !cap.compaction)
        PUBLISH(cap.sixteenth_bytes,
                settings_stream_bytes(cap.settings, cap.run->ranks, run_ns, event_bytes) / 16);
}

void size_cap_note_chunk(uint64_t events, uint64_t bytes)
{
    OWN_ARITHMETIC;
    HOLD(&lock);
    cap.events += events;
    cap.event_bytes += bytes;
    revise_share();
}

/* False if it has to begin anew, and keep less. */
static bool thin(void)
{
    revise_share();
    if (!cap.compaction && stream_size().file_bytes >= START_AT * cap.sixteenth_bytes)
        begin_compaction(stream_size());
    if (cap.compaction)
        advance(stream_size());
    if (cap.compaction && error_is_set(&cap.compaction->error))
        give_up(cap.compaction->error.text);
    return !cap.compaction || !is_too_large(cap.compaction);
}

void size_cap_keep(void)
{
    const uint64_t sixteenth_bytes = PUBLISHED(cap.sixteenth_bytes);
    const uint64_t file_bytes = sixteenth_bytes ? stream_size().file_bytes : 0;
    if (!file_bytes || file_bytes + NEAR_BYTES < START_AT * sixteenth_bytes)
        return;
    PUBLISH(cap.is_near, true);
    if (file_bytes < START_AT * sixteenth_bytes)
        return;
    SHIELD;
    OWN_ARITHMETIC;
    HOLD(&lock);
    while (cap.sixteenth_bytes && !stream_drops_chunks() && stream_is_open()) {
        if (thin())
            return;
        end_compaction(false);
        if (++cap.halvings > MAX_HALVINGS)
            give_up("too much of it cannot be left out");
    }
    end_compaction(false);
}
