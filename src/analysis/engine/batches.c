#include "analysis/engine/batches.h"

#include <stdlib.h>

#include "util/memory.h"

#define BATCH_BYTES ((size_t)250 << 10) /* Before it is packed. */
#define MAX_HELD_BYTES (4U << 20)

struct batch {
    uint64_t worker;
    struct buffer records;
};

static bool poll_meanwhile(void *batches)
{
    return batches_poll(batches);
}

/* Tags alternate, because a worker may begin the next shuffle while another ends this one. */
void batches_open(struct batches *batches, struct exchange *exchange, size_t record_bytes,
                  void (*deliver)(void *context, const void *record), void *context)
{
    *batches = (struct batches){
        .exchange = exchange,
        .record_bytes = record_bytes,
        .deliver = deliver,
        .context = context,
        .tag = exchange->shuffles++ % 2 ? TAG_SHUFFLE_ODD : TAG_SHUFFLE_EVEN,
        .by_worker = TABLE_OF(struct batch, 1),
    };
    exchange->meanwhile = poll_meanwhile;
    exchange->meanwhile_context = batches;
}

static void deliver_batch(struct batches *batches, struct cursor in)
{
    const size_t words = batches->record_bytes / sizeof(uint64_t);
    if (!batches->rows)
        batches->rows = memory_allocate(1, sizeof *batches->rows);
    struct unpacked_rows *rows = batches->rows;
    while (rows && in.left && rows_unpack(&in, words, false, rows))
        for (const uint64_t *row = rows->words, *end = row + rows->count * words; row < end;
             row += words)
            batches->deliver(batches->context, row);
}

bool batches_poll(struct batches *batches)
{
    struct buffer *incoming = &batches->incoming;
    bool any = false;
    for (; batches->exchange->receive(batches->exchange, ANY_WORKER, batches->tag, incoming);
         any = true)
        deliver_batch(batches, cursor_over(incoming));
    return any;
}

static void send_batch(struct batches *batches, struct batch *batch)
{
    struct buffer *records = &batch->records;
    const size_t words = batches->record_bytes / sizeof(uint64_t);
    struct buffer packed = {0};
    if (!records->size)
        return;
    const uint64_t *rows = (const uint64_t *)records->data;
    for (size_t left = records->size / batches->record_bytes; left;) {
        const size_t count = MIN(left, rows_per_block(words));
        uint8_t *room = buffer_reserve(&packed, PACKED_MAX_BYTES(count * words));
        packed.size += room ? rows_pack(rows, count, words, room) : 0;
        rows += count * words;
        left -= count;
    }
    records->size = 0;
    batches_poll(batches);
    exchange_send(batches->exchange, (uint32_t)batch->worker, batches->tag, &packed);
}

static void send_all(struct batches *batches)
{
    TABLE_EACH (struct batch, batch, &batches->by_worker) {
        send_batch(batches, batch);
        buffer_free(&batch->records);
    }
    batches->held_bytes = 0;
}

bool batches_turn_to(struct batches *batches, uint32_t worker)
{
    batches->room_bytes = 0;
    struct batch *batch = table_get(&batches->by_worker, &(uint64_t){worker});
    if (!batch)
        return false;
    struct buffer *records = &batch->records;
    if (records->size + batches->record_bytes > BATCH_BYTES)
        send_batch(batches, batch);
    if (batches->held_bytes > MAX_HELD_BYTES)
        send_all(batches);
    const size_t capacity = records->capacity;
    if (!buffer_reserve(records, batches->record_bytes))
        return false;
    batches->held_bytes += records->capacity - capacity;
    batches->latest = records;
    batches->latest_worker = worker;
    batches->room_bytes = MIN(records->capacity, BATCH_BYTES) - records->size;
    return true;
}

/* A worker enters the barrier once all that it sent was received. So after it nothing is left. */
void batches_close(struct batches *batches)
{
    send_all(batches);
    exchange_drain(batches->exchange, 0);
    exchange_barrier(batches->exchange);
    batches->exchange->meanwhile = NULL;
    table_free(&batches->by_worker);
    buffer_free(&batches->incoming);
    free(batches->rows);
}
