#include "output/page/columns.h"

bool columns_make_room(struct columns *columns, size_t column)
{
    struct buffer *data = &columns->data[column];
    const size_t zeros = columns->rows - columns->filled[column];
    uint8_t *room = buffer_reserve(data, zeros + VARINT_MAX_BYTES);
    if (room) {
        memset(room, 0, zeros);
        data->size += zeros;
    }
    return room;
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
