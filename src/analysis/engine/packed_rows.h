/* Packs rows of 64-bit words, column by column. Never stored in a run.
 *
 * A column that is constant, rises evenly, or repeats another one costs a few bytes for the whole
 * block. Any other takes as many bits for each row as its largest step needs, or as few as tell its
 * values apart. So a record may be wide and redundant, and still cost little. */
#pragma once

#include "util/buffer.h"
#include "util/common.h"

#define PACKED_MAX_COLUMNS ((size_t)18)

/* So many are packed at a time, which keeps both forms in the first-level cache. */
#define PACKED_BLOCK_WORDS ((size_t)2048)
#define PACKED_BLOCK_ROWS ((size_t)512)

#define PACKED_MAX_BYTES(words) (((words) + 12 * PACKED_MAX_COLUMNS) * sizeof(uint64_t))

static inline size_t rows_per_block(size_t columns)
{
    return MIN(PACKED_BLOCK_WORDS / columns, PACKED_BLOCK_ROWS);
}

/* There are two columns or more, and one row to a block of them. Returns the size of what it wrote.
 */
size_t rows_pack(const uint64_t *rows, size_t count, size_t columns, uint8_t *out);

/* Where blocks of one type are unpacked in turn. `count` must be zero at first, and nothing may be
 * changed between them: a constant that is there already is not written again. */
struct unpacked_rows {
    size_t count;
    uint32_t constant_columns;
    uint64_t words[PACKED_BLOCK_WORDS];
};

/* Unpacks the next block, the last row first if `reversed`. False if it is cut short or damaged. */
bool rows_unpack(struct cursor *in, size_t columns, bool reversed, struct unpacked_rows *rows);
