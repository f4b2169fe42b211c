#include "analysis/engine/spool.h"

#include <stdlib.h>

#include "util/memory.h"

/* A block has its size before and behind it, so that it can be found from either side. */
typedef uint32_t block_size;

#define MAX_BLOCK_BYTES (PACKED_MAX_BYTES(PACKED_BLOCK_WORDS) + 2 * sizeof(block_size))

/* It reaches up to the start of the next. */
struct extent {
    uint64_t start, file_offset;
};

void spool_open(struct spool *spool, struct worker *worker, size_t record_bytes)
{
    *spool = (struct spool){
        .words = record_bytes / sizeof(uint64_t),
        .worker = worker,
        .own_file = scratch_for(worker->run, &worker->error),
        .extents = ARRAY_OF(struct extent),
        .max_held_bytes = SPOOL_HELD_BYTES,
    };
}

void spool_close(struct spool *spool)
{
    scratch_close(&spool->own_file);
    array_free(&spool->extents);
    buffer_free(&spool->held);
    free(spool->reader);
    spool->reader = NULL;
    free(spool->block);
    spool->block = spool->next = spool->end = NULL;
}

static struct scratch_file *file_of(struct spool *spool)
{
    return spool->shared_file ? spool->shared_file : &spool->own_file;
}

static void spill(struct spool *spool)
{
    const struct extent *last = array_last(&spool->extents);
    const struct extent fresh = {
        spool->stored_bytes, scratch_append(file_of(spool), spool->held.data, spool->held.size)};
    if (!last || fresh.start - last->start != fresh.file_offset - last->file_offset)
        if (!array_push(&spool->extents, &fresh))
            spool->held.size = 0;
    spool->stored_bytes += spool->held.size;
    buffer_clear(&spool->held);
}

static void store_block(struct spool *spool)
{
    if (spool->next == spool->block)
        return;
    const size_t count = (size_t)(spool->next - spool->block) / spool->words;
    uint8_t *room = buffer_reserve(&spool->held, MAX_BLOCK_BYTES);
    spool->next = spool->block;
    if (!room)
        return;
    const block_size size =
        (block_size)rows_pack(spool->block, count, spool->words, room + sizeof size);
    memcpy(room, &size, sizeof size);
    memcpy(room + sizeof size + size, &size, sizeof size);
    spool->held.size += size + 2 * sizeof size;
    if (spool->held.size + MAX_BLOCK_BYTES > spool->max_held_bytes)
        spill(spool);
}

bool spool_turn_block(struct spool *spool)
{
    store_block(spool);
    if (!spool->block &&
        (spool->block = memory_allocate(PACKED_BLOCK_WORDS + PACKED_SPARE_WORDS, sizeof(uint64_t))))
        spool->end = spool->block + PACKED_BLOCK_WORDS / spool->words * spool->words;
    spool->next = spool->block;
    return spool->block;
}

struct segment spool_cut(struct spool *spool)
{
    store_block(spool);
    struct segment segment = {spool->segment_start, spool->stored_bytes + spool->held.size};
    spool->segment_start = segment.end;
    return segment;
}

void spool_read(struct spool_reader *reader, struct spool *spool, struct segment segment)
{
    reader->spool = spool;
    reader->unread = segment;
    reader->step = (ptrdiff_t)spool->words;
    reader->taken = reader->filled = 0;
    reader->record = reader->last = NULL;
}

struct spool_reader *spool_read_all(struct spool *spool)
{
    static struct spool_reader of_nothing; /* Never changed. */
    if (!spool->reader && !(spool->reader = memory_resize(NULL, sizeof *spool->reader)))
        return &of_nothing;
    spool_read(spool->reader, spool, (struct segment){0, spool_cut(spool).end});
    return spool->reader;
}

struct spool_reader *spool_read_all_backwards(struct spool *spool)
{
    struct spool_reader *reader = spool_read_all(spool);
    if (reader->spool)
        reader->step = -reader->step;
    return reader;
}

static bool copy_out(struct spool *spool, struct segment wanted, uint8_t *out)
{
    const struct extent *extents = spool->extents.items;
    while (wanted.start < MIN(wanted.end, spool->stored_bytes)) {
        const size_t next = array_count_up_to(&spool->extents, wanted.start);
        const struct extent *extent = &extents[next - 1];
        const uint64_t end = next < spool->extents.count ? extent[1].start : spool->stored_bytes;
        const size_t size = MIN(end, wanted.end) - wanted.start;
        if (!scratch_read(file_of(spool), out, size,
                          extent->file_offset + (wanted.start - extent->start)))
            return false;
        wanted.start += size;
        out += size;
    }
    if (wanted.start < wanted.end)
        memcpy(out, spool->held.data + (wanted.start - spool->stored_bytes),
               wanted.end - wanted.start);
    return true;
}

/* Gives back the bytes that are left, and reads on from there. */
static void refill(struct spool_reader *reader)
{
    struct segment *unread = &reader->unread;
    const size_t left = reader->filled - reader->taken;
    const size_t size = MIN(sizeof reader->bytes, unread->end - unread->start + left);
    const uint64_t start = reader->step > 0 ? unread->start - left : unread->end + left - size;
    if (reader->step > 0)
        unread->start = start + size;
    else
        unread->end = start;
    reader->taken = 0;
    reader->filled = size;
    if (!copy_out(reader->spool, (struct segment){start, start + size}, reader->bytes))
        reader->filled = unread->start = unread->end = 0;
}

/* The block at this end of the bytes that are left. Empty if they do not hold all of it. */
static struct cursor take_block(struct spool_reader *reader)
{
    const size_t left = reader->filled - reader->taken;
    block_size size;
    if (left < 2 * sizeof size)
        return (struct cursor){0};
    memcpy(&size, reader->bytes + (reader->step > 0 ? reader->taken : reader->filled - sizeof size),
           sizeof size);
    const size_t whole = size + 2 * sizeof size;
    if (whole > left)
        return (struct cursor){0};
    const size_t start = reader->step > 0 ? reader->taken : reader->filled - whole;
    if (reader->step > 0)
        reader->taken += whole;
    else
        reader->filled -= whole;
    return (struct cursor){reader->bytes + start + sizeof size, size};
}

const void *spool_next_block(struct spool_reader *reader)
{
    if (!reader->spool)
        return NULL;
    const size_t words = reader->spool->words;
    struct cursor in = take_block(reader);
    if (!in.left) {
        refill(reader);
        if (!reader->filled)
            return NULL;
        in = take_block(reader);
    }
    const size_t count = rows_unpack(&in, words, reader->block, PACKED_BLOCK_WORDS / words);
    if (!count) {
        error_set(&reader->spool->worker->error, "a scratch file is damaged");
        return NULL;
    }
    const uint64_t *ends[] = {reader->block, reader->block + (count - 1) * words};
    reader->last = ends[reader->step > 0];
    return reader->record = ends[reader->step < 0];
}
