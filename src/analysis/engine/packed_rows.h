/* Packs rows of 64-bit words, quickly rather than tightly. Never stored in a run.
 *
 * Each word is kept as its difference from the one above. Two columns are taken at a time, and as
 * many rows as fit share one pair of words. */
#pragma once

#include "util/buffer.h"

#define PACKED_MAX_COLUMNS ((size_t)18)

/* So many are packed at a time, which keeps both forms in the first-level cache. */
#define PACKED_BLOCK_WORDS ((size_t)1024)

/* This many past the last row may be read in packing, and overwritten in unpacking. */
#define PACKED_SPARE_WORDS (8 * PACKED_MAX_COLUMNS)

/* An odd column takes the room of two. */
#define PACKED_MAX_BYTES(words) ((4 * (words) / 3 + 3 * PACKED_MAX_COLUMNS) * sizeof(uint64_t))

/* There are two columns or more. Returns the size of what it wrote. */
size_t rows_pack(const uint64_t *rows, size_t count, size_t columns, uint8_t *out);

/* Returns how many rows there are. Zero if they are cut short, or more than `most`. */
size_t rows_unpack(struct cursor *in, size_t columns, uint64_t *rows, size_t most);
