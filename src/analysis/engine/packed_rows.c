/* The packed form is the count of rows, and then for each column its coding, its first word, and
 * what that coding needs. The last row is repeated to fill a vector. */

#include "analysis/engine/packed_rows.h"

#include <endian.h>
#include <string.h>

#include "util/hash.h"
#include "util/memory.h"
#include "util/vectors.h"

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

/* A single word is a byte that holds a tag and a length, and then so many of its bytes. That is
 * quicker than a varint. Eight are written and read in any case, so spare bytes end the block. */
#define LENGTH_BITS 4
#define PACKED_SPARE_BYTES 8

HOT uint8_t *put_word(unsigned tag, uint64_t word, uint8_t *out)
{
    const unsigned length = word ? sizeof word - (unsigned)__builtin_clzll(word) / 8 : 0;
    *out = (uint8_t)(tag << LENGTH_BITS | length);
    memcpy(out + 1, &(uint64_t){htole64(word)}, sizeof word);
    return out + 1 + length;
}

HOT uint64_t take_word(struct cursor *in, unsigned *tag)
{
    static const uint64_t masks[1U << LENGTH_BITS] = {
        0,          0xff,         0xffff,         0xffffff,
        0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff,
        UINT64_MAX};
    uint64_t word;
    const size_t length = in->left ? *in->next % (1U << LENGTH_BITS) : 0;
    if (UNLIKELY(in->left < PACKED_SPARE_BYTES + 1 + length)) {
        *in = (struct cursor){.failed = true};
        return 0;
    }
    *tag = *in->next >> LENGTH_BITS;
    memcpy(&word, in->next + 1, sizeof word);
    in->next += 1 + length;
    in->left -= 1 + length;
    return le64toh(word) & masks[length];
}

/* As cursor_take, so that the cursor can stay in registers. */
HOT const uint8_t *take_bytes(struct cursor *in, size_t size)
{
    const uint8_t *bytes = in->next;
    *in = size <= in->left ? (struct cursor){bytes + size, in->left - size, in->failed}
                           : (struct cursor){.failed = true};
    return bytes;
}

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
        out = put_word(0, zigzag(column.words[i] - column.words[i - 1]), out);
    out = put_word(0, zigzag(steps->mean), out);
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
    uint64_t firsts[VECTOR_WORDS] = {first};
    unsigned no_tag;
#pragma GCC unroll 4
    for (size_t i = 1; i < VECTOR_WORDS; i++)
        firsts[i] = first += unzigzag(take_word(in, &no_tag));
    vector words = {firsts[0], firsts[1], firsts[2], firsts[3]};
    const uint64_t mean = unzigzag(take_word(in, &no_tag));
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
    const vector *packed = (const vector *)take_bytes(in, size * sizeof *packed);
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

HOT void take_values(struct cursor *in, struct column column)
{
    const uint64_t count = cursor_varint(in);
    const uint8_t *values = take_bytes(in, count * sizeof(uint64_t));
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
    out = put_word(coding, value_count ? 0 : *column.words, out);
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

HOT bool rise(struct rows rows, size_t key_words)
{
    struct column column = {rows.first, BLOCK_VECTORS};
    for (uint32_t known = rows.constant_columns;
         key_words > 1 && (known & 1 || (!rise_of(column) && !changing_bits(column)));
         known >>= 1) {
        column.words += COLUMN_WORDS;
        key_words--;
    }
    const uint64_t least_step = key_words > 1;
    vector signs = {0}; /* Of the steps, and of a top bit that changes. */
#pragma GCC unroll 8
    for (size_t i = 0; i < BLOCK_VECTORS; i++) {
        const uint64_t *words = column.words + MIN(i * VECTOR_WORDS, BLOCK_ROWS - 1 - VECTOR_WORDS);
        const vector earlier = *(const vector *)words;
        const vector later = *(const vector *)(words + 1);
        signs |= (later - earlier - least_step) | (later ^ earlier);
    }
    return (int64_t)ANY_BITS(signs) >= 0;
}

HOT size_t pack(struct rows rows, size_t columns, uint8_t *out)
{
    uint64_t *block = rows.first;
    const size_t count = (size_t)(rows.end - block);
    struct column varying[PACKED_MAX_COLUMNS];
    size_t varying_count = 0;
    uint8_t *next = varint_write(out, count);
    for (size_t i = 0; i < columns; i++) {
        const struct column column = {block + i * COLUMN_WORDS,
                                      (count + VECTOR_WORDS - 1) / VECTOR_WORDS};
        for (size_t row = count; row % VECTOR_WORDS; row++)
            column.words[row] = column.words[row - 1];
        if (!rise_of(column) && !changing_bits(column)) {
            next = put_word(CODING_CONSTANT, *column.words, next);
            continue;
        }
        const struct column *same = varying;
        while (same < varying + varying_count && !is_copy(column, *same))
            same++;
        if (same < varying + varying_count) {
            next = put_word(CODING_COPY, zigzag(*column.words - *same->words), next);
            *next++ = (uint8_t)((size_t)(same->words - block) / COLUMN_WORDS);
        } else {
            next = put_varying(column, next);
            varying[varying_count++] = column;
        }
    }
    memset(next, 0, PACKED_SPARE_BYTES);
    return (size_t)(next - out) + PACKED_SPARE_BYTES;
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

HOT bool unpack(struct cursor *from, size_t columns, bool reversed, struct unpacked_rows *into)
{
    struct cursor rest = *from;
    struct cursor *in = &rest;
    const uint64_t count = cursor_varint(in);
    const size_t vectors = (count + VECTOR_WORDS - 1) / VECTOR_WORDS;
    const uint32_t filled = into->rows.constant_columns;
    in->failed |= !count || count > BLOCK_ROWS;
    into->rows.constant_columns = 0;
    for (size_t i = 0; i < columns && !in->failed; i++) {
        const struct column column = {into->block + i * COLUMN_WORDS, vectors};
        unsigned coding = CODING_CONSTANT;
        const uint64_t first = take_word(in, &coding);
        if (coding == CODING_CONSTANT) {
            into->rows.constant_columns |= UINT32_C(1) << i;
            if (filled >> i & 1 && *column.words == first)
                continue;
#pragma GCC unroll 8
            for (size_t j = 0; j < BLOCK_VECTORS; j++)
                vectors_of(column)[j] = (vector){0} + first;
        } else if (coding == CODING_COPY) {
            const uint64_t other = cursor_varint(in);
            const vector *source = (vector *)(into->block + MIN(other, i) * COLUMN_WORDS);
            in->failed |= other >= i;
#pragma GCC unroll 8
            for (size_t j = 0; j < vectors; j++)
                vectors_of(column)[j] = source[j] + unzigzag(first);
        } else if (coding <= CODING_DICTIONARY) {
            take_varying(in, (enum coding)coding, first, column);
        } else {
            in->failed = true;
        }
    }
    take_bytes(in, PACKED_SPARE_BYTES);
    if (in->failed)
        return false;
    for (size_t i = 0; reversed && i < columns; i++)
        if (!(into->rows.constant_columns >> i & 1))
            reverse((struct column){into->block + i * COLUMN_WORDS, vectors});
    uint64_t *first = into->block + (reversed ? vectors * VECTOR_WORDS - count : 0);
    into->rows = (struct rows){first,
                               first + count,
                               {from->next, reversed ? 0 : from->left - in->left},
                               into->rows.constant_columns};
    *from = rest;
    return true;
}

FOR_WIDE_REGISTERS static bool rise_widely(struct rows rows, size_t key_words)
{
    return rise(rows, key_words);
}

FOR_WIDE_REGISTERS static size_t pack_widely(struct rows rows, size_t columns, uint8_t *out)
{
    return pack(rows, columns, out);
}

FOR_WIDE_REGISTERS static bool unpack_widely(struct cursor *in, size_t columns, bool reversed,
                                             struct unpacked_rows *into)
{
    return unpack(in, columns, reversed, into);
}

bool rows_rise(struct rows rows, size_t key_words)
{
    return rows.end - rows.first == BLOCK_ROWS &&
           (HAS_WIDE_REGISTERS ? rise_widely(rows, key_words) : rise(rows, key_words));
}

size_t rows_pack(struct rows rows, size_t columns, uint8_t *out)
{
    return HAS_WIDE_REGISTERS ? pack_widely(rows, columns, out) : pack(rows, columns, out);
}

bool rows_unpack(struct cursor *in, size_t columns, bool reversed, struct unpacked_rows *into)
{
    return HAS_WIDE_REGISTERS ? unpack_widely(in, columns, reversed, into)
                              : unpack(in, columns, reversed, into);
}

bool block_restart(struct open_block *block, size_t columns)
{
    if (!block->first)
        block->first = memory_resize(NULL, columns * COLUMN_WORDS * sizeof *block->first);
    block->next = block->first;
    block->end = block->first ? block->first + BLOCK_ROWS : NULL;
    return block->first;
}
