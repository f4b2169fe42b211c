#include "core/modules/python_lines.h"

#include "core/loader/loaded.h"
#include "util/common.h"

#define BYTES_SIZE_OFFSET 16
#define BYTES_DATA_OFFSET 32
#define MAX_TABLE_BYTES 65536
#define END (-1)

struct table_reader {
    uintptr_t next;
    size_t left, taken, filled;
    uint8_t piece[512];
};

static int next_byte(struct table_reader *reader)
{
    if (reader->taken == reader->filled) {
        const size_t size = MIN(reader->left, sizeof reader->piece);
        if (!size || !read_carefully(reader->next, reader->piece, size))
            return END;
        reader->next += size;
        reader->left -= size;
        reader->taken = 0;
        reader->filled = size;
    }
    return reader->piece[reader->taken++];
}

/* Six bits at a time from the low end, and the sign in the lowest. */
static int next_signed(struct table_reader *reader)
{
    unsigned value = 0;
    for (int shift = 0, byte = 64; shift <= 18 && byte & 64; shift += 6) {
        byte = next_byte(reader);
        value |= ((unsigned)byte & 63) << shift;
    }
    return value & 1 ? -(int)(value >> 1) : (int)(value >> 1);
}

/* From 3.11 on. Only the first byte of an entry has its top bit set. That holds the entry's form,
 * and how many instructions of two bytes it covers. */
static int64_t line_in_locations(struct table_reader *reader, int64_t line, int instruction)
{
    enum {
        SAME_LINE = 10, /* The next two are one and two lines further. */
        NO_COLUMNS = 13,
        NO_LOCATION = 15
    };
    for (int byte, end = 0; (byte = next_byte(reader)) != END;) {
        const int form = byte >> 3 & 15;
        if (!(byte & 128))
            continue;
        if (form >= SAME_LINE && form != NO_LOCATION)
            line += form >= NO_COLUMNS ? next_signed(reader) : form - SAME_LINE;
        end += 2 * ((byte & 7) + 1);
        if (instruction < end)
            return form == NO_LOCATION ? 0 : line;
    }
    return 0;
}

/* Pairs of steps in the code and in the lines. In 3.9 the second applies after the first. */
static int64_t line_in_pairs(struct table_reader *reader, int64_t line, int instruction, int minor)
{
    for (int length, step, end = 0;
         (length = next_byte(reader)) != END && (step = next_byte(reader)) != END;) {
        const bool has_line = minor == 9 || step != 128;
        const int64_t next = line + (!has_line ? 0 : step < 128 ? step : step - 256);
        end += length;
        if (instruction < end)
            return minor == 9 ? line : has_line * next;
        line = next;
    }
    return minor == 9 && !reader->left ? line : 0;
}

int python_line_of(struct python_code code, int instruction)
{
    struct table_reader reader = {code.line_table + BYTES_DATA_OFFSET};
    if (instruction < 0 ||
        !read_carefully(code.line_table + BYTES_SIZE_OFFSET, &reader.left, sizeof reader.left) ||
        reader.left > MAX_TABLE_BYTES)
        return 0;
    const int64_t line = code.minor >= 11
                             ? line_in_locations(&reader, code.first_line, instruction)
                             : line_in_pairs(&reader, code.first_line, instruction, code.minor);
    return line > 0 && line <= INT32_MAX ? (int)line : 0;
}
