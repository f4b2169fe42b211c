/* Appends fields in the wire format of Protocol Buffers. */
#pragma once

#include <string.h>

#include "util/buffer.h"
#include "util/text.h"

enum wire_type {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_SIZED = 2,
};

/* A tag and a varint. */
static inline void proto_pair(struct buffer *out, unsigned field, enum wire_type type,
                              uint64_t value)
{
    const size_t most = 2 * VARINT_MAX_BYTES;
    uint8_t *next =
        out->capacity - out->size >= most ? out->data + out->size : buffer_reserve(out, most);
    if (next)
        out->size =
            (size_t)(varint_write(varint_write(next, field << 3 | type), value) - out->data);
}

static inline void proto_number(struct buffer *out, unsigned field, uint64_t value)
{
    proto_pair(out, field, WIRE_VARINT, value);
}

static inline void proto_fixed(struct buffer *out, unsigned field, uint64_t value)
{
    uint8_t bytes[sizeof value];
    for (size_t i = 0; i < sizeof value; i++)
        bytes[i] = (uint8_t)(value >> 8 * i);
    buffer_put_varint(out, field << 3 | WIRE_FIXED64);
    buffer_put(out, bytes, sizeof bytes);
}

/* Begins a message or a string. The result is for proto_close. */
static inline size_t proto_open(struct buffer *out, unsigned field)
{
    proto_pair(out, field, WIRE_SIZED, 0);
    return out->size;
}

/* One byte was left for the size, which is nearly always enough. */
static inline void proto_close(struct buffer *out, size_t start)
{
    uint8_t size_bytes[VARINT_MAX_BYTES];
    const size_t size = out->size - start;
    const size_t more = (size_t)(varint_write(size_bytes, size) - size_bytes) - 1;
    if (out->failed || (more && !buffer_reserve(out, more)))
        return;
    if (more)
        memmove(out->data + start + more, out->data + start, size);
    varint_write(out->data + start - 1, size);
    out->size += more;
}

/* A string must be UTF-8, so other bytes become \xNN. */
static inline void proto_text(struct buffer *out, unsigned field, const char *text)
{
    size_t start = proto_open(out, field);
    size_t ascii = 0;
    while ((signed char)text[ascii] > 0)
        ascii++;
    buffer_put(out, text, ascii);
    text_as_utf8(text + ascii, out);
    proto_close(out, start);
}
