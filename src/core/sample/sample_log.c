#include "core/sample/sample_log.h"

#include "core/modules/modules.h"
#include "core/process/state.h"
#include "core/record/pausing.h"
#include "core/record/recent.h"
#include "core/sample/file_names.h"
#include "core/stream/stream.h"
#include "util/hash.h"

#define MAX_HELD_BYTES (1U << 20)
#define USUAL_BYTES (64U << 10) /* So a thread that begins need not call the allocator. */

struct merged_sample {
    uint64_t hash;
    size_t offset; /* In `merged_bytes`. */
};

static struct buffer payload;
static struct table merged = TABLE_OF(struct merged_sample, 1);
static struct buffer merged_bytes;
static uint32_t batches; /* Of merged samples, written so far. */

static void merge(const struct sample *sample)
{
    uint64_t hash = hash_word(hash_word(sample->thread, sample->kind), sample->call);
    hash = hash_word(hash_word(hash, sample->action), sample->file);
    hash = hash_bytes(hash, sample->frames, sample->depth * sizeof sample->frames[0]);
    struct merged_sample *entry = table_find(&merged, &hash);
    if (entry) {
        ((struct sample *)(merged_bytes.data + entry->offset))->cpu_ns += sample->cpu_ns;
        return;
    }
    uint8_t *room = buffer_reserve(&merged_bytes, sizeof *sample);
    entry = room ? table_get(&merged, &hash) : NULL;
    if (!entry) {
        recording_fail("out of memory");
        return;
    }
    entry->offset = merged_bytes.size;
    ((struct sample *)memcpy(room, sample, sample_words(sample) * sizeof(uint64_t)))->ticks = 0;
    merged_bytes.size += sample_words(sample) * sizeof(uint64_t);
}

void sample_log_add(const struct sample *sample)
{
    const bool is_boundary = sample->kind == SAMPLE_START || sample->kind == SAMPLE_STOP;
    if (!payload.capacity)
        buffer_reserve(&payload, USUAL_BYTES);
    if (!pause_around(&own_pauses, sample->ticks, sample->ticks))
        recent_add_sample(sample);
    if (is_boundary ||
        (stream_takes_events() && !gap_around(&own_pauses, sample->ticks, sample->ticks)))
        sample_write(&payload, sample);
    else if (pause_around(&own_pauses, sample->ticks, sample->ticks))
        merge(&(struct sample){sample->thread, .kind = SAMPLE_PAUSED,
                               .cpu_ns = sample_cpu_ns(sample)});
    else
        merge(sample);
    if (payload.size + merged_bytes.size > MAX_HELD_BYTES)
        sample_log_flush(true);
}

uint32_t sample_log_copy_waiting(struct buffer *samples)
{
    TABLE_EACH (const struct merged_sample, entry, &merged)
        sample_write(samples, (const struct sample *)(merged_bytes.data + entry->offset));
    return batches + 1;
}

void sample_log_flush(bool all)
{
    struct block block = {.kind = BLOCK_SAMPLES};
    if (all && merged.entries.count) {
        block.sequence = batches = sample_log_copy_waiting(&payload);
        table_free(&merged);
        buffer_free(&merged_bytes);
    }
    modules_publish();
    file_names_publish();
    if (payload.size)
        stream_put_payload(block, &payload);
    buffer_clear(&payload);
}
