/* The packed form is the count of rows, and then for each column a byte that names its coding, its
 * first word, and what that coding needs. The last row is repeated to fill a vector. */

#include "analysis/engine/packed_rows.h"

#include <string.h>

#include "util/hash.h"

enum coding {
    CODING_CONSTANT,
    CODING_COPY,       /* An earlier column, plus a constant. */
    CODING_STEPS,      /* The difference of each vector from the one before, as bit fields. */
    CODING_HIGH_STEPS, /* The steps of the upper halves of the words. The lower are constant. */
    CODING_DICTIONARY, /* The few values that occur, and the steps of their positions. */
};

#define VECTOR_WORDS 4
#define BLOCK_VECTORS (BLOCK_ROWS / VECTOR_WORDS)
#define HALF_WORD_BITS 32
#define DICTIONARY_SLOT_BITS 8
#define MAX_DICTIONARY_ENTRIES 100

typedef uint64_t vector __attribute__((vector_size(32), aligned(1), may_alias));

/* How many fields a word may hold. Each has loops of its own, whose shifts are constant. */
#define EACH_DENSITY(apply)                                                                        \
    apply(1) apply(2) apply(3) apply(4) apply(5) apply(6) apply(8) apply(16) apply(32)

#define ANY_BITS(words) ((words)[0] | (words)[1] | (words)[2] | (words)[3])

struct column {
    uint64_t *words;
    size_t vectors;
};

/* The steps of a column, each less their mean. */
struct steps {
    uint64_t mean;
    uint64_t bits; /* Its highest set bit is the one that a sign needs. */
    vector differences[COLUMN_WORDS / VECTOR_WORDS];
};

HOT vector *vectors_of(struct column column)
{
    return (vector *)column.words;
}

/* From the first word to the last. */
HOT uint64_t rise_of(struct column column)
{
    return column.words[column.vectors * VECTOR_WORDS - 1] - *column.words;
}

HOT void find_steps(struct column column, struct steps *steps)
{
    const vector *vectors = vectors_of(column);
    const size_t count = column.vectors - 1;
    const int64_t rise = (int64_t)(vectors[count][0] - *column.words);
    const uint64_t mean = rise ? (uint64_t)(rise / (int64_t)count) : 0;
    vector bits = {0};
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        const vector difference = steps->differences[i] = vectors[i] + mean - vectors[i + 1];
        bits |= difference ^ (difference + difference);
    }
    steps->mean = mean;
    steps->bits = ANY_BITS(bits);
}

/* Added to a difference, it makes it a field without a sign. */
HOT uint64_t bias_for(unsigned field_bits)
{
    return UINT64_C(1) << (field_bits - 1);
}

/* Zero if there is nothing to store. */
HOT unsigned density_for(uint64_t bits)
{
    const unsigned most = bits ? 64U / (64U - (unsigned)__builtin_clzll(bits)) : 0;
    return most <= 6 ? most : most < 8 ? 6 : most < 16 ? 8 : most < 32 ? 16 : 32;
}

HOT void put_fields(const vector *next, vector *packed, size_t size, unsigned fields)
{
    const unsigned field_bits = 64 / fields;
    uint64_t biases = 0;
#pragma GCC unroll 32
    for (unsigned i = 0; i < fields; i++)
        biases |= bias_for(field_bits) << i * field_bits;
    for (const vector *end = packed + size; packed < end; packed++) {
        vector words = *next++ + biases;
#pragma GCC unroll 32
        for (unsigned i = 1; i < fields; i++)
            words += *next++ << i * field_bits;
        *packed = words;
    }
}

/* `next` is the vector before the first that it fills. */
HOT void take_fields(const vector *packed, size_t size, uint64_t mean, vector *next,
                     unsigned fields)
{
    const unsigned field_bits = 64 / fields;
    const uint64_t greatest = mean + bias_for(field_bits);
    vector words = *next;
    for (const vector *end = packed + size; packed < end; packed++) {
        const vector all = *packed;
#pragma GCC unroll 32
        for (unsigned i = 0; i < fields; i++)
            *++next = words += greatest - (all >> i * field_bits & UINT64_MAX >> (64 - field_bits));
    }
}

HOT uint8_t *put_steps(struct column column, struct steps *steps, uint8_t *out)
{
    const unsigned fields = density_for(steps->bits);
    for (size_t i = 1; i < VECTOR_WORDS; i++)
        out = varint_write(out, zigzag(column.words[i] - column.words[i - 1]));
    out = varint_write(out, zigzag(steps->mean));
    *out++ = (uint8_t)fields;
    if (!fields)
        return out;
    const size_t size = (column.vectors - 1 + fields - 1) / fields;
    for (size_t i = column.vectors - 1; i < size * fields; i++)
        steps->differences[i] = (vector){0};
#define PUT(density)                                                                               \
    if (fields == (density))                                                                       \
        put_fields(steps->differences, (vector *)out, size, density);
    EACH_DENSITY(PUT)
    return out + size * sizeof(vector);
}

HOT void take_steps(struct cursor *in, struct column column, uint64_t first)
{
    vector words = {first};
#pragma GCC unroll 4
    for (size_t i = 1; i < VECTOR_WORDS; i++)
        words[i] = first += unzigzag(cursor_varint(in));
    const uint64_t mean = unzigzag(cursor_varint(in));
    const uint64_t fields = cursor_varint(in);
    vector *vectors = vectors_of(column);
    *vectors = words;
    if (!fields) {
#pragma GCC unroll 8
        for (size_t i = 1; i < column.vectors; i++)
            vectors[i] = words += mean;
        return;
    }
    const size_t size = (column.vectors - 1 + fields - 1) / fields;
    const vector *packed = (const vector *)cursor_take(in, size * sizeof *packed).next;
#define TAKE(density)                                                                              \
    if (fields == (density) && !in->failed) {                                                      \
        take_fields(packed, size, mean, vectors, density);                                         \
        return;                                                                                    \
    }
    EACH_DENSITY(TAKE)
    in->failed = true;
}

/* Fills in each word's position among the values, of which the first word is the first. Returns
 * their number, or zero if there are too many to be worth it. */
static size_t find_values(struct column column, uint64_t *values, uint64_t *positions)
{
    const size_t rows = column.vectors * VECTOR_WORDS;
    const size_t most = MIN(rows / 2, MAX_DICTIONARY_ENTRIES);
    uint8_t slots[1 << DICTIONARY_SLOT_BITS] = {0}; /* A position plus one. */
    size_t count = 0;
    for (size_t row = 0; row < rows; row++) {
        const uint64_t value = column.words[row];
        size_t slot = value * HASH_MULTIPLIER >> (64 - DICTIONARY_SLOT_BITS);
        while (UNLIKELY(!slots[slot] || values[slots[slot] - 1] != value)) {
            if (slots[slot]) {
                slot = (slot + 1) % COUNT_OF(slots);
            } else if (count == most) {
                return 0;
            } else {
                values[count++] = value;
                slots[slot] = (uint8_t)count;
            }
        }
        positions[row] = slots[slot] - UINT64_C(1);
    }
    return count;
}

static void take_values(struct cursor *in, struct column column)
{
    const uint64_t count = cursor_varint(in);
    const uint8_t *values = cursor_take(in, count * sizeof(uint64_t)).next;
    in->failed |= count > MAX_DICTIONARY_ENTRIES;
    uint64_t *const end = column.words + (in->failed ? 0 : column.vectors * VECTOR_WORDS);
#pragma GCC unroll 4
    for (uint64_t *word = column.words; word < end; word++) {
        if (LIKELY(*word < count))
            memcpy(word, values + *word * sizeof *word, sizeof *word);
        else
            in->failed = true;
    }
}

HOT uint8_t *put_heading(enum coding coding, uint64_t first, uint8_t *out)
{
    *out++ = (uint8_t)coding;
    return varint_write(out, first);
}

/* The bits in which any word is unlike the first. */
HOT uint64_t changing_bits(struct column column)
{
    const uint64_t first = *column.words;
    vector bits = {0};
#pragma GCC unroll 16
    for (size_t i = 0; i < column.vectors; i++)
        bits |= vectors_of(column)[i] ^ first;
    return ANY_BITS(bits);
}

HOT uint8_t *put_varying(struct column column, uint8_t *out)
{
    struct steps steps;
    uint64_t narrowed[BLOCK_ROWS];
    uint64_t values[MAX_DICTIONARY_ENTRIES];
    size_t value_count = 0;
    enum coding coding = CODING_STEPS;
    find_steps(column, &steps);
    if (steps.bits >> HALF_WORD_BITS && !(uint32_t)changing_bits(column)) {
        coding = CODING_HIGH_STEPS;
        for (size_t i = 0; i < column.vectors; i++)
            ((vector *)narrowed)[i] = vectors_of(column)[i] >> HALF_WORD_BITS;
    } else if (steps.bits >> HALF_WORD_BITS &&
               (value_count = find_values(column, values, narrowed))) {
        coding = CODING_DICTIONARY;
    }
    out = put_heading(coding, value_count ? 0 : *column.words, out);
    if (coding != CODING_STEPS) {
        column.words = narrowed;
        find_steps(column, &steps);
    }
    out = put_steps(column, &steps, out);
    if (!value_count)
        return out;
    *out++ = (uint8_t)value_count;
    memcpy(out, values, value_count * sizeof *values);
    return out + value_count * sizeof *values;
}

/* Whether the column is the other plus a constant. */
HOT bool is_copy(struct column column, struct column other)
{
    if (rise_of(column) != rise_of(other))
        return false;
    const uint64_t excess = *column.words - *other.words;
    vector bits = {0};
#pragma GCC unroll 8
    for (size_t i = 0; i < column.vectors; i++)
        bits |= (vectors_of(column)[i] - vectors_of(other)[i]) ^ excess;
    return !ANY_BITS(bits);
}

HOT size_t pack(uint64_t *block, size_t count, size_t columns, uint8_t *out)
{
    struct column varying[PACKED_MAX_COLUMNS];
    size_t varying_count = 0;
    uint8_t *next = varint_write(out, count);
    for (size_t i = 0; i < columns; i++) {
        const struct column column = {block + i * COLUMN_WORDS,
                                      (count + VECTOR_WORDS - 1) / VECTOR_WORDS};
        for (size_t row = count; row % VECTOR_WORDS; row++)
            column.words[row] = column.words[row - 1];
        if (!rise_of(column) && !changing_bits(column)) {
            next = put_heading(CODING_CONSTANT, *column.words, next);
            continue;
        }
        const struct column *same = varying;
        while (same < varying + varying_count && !is_copy(column, *same))
            same++;
        if (same < varying + varying_count) {
            next = put_heading(CODING_COPY, zigzag(*column.words - *same->words), next);
            *next++ = (uint8_t)((size_t)(same->words - block) / COLUMN_WORDS);
        } else {
            next = put_varying(column, next);
            varying[varying_count++] = column;
        }
    }
    return (size_t)(next - out);
}

HOT void take_varying(struct cursor *in, enum coding coding, uint64_t first, struct column column)
{
    take_steps(in, column, coding == CODING_HIGH_STEPS ? first >> HALF_WORD_BITS : first);
    if (coding == CODING_DICTIONARY)
        take_values(in, column);
    for (size_t i = 0; coding == CODING_HIGH_STEPS && i < column.vectors; i++)
        vectors_of(column)[i] = vectors_of(column)[i] << HALF_WORD_BITS | (uint32_t)first;
}

HOT void reverse(struct column column)
{
    for (vector *low = vectors_of(column), *high = low + column.vectors; low < high--; low++) {
        const vector early = *low;
        const vector late = *high;
        *low = (vector){late[3], late[2], late[1], late[0]};
        *high = (vector){early[3], early[2], early[1], early[0]};
    }
}

HOT bool unpack(struct cursor *in, size_t columns, bool reversed, struct unpacked_rows *rows)
{
    const uint64_t count = cursor_varint(in);
    const size_t vectors = (count + VECTOR_WORDS - 1) / VECTOR_WORDS;
    const uint32_t filled = rows->constant_columns;
    in->failed |= !count || count > BLOCK_ROWS;
    rows->constant_columns = 0;
    for (size_t i = 0; i < columns && !in->failed; i++) {
        const struct column column = {rows->block + i * COLUMN_WORDS, vectors};
        const uint64_t coding = cursor_varint(in);
        const uint64_t first = cursor_varint(in);
        if (coding == CODING_CONSTANT) {
            rows->constant_columns |= UINT32_C(1) << i;
            if (filled >> i & 1 && *column.words == first)
                continue;
#pragma GCC unroll 8
            for (size_t j = 0; j < BLOCK_VECTORS; j++)
                vectors_of(column)[j] = (vector){0} + first;
        } else if (coding == CODING_COPY) {
            const uint64_t other = cursor_varint(in);
            const vector *from = (vector *)(rows->block + MIN(other, i) * COLUMN_WORDS);
            in->failed |= other >= i;
#pragma GCC unroll 8
            for (size_t j = 0; j < vectors; j++)
                vectors_of(column)[j] = from[j] + unzigzag(first);
        } else if (coding <= CODING_DICTIONARY) {
            take_varying(in, (enum coding)coding, first, column);
        } else {
            in->failed = true;
        }
    }
    if (in->failed)
        return false;
    for (size_t i = 0; reversed && i < columns; i++)
        if (!(rows->constant_columns >> i & 1))
            reverse((struct column){rows->block + i * COLUMN_WORDS, vectors});
    rows->first = rows->block + (reversed ? vectors * VECTOR_WORDS - count : 0);
    rows->end = rows->first + count;
    return true;
}

/* The same code once more, for processors whose registers hold a whole vector. */
#ifdef __x86_64__
#define FOR_WIDE_REGISTERS __attribute__((target("avx2")))
#define HAS_WIDE_REGISTERS __builtin_cpu_supports("avx2")
#else
#define FOR_WIDE_REGISTERS
#define HAS_WIDE_REGISTERS false
#endif

FOR_WIDE_REGISTERS static size_t pack_widely(uint64_t *block, size_t count, size_t columns,
                                             uint8_t *out)
{
    return pack(block, count, columns, out);
}

FOR_WIDE_REGISTERS static bool unpack_widely(struct cursor *in, size_t columns, bool reversed,
                                             struct unpacked_rows *rows)
{
    return unpack(in, columns, reversed, rows);
}

size_t rows_pack(uint64_t *block, size_t count, size_t columns, uint8_t *out)
{
    return HAS_WIDE_REGISTERS ? pack_widely(block, count, columns, out)
                              : pack(block, count, columns, out);
}

bool rows_unpack(struct cursor *in, size_t columns, bool reversed, struct unpacked_rows *rows)
{
    return HAS_WIDE_REGISTERS ? unpack_widely(in, columns, reversed, rows)
                              : unpack(in, columns, reversed, rows);
}
