#include "analysis/engine/batches.h"

#include <stdlib.h>

#include "util/memory.h"

#define BATCH_BYTES ((size_t)16 << 10) /* Once it is packed. */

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
    uint64_t record[PACKED_MAX_COLUMNS];
    while (rows && in.left && rows_unpack(&in, words, false, rows)) {
        if (batches->take_rows)
            batches->take_rows(batches->context, rows->first, rows->end);
        else
            for (const uint64_t *row = rows->first; row < rows->end; row++)
                batches->deliver(batches->context, row_load(record, row, batches->record_bytes));
    }
}

bool batches_poll(struct batches *batches)
{
    struct buffer *incoming = &batches->incoming;
    bool any = false;
    for (; batches->exchange->workers > 1 &&
           batches->exchange->receive(batches->exchange, ANY_WORKER, batches->tag, incoming);
         any = true)
        deliver_batch(batches, cursor_over(incoming));
    return any;
}

static void pack_block(const struct batches *batches, struct batch *batch)
{
    const size_t words = batches->record_bytes / sizeof(uint64_t);
    const size_t count = (size_t)(batch->next - batch->block);
    uint8_t *room = count ? buffer_reserve(&batch->packed, PACKED_MAX_BYTES(count, words)) : NULL;
    batch->packed.size += room ? rows_pack(batch->block, count, words, room) : 0;
    batch->next = batch->block;
}

static void send_batch(struct batches *batches, struct batch *batch)
{
    struct buffer packed = batch->packed;
    batch->packed = (struct buffer){0};
    batches_poll(batches);
    exchange_send(batches->exchange, (uint32_t)batch->worker, batches->tag, &packed);
}

struct batch *batches_turn_to(struct batches *batches, uint32_t worker)
{
    struct batch *batch = batches->latest = table_get(&batches->by_worker, &(uint64_t){worker});
    if (!batch || batch->next != batch->end)
        return batch;
    if (!batch->block) {
        batch->next = batch->block = memory_resize(NULL, COLUMN_WORDS * batches->record_bytes);
        batch->end = batch->block ? batch->block + BLOCK_ROWS : NULL;
        return batch->block ? batch : NULL;
    }
    pack_block(batches, batch);
    if (batch->packed.size >= BATCH_BYTES)
        send_batch(batches, batch);
    return batch;
}

/* A worker enters the barrier once all that it sent was received. So after it nothing is left. */
void batches_close(struct batches *batches)
{
    TABLE_EACH (struct batch, batch, &batches->by_worker) {
        pack_block(batches, batch);
        if (batch->packed.size)
            send_batch(batches, batch);
        buffer_free(&batch->packed);
        free(batch->block);
    }
    exchange_drain(batches->exchange, 0);
    exchange_barrier(batches->exchange);
    batches->exchange->meanwhile = NULL;
    table_free(&batches->by_worker);
    buffer_free(&batches->incoming);
    free(batches->rows);
}
