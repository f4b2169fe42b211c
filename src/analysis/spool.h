/* A sequence of records that moves to a nameless scratch file when it outgrows its memory.
 *
 * A record is a struct of 64-bit words. Each word is stored as its difference from the same word
 * of the record before, which makes most of them a single byte. Failures go to the worker. */
#pragma once

#include "analysis/worker.h"

#define SPOOL_MOST_WORDS 16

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
    uint64_t previous[SPOOL_MOST_WORDS];
};

void spool_open(struct spool *spool, struct worker *worker, size_t record_bytes);
void spool_close(struct spool *spool);

void spool_put(struct spool *spool, const void *record);

/* The records since the last cut. */
struct segment spool_cut(struct spool *spool);

struct spool_reader {
    struct spool *spool;
    struct segment unread;
    size_t next, filled;
    uint64_t record[SPOOL_MOST_WORDS];
    uint8_t bytes[16384];
};

void spool_read(struct spool_reader *reader, struct spool *spool, struct segment segment);

/* The next record, valid until the one after, or NULL at the end. */
const void *spool_next(struct spool_reader *reader);
