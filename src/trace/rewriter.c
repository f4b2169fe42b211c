#include "trace/rewriter.h"

#include "trace/sample.h"

#define GATHERED_BYTES (256U << 10)

/* One thread's samples of one kind, since the last that was kept. */
struct sample_pool {
    uint64_t thread, kind;
    uint64_t due_ns;
    struct sample latest; /* With the time of them all. */
};

bool rewriter_open(struct rewriter *rewriter, struct thinning_aim aim)
{
    *rewriter = (struct rewriter){aim, .pools = TABLE_OF(struct sample_pool, 2)};
    return (rewriter->thinner = thinner_create(aim, &rewriter->events));
}

void rewriter_free(struct rewriter *rewriter)
{
    thinner_destroy(rewriter->thinner);
    packer_free(&rewriter->packer);
    table_free(&rewriter->pools);
    struct buffer *buffers[] = {&rewriter->records, &rewriter->samples, &rewriter->events,
                                &rewriter->out};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
}

static void pack(struct rewriter *rewriter, struct block block, struct buffer *payload)
{
    if (payload->size || payload->failed)
        rewriter->out.failed |= !block_pack(&rewriter->packer, block, payload, 1, &rewriter->out);
    buffer_clear(payload);
}

/* Readers need no record before the blocks that refer to it, since the file is whole or absent. */
static void flush(struct rewriter *rewriter, enum block_kind kind, struct buffer *payload)
{
    pack(rewriter, (struct block){kind, .anchor = rewriter->anchor}, payload);
}

static void take_events(struct rewriter *rewriter)
{
    buffer_put(&rewriter->out, rewriter->events.data, rewriter->events.size);
    rewriter->out.failed |= rewriter->events.failed;
    rewriter->events.size = 0;
}

static void add_records(struct rewriter *rewriter, struct cursor in, struct day_clock clock)
{
    const double period_ticks =
        (double)(UINT64_C(1) << rewriter->aim.thinning.period_bits) / clock.ns_per_tick;
    for (struct section section; section_next(&in, &section);) {
        struct memory_record memory;
        if (record_read(&section, &memory_layout, &memory, NULL)) {
            if (rewriter->memory_ticks &&
                (double)(memory.ticks - rewriter->memory_ticks) < period_ticks &&
                memory.bytes < memory.peak_bytes)
                continue;
            rewriter->memory_ticks = memory.ticks;
        }
        if (section.tag != thinning_layout.tag)
            section_write(&rewriter->records, section.tag, section.body.next, section.body.left);
    }
    if (rewriter->records.size >= GATHERED_BYTES)
        flush(rewriter, BLOCK_RECORDS, &rewriter->records);
}

/* The one that fills the pool stands for it. The pool's size is random, so that it does not fall
 * into step with the program. */
static void pool_sample(struct rewriter *rewriter, const struct sample *sample)
{
    const uint64_t sample_ns = rewriter->aim.thinning.sample_ns;
    struct sample_pool *pool =
        table_get(&rewriter->pools, (uint64_t[]){sample->thread, sample->kind});
    rewriter->out.failed |= !pool;
    if (!pool)
        return;
    const uint64_t earlier_ns = pool->latest.cpu_ns;
    memcpy(&pool->latest, sample, sample_words(sample) * sizeof(uint64_t));
    if ((pool->latest.cpu_ns += earlier_ns) < pool->due_ns)
        return;
    sample_write(&rewriter->samples, &pool->latest);
    pool->latest.cpu_ns = 0;
    rewriter->random = hash_word(rewriter->random, sample->ticks);
    pool->due_ns = sample_ns / 2 + rewriter->random % sample_ns;
}

static void add_samples(struct rewriter *rewriter, struct cursor in, struct day_clock clock)
{
    const struct thinning_record *thinning = &rewriter->aim.thinning;
    for (struct sample sample; sample_next(&in, &sample);) {
        if (!thinning->sample_ns || !sample.ticks || sample.kind == SAMPLE_START ||
            sample.kind == SAMPLE_STOP ||
            thinning_slice_after(thinning, clock, sample.ticks).from_ticks <= sample.ticks)
            sample_write(&rewriter->samples, &sample);
        else
            pool_sample(rewriter, &sample);
    }
    if (rewriter->samples.size >= GATHERED_BYTES)
        flush(rewriter, BLOCK_SAMPLES, &rewriter->samples);
}

void rewriter_add(struct rewriter *rewriter, struct reader *reader, const struct block *block)
{
    const struct anchor origin = rewriter->aim.origin;
    const struct day_clock clock = day_clock_at(origin, origin, block->anchor);
    if (block->anchor.ticks > rewriter->anchor.ticks)
        rewriter->anchor = block->anchor;
    if (block->kind == BLOCK_EVENTS) {
        const struct chunk *chunk = reader_chunk(reader);
        if (chunk)
            thinner_add(rewriter->thinner, chunk, block->anchor);
        take_events(rewriter);
    } else if (block->kind == BLOCK_RECORDS) {
        add_records(rewriter, reader_payload(reader), clock);
    } else if (block->kind == BLOCK_SAMPLES && !block->sequence) {
        add_samples(rewriter, reader_payload(reader), clock);
    } else {
        const struct cursor payload = reader_payload(reader);
        pack(rewriter, *block, &(struct buffer){(uint8_t *)payload.next, payload.left});
    }
}

struct thinning_record rewriter_finish(struct rewriter *rewriter)
{
    const struct thinning_record thinning = thinner_finish(rewriter->thinner);
    take_events(rewriter);
    TABLE_EACH (struct sample_pool, pool, &rewriter->pools) {
        pool->latest.ticks = 0;
        if (pool->latest.cpu_ns)
            sample_write(&rewriter->samples, &pool->latest);
    }
    flush(rewriter, BLOCK_SAMPLES, &rewriter->samples);
    record_write(&rewriter->records, &thinning_layout, &thinning);
    flush(rewriter, BLOCK_RECORDS, &rewriter->records);
    return thinning;
}
