#include "trace/record.h"

#include <string.h>

void section_write(struct buffer *out, uint64_t tag, const void *data, size_t size)
{
    buffer_put_varint(out, tag);
    buffer_put_varint(out, size);
    buffer_put(out, data, size);
}

bool section_next(struct cursor *in, struct section *section)
{
    if (!in->left)
        return false;
    section->tag = cursor_varint(in);
    section->body = cursor_take(in, cursor_varint(in));
    return !in->failed;
}

static size_t text_offset(const struct layout *layout, size_t index)
{
    return layout->numbers * sizeof(uint64_t) + index * sizeof(char *);
}

static const char *text_of(const struct layout *layout, const void *record, size_t index)
{
    const char *text;
    memcpy(&text, (const char *)record + text_offset(layout, index), sizeof text);
    return text ? text : "";
}

void record_write(struct buffer *out, const struct layout *layout, const void *record)
{
    uint8_t numbers[(RECORD_MAX_NUMBERS + 1) * VARINT_MAX_BYTES];
    const uint32_t count = layout->numbers;
    uint8_t *end = varint_write(numbers, count);
    for (size_t i = 0; i < count; i++) {
        uint64_t number;
        memcpy(&number, (const char *)record + i * sizeof number, sizeof number);
        end = varint_write(end, zigzag(number));
    }

    size_t size = (size_t)(end - numbers);
    for (size_t i = 0; i < layout->texts; i++)
        size += strlen(text_of(layout, record, i)) + 1;
    buffer_put_varint(out, layout->tag);
    buffer_put_varint(out, size);
    buffer_put(out, numbers, (size_t)(end - numbers));
    for (size_t i = 0; i < layout->texts; i++) {
        const char *text = text_of(layout, record, i);
        buffer_put(out, text, strlen(text) + 1);
    }
}

void record_write_all(struct buffer *out, const struct layout *layout, const struct array *records)
{
    for (size_t i = 0; i < records->count; i++)
        record_write(out, layout, array_at(records, i));
}

bool record_read(const struct section *section, const struct layout *layout, void *record,
                 struct pool *pool)
{
    if (section->tag != layout->tag)
        return false;
    struct cursor in = section->body;
    memset(record, 0, text_offset(layout, 0));
    uint64_t count = cursor_varint(&in);
    for (uint64_t i = 0; i < count && !in.failed; i++) {
        uint64_t number = unzigzag(cursor_varint(&in));
        if (i < layout->numbers)
            memcpy((char *)record + i * sizeof number, &number, sizeof number);
    }
    for (size_t i = 0; i < layout->texts; i++) {
        const char *text = in.left ? cursor_text(&in) : "";
        if (pool)
            text = pool_keep(pool, text);
        memcpy((char *)record + text_offset(layout, i), &text, sizeof text);
    }
    return !in.failed;
}
