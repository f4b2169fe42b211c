#include "analysis/shuffle.h"

#define BATCH_BYTES (128U << 10)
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

bool shuffle_poll(struct shuffle *shuffle)
{
    struct buffer *incoming = &shuffle->incoming;
    bool any = false;
    while (shuffle->exchange->receive(shuffle->exchange, ANY_WORKER, shuffle->tag, incoming)) {
        for (size_t at = 0; at + shuffle->record_bytes <= incoming->size;
             at += shuffle->record_bytes)
            shuffle->deliver(shuffle->context, incoming->data + at);
        any = true;
    }
    return any;
}

static void send_batch(struct shuffle *shuffle, struct batch *batch)
{
    if (!batch->records.size)
        return;
    shuffle->held_bytes -= batch->records.size;
    shuffle_poll(shuffle);
    exchange_send(shuffle->exchange, (uint32_t)batch->worker, shuffle->tag, &batch->records);
}

static void send_all(struct shuffle *shuffle)
{
    TABLE_EACH (struct batch, batch, &shuffle->batches)
        send_batch(shuffle, batch);
}

void shuffle_send(struct shuffle *shuffle, uint32_t worker, const void *record)
{
    struct batch *batch = shuffle->latest;
    if (!batch || batch->worker != worker)
        batch = shuffle->latest = table_get(&shuffle->batches, &(uint64_t){worker});
    if (!batch)
        return;
    size_t before = batch->records.size;
    buffer_put(&batch->records, record, shuffle->record_bytes);
    shuffle->held_bytes += batch->records.size - before;
    if (batch->records.size >= BATCH_BYTES)
        send_batch(shuffle, batch);
    if (shuffle->held_bytes >= MOST_HELD_BYTES)
        send_all(shuffle);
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
}
