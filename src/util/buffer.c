#include "util/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/common.h"
#include "util/memory.h"

uint8_t *buffer_reserve(struct buffer *buffer, size_t size)
{
    if (!buffer->data || buffer->capacity - buffer->size < size) {
        size_t capacity = MAX(2 * buffer->capacity, buffer->size + size + 64);
        uint8_t *data = memory_resize(buffer->data, capacity);
        if (!data) {
            buffer->failed = true;
            return NULL;
        }
        buffer->data = data;
        buffer->capacity = capacity;
    }
    return buffer->data + buffer->size;
}

void buffer_put(struct buffer *buffer, const void *data, size_t size)
{
    uint8_t *room = size ? buffer_reserve(buffer, size) : NULL;
    if (room) {
        memcpy(room, data, size);
        buffer->size += size;
    }
}

void buffer_put_varint(struct buffer *buffer, uint64_t value)
{
    uint8_t *room = buffer_reserve(buffer, VARINT_MAX_BYTES);
    if (room)
        buffer->size += (size_t)(varint_write(room, value) - room);
}

/* The text mostly fits in the room that there is, and is then made only once. */
void buffer_format(struct buffer *buffer, const char *format, ...)
{
    for (size_t needed = 1; buffer_reserve(buffer, needed);) {
        const size_t room = buffer->capacity - buffer->size;
        va_list arguments;
        va_start(arguments, format);
        const int length = vsnprintf((char *)buffer->data + buffer->size, room, format, arguments);
        va_end(arguments);
        if (length < 0 || (size_t)length < room) {
            buffer->size += (size_t)MAX(length, 0);
            return;
        }
        needed = (size_t)length + 1;
    }
}

const char *buffer_text(struct buffer *buffer)
{
    uint8_t *end = buffer_reserve(buffer, 1);
    if (!end)
        return "";
    *end = '\0';
    return (const char *)buffer->data;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

struct cursor cursor_take(struct cursor *cursor, uint64_t size)
{
    if (cursor->failed || size > cursor->left) {
        *cursor = (struct cursor){.failed = true};
        return *cursor;
    }
    struct cursor part = {.next = cursor->next, .left = size};
    if (size) {
        cursor->next += size;
        cursor->left -= size;
    }
    return part;
}

const char *cursor_text(struct cursor *cursor)
{
    size_t length = cursor->left ? strnlen((const char *)cursor->next, cursor->left) : 0;
    struct cursor text = cursor_take(cursor, length + 1);
    return text.failed ? "" : (const char *)text.next;
}
