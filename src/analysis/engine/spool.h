/* A sequence of records that moves to a scratch file when it outgrows its memory.
 *
 * A record is a struct of 64-bit words, and blocks of them are packed. Failures go to the worker.
 */
#pragma once

#include "analysis/engine/packed_rows.h"
#include "analysis/engine/scratch.h"
#include "analysis/engine/worker.h"
#include "util/array.h"
#include "util/words.h"

#define SPOOL_HELD_BYTES ((size_t)256 << 10)
#define SPOOL_READ_BYTES ((size_t)32 << 10) /* At least one packed block. */

/* A stretch of a spool that can be read on its own. */
struct segment {
    uint64_t start, end;
};

struct spool {
    uint64_t *next, *end, *block; /* The open block. */
    size_t words;
    struct worker *worker;
    struct scratch_file own_file;
    struct scratch_file *shared_file; /* If set, it is used instead. */
    struct array extents;             /* Where in the file its bytes lie. */
    uint64_t stored_bytes, segment_start;
    size_t max_held_bytes;
    struct buffer held;
    struct spool_reader *reader;
};

void spool_open(struct spool *spool, struct worker *worker, size_t record_bytes);
void spool_close(struct spool *spool);

/* Stores the open block, and starts another. False without memory. */
bool spool_turn_block(struct spool *spool);

/* Returns the copy, which lasts until the next is put, or NULL without memory. */
HOT const void *spool_put_sized(struct spool *spool, const void *record, size_t record_bytes)
{
    if (UNLIKELY(spool->next == spool->end) && !spool_turn_block(spool))
        return NULL;
    uint64_t *place = spool->next;
    spool->next += record_bytes / sizeof *place;
    return copy_words(place, record, record_bytes);
}

/* Takes a pointer to a record of the spool's type. */
#define spool_put(spool, ...) ((void)spool_put_sized(spool, __VA_ARGS__, sizeof *(__VA_ARGS__)))

/* The records since the last cut. */
struct segment spool_cut(struct spool *spool);

struct spool_reader {
    const uint64_t *record, *last; /* Within `block`. */
    ptrdiff_t step;                /* In words. */
    struct spool *spool;
    struct segment unread;
    size_t taken, filled; /* Of `bytes`. */
    uint64_t block[PACKED_BLOCK_WORDS + PACKED_SPARE_WORDS];
    uint8_t bytes[SPOOL_READ_BYTES];
};

void spool_read(struct spool_reader *reader, struct spool *spool, struct segment segment);

/* These start the spool's own reader, which takes no room on the stack, on all records so far. */
struct spool_reader *spool_read_all(struct spool *spool);
struct spool_reader *spool_read_all_backwards(struct spool *spool);

/* Returns the first record of the next block, or NULL. */
const void *spool_next_block(struct spool_reader *reader);

/* The next record, valid until the one after, or NULL at the end. */
HOT const void *spool_next(struct spool_reader *reader)
{
    if (UNLIKELY(reader->record == reader->last))
        return spool_next_block(reader);
    return reader->record += reader->step;
}
