/* A sequence of records that moves to the worker's scratch file when it outgrows its memory.
 *
 * A record is a struct of 64-bit words, and blocks of them are packed. Failures go to the worker,
 * which must stay where it is until the spool is closed. */
#pragma once

#include "analysis/engine/packed_rows.h"
#include "analysis/engine/worker.h"
#include "util/array.h"

/* A part of a spool that can be read on its own. */
struct segment {
    uint64_t start, end;
};

struct spool {
    struct open_block open;
    size_t words;
    struct worker *worker;
    struct array slots; /* Where in the file its first bytes lie. */
    struct buffer held; /* The bytes after those, fewer than fill a slot. */
    uint64_t segment_start;
    struct spool_reader *reader;
};

void spool_open(struct spool *spool, struct worker *worker, size_t record_bytes);
void spool_close(struct spool *spool);

/* Stores the open block, and starts another. False without memory. */
bool spool_turn_block(struct spool *spool);

void spool_put_slowly(struct spool *spool, const void *record);

HOT void spool_put_sized(struct spool *spool, const void *record, size_t record_bytes)
{
    uint64_t copy[PACKED_MAX_COLUMNS]; /* So that the record can stay in registers. */
    if (!block_put(&spool->open, record, record_bytes))
        spool_put_slowly(spool, copy_words(copy, record, record_bytes));
}

/* Takes a pointer to a record of the spool's type. */
#define spool_put(spool, ...) spool_put_sized(spool, __VA_ARGS__, sizeof *(__VA_ARGS__))

HOT void spool_put_row(struct spool *spool, const uint64_t *row)
{
    if (LIKELY(spool->open.next != spool->open.end) || spool_turn_block(spool))
        row_copy(spool->open.next++, row, spool->words);
}

/* Adds them as a block of their own. It has the form that a shuffle delivers to. */
void spool_put_rows(void *spool, struct rows rows);

/* The records since the last cut. */
struct segment spool_cut(struct spool *spool);

enum spool_reading {
    SPOOL_BACKWARDS = 1 << 0,
    SPOOL_LAST_TIME = 1 << 1, /* Scratch space is given back as it is read. */
    SPOOL_SPARINGLY = 1 << 2, /* In small pieces, since many are read side by side. */
};

struct spool_reader {
    const uint64_t *next, *end; /* Of `unpacked`. */
    size_t words;
    struct spool *spool;
    unsigned way; /* enum spool_reading */
    struct segment unread;
    size_t taken, filled; /* Of `bytes`, which begin or end with what is unread. */
    uint64_t record[PACKED_MAX_COLUMNS];
    struct unpacked_rows unpacked;
    uint8_t bytes[PACKED_MAX_BYTES(BLOCK_ROWS, PACKED_MAX_COLUMNS) + 16];
};

void spool_read(struct spool_reader *reader, struct spool *spool, struct segment segment,
                unsigned way);

/* These start the spool's own reader, which takes no room on the stack, on all records so far. */
struct spool_reader *spool_read_all_as(struct spool *spool, unsigned way);

static inline struct spool_reader *spool_read_all(struct spool *spool)
{
    return spool_read_all_as(spool, 0);
}

/* Moves `next` and `end` to the next block. False if there is none, and soon after the worker has
 * failed or run out of time. */
bool spool_next_block(struct spool_reader *reader);

/* The next row, valid until the one after, or NULL at the end. */
HOT const uint64_t *spool_next_row(struct spool_reader *reader)
{
    if (UNLIKELY(reader->next == reader->end) && !spool_next_block(reader))
        return NULL;
    return reader->next++;
}

/* Loops over the rows of a reader that has given none yet. Its body cannot use `break`. */
#define SPOOL_EACH_ROW(row, reader)                                                                \
    while (spool_next_block(reader))                                                               \
        for (const uint64_t *(row) = (reader)->next, *const end_of_rows = (reader)->end;           \
             (row) < end_of_rows; (row)++)

/* As spool_next_row, but it gives a record, which is slower. */
const void *spool_next(struct spool_reader *reader);
