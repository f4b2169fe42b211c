/* The packed form is the count of rows, and then for each column a byte that names its coding, its
 * first word, and what that coding needs. */

#include "analysis/engine/packed_rows.h"

#include <string.h>

#include "util/hash.h"

enum coding {
    CODING_CONSTANT,
    CODING_COPY,       /* An earlier column, plus a constant. */
    CODING_STEPS,      /* The differences between rows, as bit fields. */
    CODING_HIGH_STEPS, /* The steps of the upper halves of the words. The lower are constant. */
    CODING_DICTIONARY, /* The few values that occur, and the steps of their positions. */
};

#define HALF_WORD_BITS 32
#define DICTIONARY_SLOT_BITS 8
#define MAX_DICTIONARY_ENTRIES 100

/* A column's two halves are coded side by side, a row of each in one vector. With an odd count they
 * share the middle row. */
typedef uint64_t pair __attribute__((vector_size(16), aligned(1), may_alias));

struct column {
    uint64_t *first;
    size_t count;
    ptrdiff_t stride; /* In words. */
};

/* The differences between a column's rows, less their mean. */
struct steps {
    uint64_t mean;
    uint64_t bits; /* Its highest set bit is the one that a sign needs. */
    size_t count;
    pair differences[PACKED_BLOCK_ROWS / 2];
};

HOT uint64_t *word_at(struct column column, size_t row)
{
    return column.first + (ptrdiff_t)row * column.stride;
}

/* From the first word to the last. */
HOT uint64_t rise_of(struct column column)
{
    return *word_at(column, column.count - 1) - *column.first;
}

static void find_steps(struct column column, struct steps *steps)
{
    const int64_t rise = (int64_t)rise_of(column);
    const uint64_t mean = (uint32_t)rise ? (uint64_t)(rise / (int64_t)(column.count - 1)) : 0;
    const ptrdiff_t half = word_at(column, column.count / 2) - column.first;
    const size_t count = (column.count - 1) / 2;
    const uint64_t *word = column.first;
    pair above = {*word, word[half]};
    pair bits = {0, 0};
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        word += column.stride;
        const pair words = {*word, word[half]};
        const pair difference = steps->differences[i] = above + mean - words;
        bits |= difference ^ (difference + difference);
        above = words;
    }
    steps->mean = mean;
    steps->bits = bits[0] | bits[1];
    steps->count = count;
}

/* Added to a difference, it makes it a field without a sign. */
static uint64_t bias_for(unsigned field_bits)
{
    return UINT64_C(1) << (field_bits - 1);
}

static size_t pairs_for(size_t steps, unsigned fields_per_word)
{
    return fields_per_word ? (steps + fields_per_word - 1) / fields_per_word : 0;
}

/* The first steps go into the lowest field of each word, the next into the field above, and so on.
 */
static uint8_t *put_steps(struct column column, const struct steps *steps, uint8_t *out)
{
    const unsigned fields = steps->bits ? 64U / (64U - (unsigned)__builtin_clzll(steps->bits)) : 0;
    out = varint_write(out, zigzag(*word_at(column, column.count / 2) - *column.first));
    out = varint_write(out, zigzag(steps->mean));
    *out++ = (uint8_t)fields;
    if (!fields)
        return out;
    const unsigned field_bits = 64 / fields;
    const size_t pairs = pairs_for(steps->count, fields);
    pair *packed = (pair *)out;
    uint64_t biases = 0;
    for (unsigned i = 0; i < fields; i++)
        biases |= bias_for(field_bits) << i * field_bits;
#pragma GCC unroll 4
    for (size_t i = 0; i < pairs; i++)
        packed[i] = steps->differences[i] + biases;
    for (size_t done = pairs, shift = field_bits; done < steps->count;
         done += pairs, shift += field_bits) {
        const size_t count = MIN(pairs, steps->count - done);
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            packed[i] += steps->differences[done + i] << shift;
    }
    return out + pairs * sizeof *packed;
}

static void take_steps(struct cursor *in, struct column column, uint64_t first)
{
    pair words = {first, first + unzigzag(cursor_varint(in))};
    const uint64_t mean = unzigzag(cursor_varint(in));
    const unsigned fields = (unsigned)(cursor_varint(in) % 65);
    const size_t steps = (column.count - 1) / 2;
    const size_t pairs = pairs_for(steps, fields);
    const pair *packed = (const pair *)cursor_take(in, pairs * sizeof *packed).next;
    const ptrdiff_t half = word_at(column, column.count / 2) - column.first;
    uint64_t *word = column.first;
    *word = words[0];
    word[half] = words[1];
    if (in->failed)
        return;
    if (!fields) {
#pragma GCC unroll 4
        for (size_t i = 0; i < steps; i++) {
            words += mean;
            *(word += column.stride) = words[0];
            word[half] = words[1];
        }
        return;
    }
    const unsigned field_bits = 64 / fields;
    const uint64_t mask = UINT64_MAX >> (64 - field_bits);
    const uint64_t greatest = mean + bias_for(field_bits);
    for (size_t done = 0, shift = 0; done < steps; done += pairs, shift += field_bits) {
        const size_t count = MIN(pairs, steps - done);
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            words = words + greatest - (packed[i] >> shift & mask);
            *(word += column.stride) = words[0];
            word[half] = words[1];
        }
    }
}

/* Fills in each word's position among the values, of which the first word is the first. Returns
 * their number, or zero if there are too many to be worth it. */
static size_t find_values(struct column column, uint64_t *values, uint64_t *positions)
{
    const size_t most = MIN(column.count / 2, MAX_DICTIONARY_ENTRIES);
    uint8_t slots[1 << DICTIONARY_SLOT_BITS] = {0}; /* A position plus one. */
    size_t count = 0;
    for (size_t row = 0; row < column.count; row++) {
        const uint64_t value = *word_at(column, row);
        uint8_t slot = (uint8_t)(value * HASH_MULTIPLIER >> (64 - DICTIONARY_SLOT_BITS));
        while (slots[slot] && values[slots[slot] - 1] != value)
            slot++;
        if (UNLIKELY(!slots[slot])) {
            if (count == most)
                return 0;
            values[count++] = value;
            slots[slot] = (uint8_t)count;
        }
        positions[row] = slots[slot] - 1U;
    }
    return count;
}

static uint8_t *put_heading(enum coding coding, struct column column, uint8_t *out)
{
    *out++ = (uint8_t)coding;
    return varint_write(out, *column.first);
}

static uint8_t *put_varying(struct column column, uint8_t *out)
{
    struct steps steps;
    find_steps(column, &steps);
    if (steps.bits >> HALF_WORD_BITS == 0)
        return put_steps(column, &steps, put_heading(CODING_STEPS, column, out));

    uint64_t words[PACKED_BLOCK_ROWS];
    uint64_t values[MAX_DICTIONARY_ENTRIES];
    uint32_t low_bits = 0;
    for (size_t row = 0; row < column.count && !low_bits; row++) {
        const uint64_t difference = *word_at(column, row) - *column.first;
        low_bits = (uint32_t)difference;
        words[row] = (uint64_t)((int64_t)difference >> HALF_WORD_BITS);
    }
    const size_t count = low_bits ? find_values(column, values, words) : 0;
    if (low_bits && !count)
        return put_steps(column, &steps, put_heading(CODING_STEPS, column, out));
    out = put_heading(count ? CODING_DICTIONARY : CODING_HIGH_STEPS, column, out);
    if (count) {
        *out++ = (uint8_t)count;
        out = (uint8_t *)memcpy(out, values, count * sizeof *values) + count * sizeof *values;
    }
    const struct column narrowed = {words, column.count, 1};
    find_steps(narrowed, &steps);
    return put_steps(narrowed, &steps, out);
}

static void take_dictionary(struct cursor *in, struct column column)
{
    const uint64_t count = cursor_varint(in);
    const uint8_t *values = cursor_take(in, count * sizeof(uint64_t)).next;
    take_steps(in, column, 0);
    in->failed |= count > MAX_DICTIONARY_ENTRIES;
    for (size_t row = 0; row < column.count && !in->failed; row++) {
        uint64_t *word = word_at(column, row);
        if (LIKELY(*word < count))
            memcpy(word, values + *word * sizeof *word, sizeof *word);
        else
            in->failed = true;
    }
}

/* For this column and the next, the bits in which any row is unlike the first. */
static pair changing_bits(struct column column)
{
    const pair first = *(const pair *)column.first;
    pair bits = first ^ *(const pair *)word_at(column, column.count - 1);
    if (bits[0] && bits[1])
        return bits;
#pragma GCC unroll 8
    for (size_t row = 1; row < column.count; row++)
        bits |= first ^ *(const pair *)word_at(column, row);
    return bits;
}

/* Whether the column is the one at this distance, plus a constant. */
static bool is_copy(struct column column, ptrdiff_t distance)
{
    const uint64_t excess = *column.first - column.first[distance];
    const uint64_t *middle = word_at(column, column.count / 2);
    uint64_t bits = *middle - middle[distance] - excess;
    if (bits)
        return false;
    const uint64_t *word = column.first;
#pragma GCC unroll 8
    for (size_t row = 0; row < column.count; row++, word += column.stride)
        bits |= *word - word[distance] - excess;
    return !bits;
}

size_t rows_pack(const uint64_t *rows, size_t count, size_t columns, uint8_t *out)
{
    struct {
        size_t column;
        uint64_t rise;
    } coded[PACKED_MAX_COLUMNS]; /* Those that later columns may repeat. */
    size_t coded_count = 0;
    uint8_t *next = varint_write(out, count);
    pair changing = {0, 0};
    for (size_t i = 0; i < columns; i++) {
        const struct column column = {(uint64_t *)rows + i, count, (ptrdiff_t)columns};
        const bool is_second = i % 2 || i + 1 == columns;
        if (i % 2 == 0)
            changing =
                changing_bits((struct column){column.first - is_second, count, column.stride});
        if (!(is_second ? changing[1] : changing[0])) {
            next = put_heading(CODING_CONSTANT, column, next);
            continue;
        }
        const uint64_t rise = rise_of(column);
        size_t same = 0;
        while (same < coded_count &&
               (coded[same].rise != rise ||
                !is_copy(column, (ptrdiff_t)coded[same].column - (ptrdiff_t)i)))
            same++;
        if (same < coded_count) {
            *next++ = CODING_COPY;
            next = varint_write(next, zigzag(*column.first - rows[coded[same].column]));
            *next++ = (uint8_t)(i - coded[same].column);
        } else {
            next = put_varying(column, next);
            coded[coded_count].column = i;
            coded[coded_count++].rise = rise;
        }
    }
    return (size_t)(next - out);
}

static void fill(struct column column, uint64_t value)
{
#pragma GCC unroll 8
    for (size_t row = 0; row < column.count; row++)
        *word_at(column, row) = value;
}

static void take_copy(struct cursor *in, struct column column, size_t place, uint64_t excess)
{
    const uint64_t distance = cursor_varint(in);
    in->failed |= distance > place;
    if (in->failed)
        return;
    const uint64_t *from = column.first - distance;
#pragma GCC unroll 8
    for (size_t row = 0; row < column.count; row++)
        *word_at(column, row) = from[(ptrdiff_t)row * column.stride] + excess;
}

bool rows_unpack(struct cursor *in, size_t columns, bool reversed, struct unpacked_rows *rows)
{
    const uint64_t count = cursor_varint(in);
    const uint32_t filled = count <= rows->count ? rows->constant_columns : 0;
    in->failed |= !count || count > rows_per_block(columns);
    rows->constant_columns = 0;
    for (size_t i = 0; i < columns && !in->failed; i++) {
        const struct column column = {rows->words + i + (reversed ? (count - 1) * columns : 0),
                                      count, reversed ? -(ptrdiff_t)columns : (ptrdiff_t)columns};
        const uint64_t coding = cursor_varint(in);
        const uint64_t first = cursor_varint(in);
        if (coding == CODING_CONSTANT) {
            if (!(filled >> i & 1) || *column.first != first)
                fill(column, first);
            rows->constant_columns |= UINT32_C(1) << i;
        } else if (coding == CODING_COPY) {
            take_copy(in, column, i, unzigzag(first));
        } else if (coding == CODING_STEPS) {
            take_steps(in, column, first);
        } else if (coding == CODING_HIGH_STEPS) {
            take_steps(in, column, 0);
            for (size_t row = 0; row < count; row++)
                *word_at(column, row) = first + (*word_at(column, row) << HALF_WORD_BITS);
        } else if (coding == CODING_DICTIONARY) {
            take_dictionary(in, column);
        } else {
            in->failed = true;
        }
    }
    rows->count = in->failed ? 0 : count;
    return !in->failed;
}
