/* A run of one thread's events: as rows while in memory, and as columns when stored.
 *
 * A chunk brings its own signatures, so it can be read alone, and the table of them stays bounded
 * when tags or sizes never repeat. */
#pragma once

#include "trace/block.h"
#include "trace/event.h"

#define SIGNATURE_BITS 12
#define CHUNK_SIGNATURES (1U << SIGNATURE_BITS)
#define CHUNK_ROWS 16384U
#define CHUNK_VALUES 16384U

struct row {
    uint64_t enter_ticks; /* For a part, the end of the event that it belongs to. */
    uint64_t packed;      /* The duration in ticks, above the signature's index. */
};

static inline struct row row_of(uint32_t signature, uint64_t enter_ticks, uint64_t ticks)
{
    return (struct row){enter_ticks, ticks << SIGNATURE_BITS | signature};
}

static inline uint32_t row_signature(struct row row)
{
    return row.packed & (CHUNK_SIGNATURES - 1);
}

static inline uint64_t row_ticks(struct row row)
{
    return row.packed >> SIGNATURE_BITS;
}

struct chunk {
    uint64_t first_event; /* The id of the first row. */
    uint32_t sequence;
    uint32_t row_count, signature_count, value_count;
    struct signature signatures[CHUNK_SIGNATURES];
    struct row rows[CHUNK_ROWS];
    uint64_t values[CHUNK_VALUES]; /* For each row with FLAG_VALUES: a count, then that many. */
};

/* When its last event ended. Zero if it has none. */
static inline uint64_t chunk_end_ticks(const struct chunk *chunk)
{
    const struct row last = chunk->row_count ? chunk->rows[chunk->row_count - 1] : (struct row){0};
    return last.enter_ticks + row_ticks(last);
}

/* Whether all counts and indexes stay within the chunk. Needed for one that a file held. */
bool chunk_is_sound(const struct chunk *chunk);

enum {
    CHUNK_COLUMNS = 9
};

/* Working memory. All zero is ready for use. */
struct chunk_encoder {
    struct packer packer;
    struct buffer columns[CHUNK_COLUMNS];
    struct buffer scratch;
    bool is_thinning;   /* Its blocks are of the kind BLOCK_THINNED. */
    bool prefers_speed; /* Times go into bit planes, and Huffman codes are skipped unless the chunk
                           has much else. */
};

void chunk_encoder_free(struct chunk_encoder *encoder);

/* Appends the chunk to `out` as a block. False without memory. */
bool chunk_encode(struct chunk_encoder *encoder, const struct chunk *chunk, struct anchor anchor,
                  struct buffer *out);

/* A bound on the rows of a stored chunk. It is close for one that is full or thinned. */
uint32_t chunk_most_rows(const struct block *block);

/* False if the payload is no sound chunk. `scratch` is working memory. */
bool chunk_decode(const struct block *block, struct cursor payload, struct buffer *scratch,
                  struct chunk *chunk);
