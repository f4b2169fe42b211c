/* Gathers single events into chunks, for those that make one stream from another. */
#pragma once

#include "trace/chunk.h"
#include "util/table.h"

/* An event as a chunk holds it. */
struct stored_event {
    uint64_t id;
    struct signature signature;
    struct row row;         /* Its signature's index does not count. */
    const uint64_t *values; /* With FLAG_VALUES: a count, and then that many. */
};

static inline uint64_t stored_exit_ticks(const struct stored_event *event)
{
    return event->row.enter_ticks + row_ticks(event->row);
}

struct chunk_writer {
    struct chunk *chunk;
    struct table signatures;
    struct chunk_encoder encoder;
    struct buffer *out; /* Gets the blocks, and fails without memory. */

    /* Of the next block. Unless the encoder is thinning, each block raises the sequence. */
    struct anchor anchor;
    uint32_t sequence;
};

/* False without memory. chunk_writer_free is due in either case. */
bool chunk_writer_open(struct chunk_writer *writer, struct buffer *out);
void chunk_writer_free(struct chunk_writer *writer);

/* Begins another chunk if this one is full, or if the id does not follow the one before. */
void chunk_writer_put(struct chunk_writer *writer, const struct stored_event *event);

/* Ends the chunk, unless it is empty. */
void chunk_writer_flush(struct chunk_writer *writer);

/* Ends it in any case. An empty one begins at `id`. */
void chunk_writer_close(struct chunk_writer *writer, uint64_t id);
