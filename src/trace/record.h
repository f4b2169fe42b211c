/* Tagged records, the way everything but events and samples is stored and exchanged.
 *
 * A record is a struct of 64-bit numbers followed by strings. Its layout may grow at the end of
 * either part: a reader skips fields it does not know, and reads missing ones as 0 or "". */
#pragma once

#include "util/buffer.h"
#include "util/pool.h"

struct layout {
    uint32_t tag;
    uint32_t numbers;
    uint32_t texts;
};

#define RECORD_MAX_NUMBERS 96

/* How many numbers take so many bytes. It does not compile if they are too many. */
#define NUMBERS_IN(bytes) sizeof(char[(bytes) / 8 <= RECORD_MAX_NUMBERS ? (int)((bytes) / 8) : -1])

#define LAYOUT(tag, type, first_text)                                                              \
    {                                                                                              \
        tag, NUMBERS_IN(offsetof(type, first_text)),                                               \
            (sizeof(type) - offsetof(type, first_text)) / sizeof(char *)                           \
    }
#define LAYOUT_OF_NUMBERS(tag, type)                                                               \
    {                                                                                              \
        tag, NUMBERS_IN(sizeof(type)), 0                                                           \
    }

/* A tag and the bytes that it labels. */
struct section {
    uint64_t tag;
    struct cursor body;
};

void section_write(struct buffer *out, uint64_t tag, const void *data, size_t size);

/* False at the end, and at a broken section, which also sets in->failed. */
bool section_next(struct cursor *in, struct section *section);

/* Writes a record as a section. A NULL string is written as "". */
void record_write(struct buffer *out, const struct layout *layout, const void *record);

void record_write_all(struct buffer *out, const struct layout *layout, const struct array *records);

/* Reads the section if it is a whole record of this layout. The strings are kept in `pool`, or
 * point into the section if that is NULL. */
bool record_read(const struct section *section, const struct layout *layout, void *record,
                 struct pool *pool);
