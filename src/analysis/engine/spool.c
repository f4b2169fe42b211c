#include "analysis/engine/spool.h"

#include <stdlib.h>

#include "util/memory.h"

#define SPARING_READ_BYTES ((size_t)16 << 10)

/* A block has its size before and behind it, so that it can be found from either side. */
typedef uint16_t block_size;

struct slot {
    uint32_t number;
    uint32_t wanted_bytes; /* Not yet read for the last time. At zero it has been given back. */
};

void spool_open(struct spool *spool, struct worker *worker, size_t record_bytes)
{
    *spool = (struct spool){
        .words = record_bytes / sizeof(uint64_t),
        .worker = worker,
        .slots = ARRAY_OF(struct slot),
    };
}

void spool_close(struct spool *spool)
{
    ARRAY_EACH (const struct slot, slot, &spool->slots)
        if (slot->wanted_bytes)
            spill_release(&spool->worker->spill_file, slot->number);
    array_free(&spool->slots);
    buffer_free(&spool->held);
    free(spool->reader);
    spool->reader = NULL;
    free(spool->open.first);
    spool->open = (struct open_block){0};
}

static uint64_t stored_bytes(const struct spool *spool)
{
    return (uint64_t)spool->slots.count * SPILL_SLOT_BYTES;
}

static void spill(struct spool *spool)
{
    struct worker *worker = spool->worker;
    struct buffer *held = &spool->held;
    struct slot *slot = array_push(&spool->slots, NULL);
    if (!slot)
        return;
    *slot = (struct slot){spill_write(&worker->spill_file, worker->run, &worker->error, held->data),
                          SPILL_SLOT_BYTES};
    memmove(held->data, held->data + SPILL_SLOT_BYTES, held->size -= SPILL_SLOT_BYTES);
}

static void store(struct spool *spool, struct rows rows)
{
    const size_t count = (size_t)(rows.end - rows.first);
    const size_t max_bytes = PACKED_MAX_BYTES(count, spool->words) + 2 * sizeof(block_size);
    uint8_t *room = count ? buffer_reserve(&spool->held, max_bytes) : NULL;
    if (!room)
        return;
    block_size size = (block_size)rows.packed.left;
    if (size)
        memcpy(room + sizeof size, rows.packed.next, size);
    else
        size = (block_size)rows_pack(rows, spool->words, room + sizeof size);
    memcpy(room, &size, sizeof size);
    memcpy(room + sizeof size + size, &size, sizeof size);
    spool->held.size += size + 2 * sizeof size;
    if (spool->held.size >= SPILL_SLOT_BYTES)
        spill(spool);
}

static void store_open_block(struct spool *spool)
{
    store(spool, block_rows(&spool->open));
    spool->open.next = spool->open.first;
}

bool spool_turn_block(struct spool *spool)
{
    store_open_block(spool);
    return block_restart(&spool->open, spool->words);
}

void spool_put_slowly(struct spool *spool, const void *record)
{
    if (spool_turn_block(spool))
        block_put(&spool->open, record, spool->words * sizeof(uint64_t));
}

void spool_put_rows(void *spool, struct rows rows)
{
    store_open_block(spool);
    store(spool, rows);
}

struct segment spool_cut(struct spool *spool)
{
    store_open_block(spool);
    struct segment segment = {spool->segment_start, stored_bytes(spool) + spool->held.size};
    spool->segment_start = segment.end;
    return segment;
}

void spool_read(struct spool_reader *reader, struct spool *spool, struct segment segment,
                unsigned way)
{
    reader->spool = spool;
    reader->words = spool->words;
    reader->way = way;
    reader->unread = segment;
    reader->taken = reader->filled = reader->unpacked.rows.constant_columns = 0;
    reader->next = reader->end = NULL;
}

struct spool_reader *spool_read_all_as(struct spool *spool, unsigned way)
{
    static struct spool_reader of_nothing; /* Never changed. */
    if (!spool->reader && !(spool->reader = memory_resize(NULL, sizeof *spool->reader)))
        return &of_nothing;
    spool_read(spool->reader, spool, (struct segment){0, spool_cut(spool).end}, way);
    return spool->reader;
}

static bool copy_out(struct spool *spool, struct segment wanted, bool last_time, uint8_t *out)
{
    struct spill_file *file = &spool->worker->spill_file;
    while (wanted.start < MIN(wanted.end, stored_bytes(spool))) {
        struct slot *slot = array_at(&spool->slots, wanted.start / SPILL_SLOT_BYTES);
        const size_t offset = wanted.start % SPILL_SLOT_BYTES;
        const size_t size = MIN(SPILL_SLOT_BYTES - offset, wanted.end - wanted.start);
        if (size > slot->wanted_bytes || !spill_read(file, slot->number, offset, out, size))
            return false;
        if (last_time && !(slot->wanted_bytes -= (uint32_t)size))
            spill_release(file, slot->number);
        wanted.start += size;
        out += size;
    }
    if (wanted.start < wanted.end)
        memcpy(out, spool->held.data + (wanted.start - stored_bytes(spool)),
               wanted.end - wanted.start);
    return true;
}

/* Reads on, next to the bytes that are left. False if it cannot. */
static bool refill(struct spool_reader *reader)
{
    struct segment *unread = &reader->unread;
    const bool backwards = reader->way & SPOOL_BACKWARDS;
    const size_t left = reader->filled - reader->taken;
    const size_t room = MIN(sizeof reader->bytes - left,
                            reader->way & SPOOL_SPARINGLY ? SPARING_READ_BYTES : SIZE_MAX);
    const size_t size = MIN(room, unread->end - unread->start);
    const uint64_t start = backwards ? (unread->end -= size) : (unread->start += size) - size;
    memmove(reader->bytes + (backwards ? size : 0), reader->bytes + reader->taken, left);
    reader->taken = 0;
    reader->filled = left + size;
    return size && copy_out(reader->spool, (struct segment){start, start + size},
                            reader->way & SPOOL_LAST_TIME, reader->bytes + (backwards ? 0 : left));
}

/* The block at this end of the bytes that are left. Empty if they do not hold all of it. */
static struct cursor take_block(struct spool_reader *reader)
{
    const bool backwards = reader->way & SPOOL_BACKWARDS;
    const size_t left = reader->filled - reader->taken;
    block_size size;
    if (left < 2 * sizeof size)
        return (struct cursor){0};
    memcpy(&size, reader->bytes + (backwards ? reader->filled - sizeof size : reader->taken),
           sizeof size);
    const size_t whole = size + 2 * sizeof size;
    if (whole > left)
        return (struct cursor){0};
    const size_t start = backwards ? (reader->filled -= whole) : (reader->taken += whole) - whole;
    return (struct cursor){reader->bytes + start + sizeof size, size};
}

bool spool_next_block(struct spool_reader *reader)
{
    if (reader->taken == reader->filled && reader->unread.start == reader->unread.end)
        return false;
    struct cursor in = take_block(reader);
    if (!in.next && !worker_may_go_on(reader->spool->worker))
        return false;
    while (!in.next && refill(reader))
        in = take_block(reader);
    if (!rows_unpack(&in, reader->words, reader->way & SPOOL_BACKWARDS, &reader->unpacked)) {
        error_set(&reader->spool->worker->error, "a scratch file is damaged");
        spool_read(reader, reader->spool, (struct segment){0}, 0);
        return false;
    }
    reader->next = reader->unpacked.rows.first;
    reader->end = reader->unpacked.rows.end;
    return true;
}

const void *spool_next(struct spool_reader *reader)
{
    const uint64_t *row = spool_next_row(reader);
    return row ? row_load(reader->record, row, reader->words * sizeof *row) : NULL;
}
