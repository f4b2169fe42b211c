#include "output/page/columns.h"

#include <string.h>

void columns_add_row(struct columns *columns, const int64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!values[i])
            continue;
        struct buffer *data = &columns->data[i];
        const size_t zeros = columns->rows - columns->filled[i];
        const size_t room = zeros + VARINT_MAX_BYTES;
        uint8_t *next = data->size + room < data->capacity ? data->data + data->size
                                                           : buffer_reserve(data, room);
        if (!next)
            continue;
        if (zeros)
            memset(next, 0, zeros);
        data->size = (size_t)(varint_write(next + zeros, zigzag((uint64_t)values[i])) - data->data);
        columns->filled[i] = columns->rows + 1;
    }
    columns->rows++;
}

void columns_pack(const struct columns *columns, struct buffer *out)
{
    size_t count = MAX_COLUMNS;
    while (count && !columns->filled[count - 1])
        count--;
    buffer_put_varint(out, columns->rows);
    buffer_put_varint(out, count);
    for (size_t i = 0; i < count; i++)
        buffer_put_varint(out, columns->data[i].size);
    for (size_t i = 0; i < count; i++)
        buffer_put(out, columns->data[i].data, columns->data[i].size);
}

void columns_clear(struct columns *columns)
{
    for (size_t i = 0; i < MAX_COLUMNS; i++) {
        buffer_clear(&columns->data[i]);
        columns->filled[i] = 0;
    }
    columns->rows = 0;
}

void columns_free(struct columns *columns)
{
    for (size_t i = 0; i < MAX_COLUMNS; i++)
        buffer_free(&columns->data[i]);
    *columns = (struct columns){0};
}
