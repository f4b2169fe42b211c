/* Up to a few thousand nodes of one location whose events follow each other, as columns of varints
 * and as rows. */
#pragma once

#include "analysis/analysed/node.h"

enum node_column {
    COLUMN_SIGNATURES,
    COLUMN_SHAPE, /* All that repeats when the program does. */
    COLUMN_GAPS,  /* These three have each number's first byte, */
    COLUMN_LENGTHS,
    COLUMN_LEADS,
    COLUMN_HIGH_BYTES, /* and this one the others. */
    COLUMN_VALUES,
    NODE_COLUMNS
};

#define RECENT_CAUSES 64

/* What both sides know of the block so far, so that it need not be stored. */
struct block_history {
    uint64_t exit_ticks;
    int64_t edge_ns;
    uint64_t cause_events[RECENT_CAUSES], values[EDGE_KINDS];
};

struct block_encoder {
    uint32_t rank, count;
    uint32_t to_region;
    struct block_history history;
    struct table signatures;
    uint32_t recent_signatures[256];
    struct buffer columns[NODE_COLUMNS];
    struct packer packer;
};

void block_encoder_init(struct block_encoder *encoder);
void block_encoder_free(struct block_encoder *encoder);

/* `rank` must be set. Of the node's own fields, only its times, distances, edges, class and marks
 * are read. */
void block_encoder_add(struct block_encoder *encoder, const struct node *node);

/* Appends the nodes to `out` as one block of a stream, and starts afresh. False without memory. */
bool block_encoder_finish(struct block_encoder *encoder, struct buffer *out);

struct node_row {
    uint64_t enter_ticks, exit_ticks;
    int64_t enter_ns, exit_ns;
    uint32_t to_call, to_region;
    uint32_t first_edge, first_value; /* The next row's are their ends. */
    uint16_t signature;
    uint8_t marks;
};

struct classed_signature {
    struct signature signature;
    uint64_t class;
};

/* All zero is ready for use. */
struct node_block {
    struct array rows, signatures, edges, values;
};

/* False if the payload is not that of `count` nodes, or without memory. */
bool block_decode(struct node_block *block, struct cursor payload, uint32_t count,
                  const struct timeline *timeline, uint32_t rank);
void node_block_free(struct node_block *block);

/* As timeline_ns. `piece` starts as zeros, and serves one rank. */
HOT int64_t ticks_to_ns(struct fit_piece *piece, const struct timeline *timeline, uint32_t rank,
                        uint64_t ticks)
{
    if (UNLIKELY(ticks - piece->first_ticks >= piece->length_ticks))
        *piece = timeline_piece(timeline, rank, ticks);
    const double ns = (double)(int64_t)(ticks - piece->base.ticks) * piece->ns_per_tick;
    return LIKELY(ns >= 0 && ns < (double)MAX_NS) ? piece->base.ns + (int64_t)(ns + 0.5)
                                                  : piece_ns(piece, ticks);
}
