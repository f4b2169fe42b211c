/* Reads the blocks of one rank: its stream, then what a rank that never finished left behind.
 *
 * Damage does not make reading fail. What can be trusted is returned, and reader_damage() tells of
 * the rest. Each thread's chunks come once each, in order, up to the first one that is missing. */
#pragma once

#include "trace/chunk.h"
#include "trace/heartbeat.h"
#include "trace/run.h"

struct reader;

/* NULL if there is no stream that this version can read. */
struct reader *reader_open(const struct run *run, uint32_t rank, struct error *error);
void reader_close(struct reader *reader);

/* The same, without what an unfinished rank holds beyond its stream. */
struct reader *reader_open_stream(const struct run *run, uint32_t rank, struct error *error);

/* Events that were thinned for one analysis, in one file. */
struct thinned_events {
    int descriptor;
    struct table ranks; /* struct thinned_rank */
};

struct thinned_rank {
    uint64_t rank;
    uint64_t from_bytes, to_bytes;
};

/* For those who read only events. If the run has such events of this rank, it reads those. */
struct reader *reader_open_events(const struct run *run, uint32_t rank, struct error *error);

/* Reads blocks that lie in memory, which it takes over. NULL without memory. */
struct reader *reader_over(struct buffer *blocks);

/* Views of the ranks' files at one time. While a run has these, each rank reads the same however
 * often it is opened, although its job may be running. For one thread at a time. NULL without
 * memory. */
struct rank_views *rank_views_create(void);
void rank_views_destroy(struct rank_views *views);

/* What a rank has recorded since its stream was `from_bytes` long: the stream up to `to_bytes`, and
 * then these blocks. */
struct increment {
    uint64_t from_bytes, to_bytes;
    struct buffer blocks;
};

/* Has the rank read as that and no more. Takes over the blocks. */
void rank_views_put_increment(struct rank_views *views, uint32_t rank, struct increment *increment);

/* The next block's header, or NULL at the end. Its payload is read only on demand. Thinned events
 * come as BLOCK_EVENTS too. */
const struct block *reader_next(struct reader *reader);

/* Where the current block ends. */
uint64_t reader_next_offset(const struct reader *reader);

/* Reads bytes of the stream's file, which may have grown since it was opened. */
int reader_read_bytes(const struct reader *reader, void *data, size_t size, uint64_t offset);

/* A bound on the events of the present block, from its header alone. */
uint32_t reader_most_events(const struct reader *reader);

/* Offsets below this mean nothing once the stream has been thinned again. Zero if it never was. */
uint64_t reader_thinned_end(const struct reader *reader);

/* Widens a range to take in the current block. */
void reader_mark(const struct reader *reader, struct block_range *range);

/* Goes on only within this range, and of its events reads only this thread's. */
void reader_narrow(struct reader *reader, struct block_range range, uint32_t thread);

/* The payload of the current block, valid until the next one is read. Empty if it is damaged. */
struct cursor reader_payload(struct reader *reader);

/* The current block of events, decoded. NULL if it is damaged. */
const struct chunk *reader_chunk(struct reader *reader);

/* What was wrong so far, as the end of a sentence about the stream. NULL if nothing was. */
const char *reader_damage(const struct reader *reader);
