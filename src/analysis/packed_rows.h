/* Packs rows of 64-bit words by columns, quickly rather than tightly. For scratch files only. */
#pragma once

#include "util/buffer.h"

#define PACKED_MOST_COLUMNS ((size_t)16)
#define PACKED_MOST_BYTES(words) (((words) + 1 + 2 * PACKED_MOST_COLUMNS) * sizeof(uint64_t))

/* One word past the rows must be readable. Returns the size of what it wrote. */
size_t rows_pack(const uint64_t *rows, size_t count, size_t columns, uint8_t *out);

/* Returns how many rows there are. Zero if they are cut short, or more than `most`. */
size_t rows_unpack(struct cursor *in, size_t columns, uint64_t *rows, size_t most);
