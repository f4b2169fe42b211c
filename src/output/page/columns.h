/* A table of signed numbers, stored column by column so that it compresses well.
 *
 * Packed, it is varints: the numbers of rows and columns, each column's size in bytes, and then the
 * values in zigzag form. A column's trailing zeros are left out. src/viewer/data/columns.js reads
 * it. */
#pragma once

#include <string.h>

#include "util/buffer.h"
#include "util/common.h"

#define MAX_COLUMNS 32
#define FEW_ZEROS 8

/* All zero is an empty table. */
struct columns {
    struct buffer data[MAX_COLUMNS];
    uint64_t filled[MAX_COLUMNS]; /* How many rows each buffer holds. */
    uint64_t rows;
};

/* Writes the zeros that a column has had since its last value. False without memory. */
bool columns_make_room(struct columns *columns, size_t column);

/* Each column gets code of its own, whose branches are easy to predict. */
HOT void columns_add_row(struct columns *columns, const int64_t *values, size_t count)
{
#pragma GCC unroll 32
    for (size_t i = 0; i < count; i++) {
        struct buffer *data = &columns->data[i];
        const size_t zeros = columns->rows - columns->filled[i];
        if (!values[i])
            continue;
        if (LIKELY(zeros <= FEW_ZEROS &&
                   data->size + FEW_ZEROS + VARINT_MAX_BYTES < data->capacity)) {
            memset(data->data + data->size, 0, FEW_ZEROS);
            data->size += zeros;
        } else if (!columns_make_room(columns, i)) {
            continue;
        }
        data->size = (size_t)(varint_write(data->data + data->size, zigzag((uint64_t)values[i])) -
                              data->data);
        columns->filled[i] = columns->rows + 1;
    }
    columns->rows++;
}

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
