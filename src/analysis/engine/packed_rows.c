#include "analysis/engine/packed_rows.h"

#include <string.h>

#include "util/common.h"

typedef uint64_t pair __attribute__((vector_size(16), aligned(1), may_alias));

/* The packed form is the count, and then for each two columns, from the last to the first, a
 * heading and their differences. */
struct __attribute__((packed)) heading {
    pair first;
    uint8_t rows_per_word; /* Zero if all are the same. */
};

#define EACH_DENSITY(apply) apply(1) apply(2) apply(3) apply(4) apply(5) apply(8)

/* The bits in which some difference is unlike the bit below. The highest is the one that its sign
 * needs. */
static pair changing_bits(const uint64_t *column, size_t count, size_t columns)
{
    pair bits = {0, 0};
    pair above = *(const pair *)column;
#pragma GCC unroll 8
    for (size_t row = 1; row < count; row++) {
        const pair words = *(const pair *)(column + row * columns);
        const pair difference = above - words;
        bits |= difference ^ difference << 1;
        above = words;
    }
    return bits;
}

/* The quicker test, for columns that look as if they never change. */
static bool are_constant(const uint64_t *column, size_t count, size_t columns, bool both)
{
    const pair first = *(const pair *)column;
    pair bits = first ^ *(const pair *)(column + (count - 1) * columns);
    if (bits[0] || (both && bits[1]))
        return false;
#pragma GCC unroll 8
    for (size_t row = 1; row < count; row++)
        bits |= first ^ *(const pair *)(column + row * columns);
    return !bits[0] && !(both && bits[1]);
}

static uint8_t rows_per_word_for(uint64_t bits)
{
    const int rows = bits ? 64 / (64 - __builtin_clzll(bits)) : 0;
    return (uint8_t)(rows >= 8 ? 8 : MIN(rows, 5));
}

/* Added to a difference, it makes it a field without a sign. */
HOT uint64_t bias_for(unsigned rows_per_word)
{
    return rows_per_word == 1 ? 0 : UINT64_C(1) << (64 / rows_per_word - 1);
}

HOT void pack_columns(const uint64_t *column, size_t words, size_t columns, unsigned rows_per_word,
                      pair *out)
{
    const unsigned bits = 64 / rows_per_word;
    pair biases = {0, 0};
    for (unsigned i = 0; i < rows_per_word; i++)
        biases += bias_for(rows_per_word) << i * bits;
    pair above = *(const pair *)column;
    for (size_t word = 0; word < words; word++) {
        pair fields = biases;
#pragma GCC unroll 8
        for (unsigned i = 0; i < rows_per_word; i++, column += columns) {
            fields += (above - *(const pair *)column) << i * bits;
            above = *(const pair *)column;
        }
        out[word] = fields;
    }
}

HOT void unpack_columns(const pair *in, size_t words, unsigned rows_per_word, pair above,
                        uint64_t *column, size_t columns)
{
    const unsigned bits = 64 / rows_per_word;
    for (size_t word = 0; word < words; word++) {
        const pair fields = in[word];
#pragma GCC unroll 8
        for (unsigned i = 0; i < rows_per_word; i++, column += columns) {
            above += bias_for(rows_per_word) - (fields >> i * bits & UINT64_MAX >> (64 - bits));
            *(pair *)column = above;
        }
    }
}

static void fill_columns(pair words, uint64_t *column, size_t count, size_t columns)
{
#pragma GCC unroll 8
    for (size_t row = 0; row < count; row++)
        *(pair *)(column + row * columns) = words;
}

static size_t words_for(size_t count, unsigned rows_per_word)
{
    return rows_per_word ? (count + rows_per_word - 1) / rows_per_word : 0;
}

/* An odd column is paired with the first of the next row, which is put right when its turn comes.
 */
size_t rows_pack(const uint64_t *rows, size_t count, size_t columns, uint8_t *out)
{
    uint8_t *next = varint_write(out, count);
    for (size_t i = columns + columns % 2; i;) {
        i -= 2;
        const bool both = i + 1 < columns;
        const pair bits = are_constant(rows + i, count, columns, both)
                              ? (pair){0, 0}
                              : changing_bits(rows + i, count, columns);
        const struct heading heading = {*(const pair *)(rows + i),
                                        rows_per_word_for(bits[0] | (both ? bits[1] : 0))};
        const size_t words = words_for(count, heading.rows_per_word);
        next = (uint8_t *)memcpy(next, &heading, sizeof heading) + sizeof heading;
#define PACK(density)                                                                              \
    if (heading.rows_per_word == (density))                                                        \
        pack_columns(rows + i, words, columns, density, (pair *)next);
        EACH_DENSITY(PACK)
        next += words * sizeof(pair);
    }
    return (size_t)(next - out);
}

size_t rows_unpack(struct cursor *in, size_t columns, uint64_t *rows, size_t most)
{
    const uint64_t count = cursor_varint(in);
    for (size_t i = columns + columns % 2; i;) {
        i -= 2;
        struct heading heading = {0};
        const struct cursor start = cursor_take(in, sizeof heading);
        if (!start.failed)
            memcpy(&heading, start.next, sizeof heading);
        const size_t words = words_for(count, heading.rows_per_word);
        const pair *fields = (const pair *)cursor_take(in, words * sizeof(pair)).next;
        if (in->failed || count > most)
            return 0;
        if (!heading.rows_per_word)
            fill_columns(heading.first, rows + i, count, columns);
#define UNPACK(density)                                                                            \
    if (heading.rows_per_word == (density))                                                        \
        unpack_columns(fields, words, density, heading.first, rows + i, columns);
        EACH_DENSITY(UNPACK)
    }
    return count;
}
