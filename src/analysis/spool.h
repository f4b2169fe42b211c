/* A sequence of records that moves to a nameless scratch file when it outgrows its memory.
 *
 * A record is a struct of 64-bit words. A block of them is stored by columns, each word as its
 * difference from the one above, in as few bytes as the column needs. Failures go to the worker. */
#pragma once

#include <string.h>

#include "analysis/worker.h"
#include "util/common.h"

#define SPOOL_BLOCK_WORDS ((size_t)1536)

/* A stretch of a spool that can be read on its own. */
struct segment {
    uint64_t start, end;
};

struct spool {
    struct worker *worker;
    size_t words;
    int descriptor;
    uint64_t file_bytes, segment_start;
    struct buffer held;
    uint64_t *block, *next, *end; /* The open block. */
};

void spool_open(struct spool *spool, struct worker *worker, size_t record_bytes);
void spool_close(struct spool *spool);

/* Stores the open block, and starts another. False without memory. */
bool spool_turn_block(struct spool *spool);

HOT void spool_put(struct spool *spool, const void *record)
{
    if (UNLIKELY(spool->next == spool->end) && !spool_turn_block(spool))
        return;
    memcpy(spool->next, record, spool->words * sizeof(uint64_t));
    spool->next += spool->words;
}

/* The records since the last cut. */
struct segment spool_cut(struct spool *spool);

struct spool_reader {
    struct spool *spool;
    struct segment unread;
    const uint64_t *record, *last; /* Within `block`. */
    uint64_t block[SPOOL_BLOCK_WORDS];
    size_t taken, filled; /* Of `bytes`. */
    uint8_t bytes[2 * SPOOL_BLOCK_WORDS * sizeof(uint64_t)];
};

void spool_read(struct spool_reader *reader, struct spool *spool, struct segment segment);

/* Returns the first record of the next block, or NULL. */
const void *spool_next_block(struct spool_reader *reader);

/* The next record, valid until the one after, or NULL at the end. */
HOT const void *spool_next(struct spool_reader *reader)
{
    if (UNLIKELY(reader->record == reader->last))
        return spool_next_block(reader);
    return reader->record += reader->spool->words;
}
