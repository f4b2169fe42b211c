#include "analysis/shuffle.h"

#include <stdlib.h>

#include "analysis/packed_rows.h"
#include "util/memory.h"

#define BLOCK_WORDS ((size_t)2048)
#define BATCH_BYTES ((size_t)250 << 10) /* Before it is packed. */
#define SPARE_BYTES (PACKED_SPARE_WORDS * sizeof(uint64_t))
#define MOST_HELD_BYTES (4U << 20)

struct batch {
    uint64_t worker;
    struct buffer records;
};

static bool poll_meanwhile(void *shuffle)
{
    return shuffle_poll(shuffle);
}

/* Tags alternate, because a worker may begin the next shuffle while another ends this one. */
void shuffle_open(struct shuffle *shuffle, struct exchange *exchange, size_t record_bytes,
                  void (*deliver)(void *context, const void *record), void *context)
{
    *shuffle = (struct shuffle){
        .exchange = exchange,
        .record_bytes = record_bytes,
        .deliver = deliver,
        .context = context,
        .tag = exchange->shuffles++ % 2 ? TAG_SHUFFLE_ODD : TAG_SHUFFLE_EVEN,
        .batches = TABLE_OF(struct batch, 1),
    };
    exchange->meanwhile = poll_meanwhile;
    exchange->meanwhile_context = shuffle;
}

static void deliver_batch(struct shuffle *shuffle, struct cursor in)
{
    const size_t words = shuffle->record_bytes / sizeof(uint64_t);
    if (!shuffle->block)
        shuffle->block = memory_resize(NULL, BLOCK_WORDS * sizeof(uint64_t) + SPARE_BYTES);
    for (size_t count; shuffle->block && in.left &&
                       (count = rows_unpack(&in, words, shuffle->block, BLOCK_WORDS / words));)
        for (size_t i = 0; i < count; i++)
            shuffle->deliver(shuffle->context, shuffle->block + i * words);
}

bool shuffle_poll(struct shuffle *shuffle)
{
    struct buffer *incoming = &shuffle->incoming;
    bool any = false;
    for (; shuffle->exchange->receive(shuffle->exchange, ANY_WORKER, shuffle->tag, incoming);
         any = true)
        deliver_batch(shuffle, cursor_over(incoming));
    return any;
}

static void send_batch(struct shuffle *shuffle, struct batch *batch)
{
    struct buffer *records = &batch->records;
    const size_t words = shuffle->record_bytes / sizeof(uint64_t);
    struct buffer packed = {0};
    if (!records->size)
        return;
    memset(records->data + records->size, 0, SPARE_BYTES);
    const uint64_t *rows = (const uint64_t *)records->data;
    for (size_t left = records->size / shuffle->record_bytes; left;) {
        const size_t count = LESSER(left, BLOCK_WORDS / words);
        uint8_t *room = buffer_reserve(&packed, PACKED_MOST_BYTES(count * words));
        packed.size += room ? rows_pack(rows, count, words, room) : 0;
        rows += count * words;
        left -= count;
    }
    records->size = 0;
    shuffle_poll(shuffle);
    exchange_send(shuffle->exchange, (uint32_t)batch->worker, shuffle->tag, &packed);
}

static void send_all(struct shuffle *shuffle)
{
    TABLE_EACH (struct batch, batch, &shuffle->batches) {
        send_batch(shuffle, batch);
        buffer_free(&batch->records);
    }
    shuffle->held_bytes = 0;
}

bool shuffle_turn_to(struct shuffle *shuffle, uint32_t worker)
{
    shuffle->room_bytes = 0;
    struct batch *batch = table_get(&shuffle->batches, &(uint64_t){worker});
    if (!batch)
        return false;
    struct buffer *records = &batch->records;
    if (records->size + shuffle->record_bytes > BATCH_BYTES)
        send_batch(shuffle, batch);
    if (shuffle->held_bytes > MOST_HELD_BYTES)
        send_all(shuffle);
    const size_t capacity = records->capacity;
    if (!buffer_reserve(records, shuffle->record_bytes + SPARE_BYTES))
        return false;
    shuffle->held_bytes += records->capacity - capacity;
    shuffle->latest = records;
    shuffle->latest_worker = worker;
    shuffle->room_bytes = LESSER(records->capacity - SPARE_BYTES, BATCH_BYTES) - records->size;
    return true;
}

/* A worker enters the barrier once all that it sent was received. So after it nothing is left. */
void shuffle_close(struct shuffle *shuffle)
{
    send_all(shuffle);
    exchange_drain(shuffle->exchange, 0);
    exchange_barrier(shuffle->exchange);
    shuffle->exchange->meanwhile = NULL;
    table_free(&shuffle->batches);
    buffer_free(&shuffle->incoming);
    free(shuffle->block);
}
