/* Blocks of records, held column by column, and their packed form. Never stored in a run.
 *
 * A record is a struct of 64-bit words. In a block it is a row, whose words lie COLUMN_WORDS apart.
 * So packing works on whole vectors, and a reader loads only the fields that it uses.
 *
 * A column that is constant, rises evenly, or repeats another one costs a few bytes for the whole
 * block. Any other takes as many bits for each row as its largest step needs, or as few as tell its
 * values apart. So a record may be wide and redundant, and still cost little. */
#pragma once

#include <string.h>

#include "util/array.h"
#include "util/buffer.h"
#include "util/words.h"

#define PACKED_MAX_COLUMNS ((size_t)18)
#define BLOCK_ROWS ((size_t)256)

/* Unpacking may overrun into the spare words, which also put a row's into different cache sets. */
#define COLUMN_WORDS (BLOCK_ROWS + 24)

#define PACKED_MAX_BYTES(rows, columns) ((((rows) + 12) * (columns) + 2) * sizeof(uint64_t))

/* Written out, since a loop is unrolled too late for a record to be kept in registers. */
#define FOR_WORD(i, bytes, statement)                                                              \
    if ((i) < (bytes) / sizeof(uint64_t)) {                                                        \
        const size_t word = i;                                                                     \
        statement;                                                                                 \
    }
#define FOR_3_WORDS(i, ...)                                                                        \
    FOR_WORD(i, __VA_ARGS__) FOR_WORD((i) + 1, __VA_ARGS__) FOR_WORD((i) + 2, __VA_ARGS__)
#define FOR_9_WORDS(i, ...)                                                                        \
    FOR_3_WORDS(i, __VA_ARGS__) FOR_3_WORDS((i) + 3, __VA_ARGS__) FOR_3_WORDS((i) + 6, __VA_ARGS__)
#define FOR_EACH_WORD(...) FOR_9_WORDS(0, __VA_ARGS__) FOR_9_WORDS(9, __VA_ARGS__)

HOT void row_store(uint64_t *row, const void *record, size_t record_bytes)
{
    FOR_EACH_WORD(record_bytes, row[word * COLUMN_WORDS] = ((const uint64_t *)record)[word]);
}

/* For two 32-bit members that share a word of a record, just before it is put. Loading them as one
 * word right after they were stored would stall. */
HOT void join_halves(uint32_t *first)
{
    typedef uint32_t halves __attribute__((vector_size(8), aligned(4), may_alias));
    uint32_t second = first[1];
    __asm__("" : "+r"(second)); /* Or the compiler would see that nothing changes. */
    *(halves *)first = (halves){first[0], second};
}

static inline void row_copy(uint64_t *to, const uint64_t *from, size_t columns)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < columns; i++)
        to[i * COLUMN_WORDS] = from[i * COLUMN_WORDS];
}

/* Returns `record`. */
HOT void *row_load(void *record, const uint64_t *row, size_t record_bytes)
{
    FOR_EACH_WORD(record_bytes,
                  memcpy((uint64_t *)record + word, &row[word * COLUMN_WORDS], sizeof *row));
    return record;
}

/* A pointer to a copy of the record, which lasts to the end of the block of code. */
#define ROW_AS(type, row) ((type *)row_load(&(type){}, row, sizeof(type)))

/* Adds a copy of the record to an array, and returns it. NULL without memory. */
HOT void *row_add_to(struct array *array, const uint64_t *row, size_t record_bytes)
{
    void *record = LIKELY(array->count < array->capacity)
                       ? (char *)array->items + array->count++ * record_bytes
                       : array_push(array, NULL);
    return record ? row_load(record, row, record_bytes) : NULL;
}

/* One 64-bit field of a row that holds a record of this type. */
#define ROW_FIELD(row, type, field) ((row)[offsetof(type, field) / sizeof(uint64_t) * COLUMN_WORDS])

/* A block that is being filled. All zero is a full one without rows. Its `first` is to be freed. */
struct open_block {
    uint64_t *next, *end, *first;
};

/* Empties it. False without memory. */
bool block_restart(struct open_block *block, size_t columns);

/* False if it has no room. */
HOT bool block_put(struct open_block *block, const void *record, size_t record_bytes)
{
    if (UNLIKELY(block->next == block->end))
        return false;
    row_store(block->next++, record, record_bytes);
    return true;
}

/* The rows of one block. */
struct rows {
    uint64_t *first, *end;
    struct cursor packed;      /* Empty unless they are at hand in that form too. */
    uint32_t constant_columns; /* Those that are known to be. */
};

static inline struct rows block_rows(const struct open_block *block)
{
    return (struct rows){block->first, block->next};
}

/* Whether a full block is seen at a glance to be in order: the first column of its key that varies
 * rises with each row. */
bool rows_rise(struct rows rows, size_t key_words);

/* Packs one row or more, and may overwrite the rows behind them. Returns the size of what it wrote.
 */
size_t rows_pack(struct rows rows, size_t columns, uint8_t *out);

/* Where blocks of one type are unpacked in turn. `rows` must be zero at first, and
 * nothing may be changed between them: a constant that is there already is not written again. */
struct unpacked_rows {
    struct rows rows; /* Of `block`. */
    uint64_t block[PACKED_MAX_COLUMNS * COLUMN_WORDS];
};

/* Unpacks the next block, the last row first if `reversed`. False if it is cut short or damaged. */
bool rows_unpack(struct cursor *in, size_t columns, bool reversed, struct unpacked_rows *into);
