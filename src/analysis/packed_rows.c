#include "analysis/packed_rows.h"

#include <string.h>

#include "util/common.h"

/* The packed form is the count, and then for each column a heading and its differences. */
struct __attribute__((packed)) heading {
    uint64_t first;
    uint8_t width_bytes; /* Zero if all are the same. */
};

typedef uint64_t pair __attribute__((vector_size(16), aligned(8)));

/* For two columns at once: the bits in which some difference is unlike the bit below. The highest
 * of them is the one that a sign needs. */
static pair changing_bits(const uint64_t *column, size_t count, size_t columns)
{
    pair bits = {0, 0};
    pair above = *(const pair *)column;
#pragma GCC unroll 4
    for (size_t row = 1; row < count; row++) {
        const pair words = *(const pair *)(column + row * columns);
        const pair difference = words - above;
        bits |= difference ^ difference << 1;
        above = words;
    }
    return bits;
}

static uint8_t width_for(uint64_t bits)
{
    uint8_t width = bits != 0;
    while (width && width < sizeof bits && bits >> 8 * width)
        width *= 2;
    return width;
}

/* Inlined for each width. The machine is little-endian, as the format requires. */
HOT void pack_column(const uint64_t *column, size_t count, size_t columns, size_t width,
                     uint8_t *out)
{
    uint64_t above = *column;
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row++) {
        const uint64_t word = column[row * columns];
        memcpy(out + row * width, &(uint64_t){word - above}, width);
        above = word;
    }
}

HOT void unpack_column(const uint8_t *in, size_t width, uint64_t word, uint64_t *column,
                       size_t count, size_t columns)
{
    const unsigned spare_bits = width ? 64 - 8 * (unsigned)width : 0;
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row++) {
        uint64_t difference = 0;
        memcpy(&difference, in + row * width, width);
        column[row * columns] = word +=
            (uint64_t)((int64_t)(difference << spare_bits) >> spare_bits);
    }
}

size_t rows_pack(const uint64_t *rows, size_t count, size_t columns, uint8_t *out)
{
    uint8_t *next = varint_write(out, count);
    pair bits = {0, 0};
    for (size_t i = 0; i < columns; i++) {
        if (i % 2 == 0)
            bits = changing_bits(rows + i, count, columns);
        const struct heading heading = {rows[i], width_for(bits[i % 2])};
        next = (uint8_t *)memcpy(next, &heading, sizeof heading) + sizeof heading;
        if (heading.width_bytes == 1)
            pack_column(rows + i, count, columns, 1, next);
        else if (heading.width_bytes == 2)
            pack_column(rows + i, count, columns, 2, next);
        else if (heading.width_bytes == 4)
            pack_column(rows + i, count, columns, 4, next);
        else if (heading.width_bytes == 8)
            pack_column(rows + i, count, columns, 8, next);
        next += count * heading.width_bytes;
    }
    return (size_t)(next - out);
}

size_t rows_unpack(struct cursor *in, size_t columns, uint64_t *rows, size_t most)
{
    const uint64_t count = cursor_varint(in);
    for (size_t i = 0; i < columns; i++) {
        struct heading heading = {0};
        const struct cursor start = cursor_take(in, sizeof heading);
        if (!start.failed)
            memcpy(&heading, start.next, sizeof heading);
        const uint8_t *column = cursor_take(in, count * heading.width_bytes).next;
        if (in->failed || count > most)
            return 0;
        if (heading.width_bytes == 1)
            unpack_column(column, 1, heading.first, rows + i, count, columns);
        else if (heading.width_bytes == 2)
            unpack_column(column, 2, heading.first, rows + i, count, columns);
        else if (heading.width_bytes == 4)
            unpack_column(column, 4, heading.first, rows + i, count, columns);
        else if (heading.width_bytes == 8)
            unpack_column(column, 8, heading.first, rows + i, count, columns);
        else
            unpack_column(column, 0, heading.first, rows + i, count, columns);
    }
    return count;
}
