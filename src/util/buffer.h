/* A growing run of bytes, and a cursor that reads one. Numbers are LEB128 varints. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define VARINT_MAX_BYTES ((size_t)10)

struct buffer {
    uint8_t *data;
    size_t size, capacity;
    bool failed; /* Something was left out for lack of memory. */
};

/* Room for `size` more bytes, which the caller adds to buffer->size once they are filled. */
uint8_t *buffer_reserve(struct buffer *buffer, size_t size);

void buffer_put(struct buffer *buffer, const void *data, size_t size);
void buffer_put_varint(struct buffer *buffer, uint64_t value);

/* Appends text. A NUL follows it, outside buffer->size. */
void buffer_format(struct buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The contents as a string, valid until the next change. */
const char *buffer_text(struct buffer *buffer);

static inline void buffer_clear(struct buffer *buffer)
{
    buffer->size = 0;
    buffer->failed = false;
}

void buffer_free(struct buffer *buffer);

/* Returns the end of what it wrote. */
static inline uint8_t *varint_write(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

/* Maps two's-complement numbers near zero to small ones, and back. */
static inline uint64_t zigzag(uint64_t value)
{
    return value << 1 ^ (0 - (value >> 63));
}

static inline uint64_t unzigzag(uint64_t value)
{
    return value >> 1 ^ (0 - (value & 1));
}

/* Reading past the end gives zeros and sets `failed`, so that one check can follow many reads. */
struct cursor {
    const uint8_t *next;
    size_t left;
    bool failed;
};

static inline struct cursor cursor_over(const struct buffer *buffer)
{
    return (struct cursor){.next = buffer->data, .left = buffer->size};
}

static inline uint64_t cursor_varint(struct cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; cursor->left && shift < 64; shift += 7) {
        uint8_t byte = *cursor->next++;
        cursor->left--;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    *cursor = (struct cursor){.failed = true};
    return 0;
}

/* Steps over `size` bytes, and returns a cursor over them. */
struct cursor cursor_take(struct cursor *cursor, uint64_t size);

/* Steps over a NUL-terminated text and returns it, in place. */
const char *cursor_text(struct cursor *cursor);
