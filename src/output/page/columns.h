/* A table of signed numbers, stored column by column so that it compresses well.
 *
 * Packed, it is varints: the numbers of rows and columns, each column's size in bytes, and then the
 * values in zigzag form. A column's trailing zeros are left out. src/viewer/data/columns.js reads
 * it. */
#pragma once

#include "util/buffer.h"

#define MAX_COLUMNS 32

/* All zero is an empty table. */
struct columns {
    struct buffer data[MAX_COLUMNS];
    uint64_t filled[MAX_COLUMNS]; /* How many rows each buffer holds. */
    uint64_t rows;
};

void columns_add_row(struct columns *columns, const int64_t *values, size_t count);

/* Takes the values as arguments. */
#define COLUMNS_ADD(columns, ...)                                                                  \
    columns_add_row(columns, (const int64_t[]){__VA_ARGS__},                                       \
                    sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t))

/* Appends the table to `out`. */
void columns_pack(const struct columns *columns, struct buffer *out);

/* Both leave an empty table. The first keeps its memory. */
void columns_clear(struct columns *columns);
void columns_free(struct columns *columns);

/* JavaScript has 53 bits, so an id or a real number goes into two columns. */
struct halves {
    int64_t high, low;
};

static inline struct halves halves_of(uint64_t bits)
{
    return (struct halves){(int64_t)(bits >> 32), (int64_t)(bits & UINT32_MAX)};
}
