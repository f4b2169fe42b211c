#include "analysis/engine/shuffle.h"

#include <stdlib.h>

#include "util/memory.h"

/* Once they are packed. */
#define MAX_BATCH_BYTES ((size_t)64 << 10)
#define ALL_BATCHES_BYTES ((size_t)1 << 20)

/* Tags alternate, because a worker may begin the next hop while another ends this one. */
static void begin_hop(struct shuffle *shuffle, struct shuffle_hop hop)
{
    struct exchange *exchange = shuffle->worker->exchange;
    shuffle->hop = hop;
    shuffle->batches = memory_allocate(shuffle->side, sizeof *shuffle->batches);
    shuffle->tag = exchange->shuffles++ % 2 ? TAG_SHUFFLE_ODD : TAG_SHUFFLE_EVEN;
    exchange->meanwhile = shuffle_poll;
    exchange->meanwhile_context = shuffle;
}

void shuffle_open(struct shuffle *shuffle, struct worker *worker, size_t record_bytes,
                  rows_taker *take, void *context)
{
    const uint32_t self = worker->exchange->worker;
    const uint32_t workers = worker->exchange->workers;
    const size_t columns = record_bytes / sizeof(uint64_t);
    uint32_t side = workers <= worker->max_direct_workers ? workers : 1;
    while ((uint64_t)side * side < workers)
        side++;
    *shuffle = (struct shuffle){.side = side, .record_bytes = record_bytes, .worker = worker};
    if (side == workers) {
        begin_hop(shuffle, (struct shuffle_hop){0, 1, columns, take, context});
        shuffle->direct_workers = shuffle->batches ? workers : 0;
        return;
    }
    shuffle->last_hop = (struct shuffle_hop){self % side, side, columns, take, context};
    spool_open(&shuffle->relayed, worker, record_bytes + sizeof(uint64_t));
    begin_hop(shuffle, (struct shuffle_hop){self - self % side, 1, columns + 1, spool_put_rows,
                                            &shuffle->relayed});
}

bool shuffle_poll(void *context)
{
    struct shuffle *shuffle = context;
    struct exchange *exchange = shuffle->worker->exchange;
    bool any = false;
    for (; exchange->workers > 1 &&
           exchange->receive(exchange, ANY_WORKER, shuffle->tag, &shuffle->incoming);
         any = true) {
        if (!shuffle->unpacked)
            shuffle->unpacked = memory_allocate(1, sizeof *shuffle->unpacked);
        for (struct cursor in = cursor_over(&shuffle->incoming);
             shuffle->unpacked && in.left &&
             rows_unpack(&in, shuffle->hop.columns, false, shuffle->unpacked);)
            shuffle->hop.take(shuffle->hop.context, shuffle->unpacked->rows);
    }
    return any;
}

/* Sends the batch once it has so many bytes. A last row of workers that is too short borrows from
 * the one above. */
static void pass_on(struct shuffle *shuffle, struct batch *batch, size_t min_bytes)
{
    const struct shuffle_hop *hop = &shuffle->hop;
    struct exchange *exchange = shuffle->worker->exchange;
    const struct rows rows = block_rows(&batch->open);
    uint32_t to = hop->first_worker + (uint32_t)(batch - shuffle->batches) * hop->stride;
    to -= to < exchange->workers ? 0 : shuffle->side;
    if (rows.first == rows.end)
        return;
    if (to == exchange->worker) {
        hop->take(hop->context, rows);
        return;
    }
    uint8_t *room = buffer_reserve(&batch->packed,
                                   PACKED_MAX_BYTES((size_t)(rows.end - rows.first), hop->columns));
    batch->packed.size += room ? rows_pack(rows, hop->columns, room) : 0;
    if (batch->packed.size >= min_bytes) {
        shuffle_poll(shuffle);
        exchange_send(exchange, to, shuffle->tag, &batch->packed);
    }
}

/* A new row in the batch at this place. NULL without memory. */
static uint64_t *add_row(struct shuffle *shuffle, uint64_t place)
{
    if (!shuffle->batches || place >= shuffle->side)
        return NULL;
    struct batch *batch = &shuffle->batches[place];
    if (batch->open.next == batch->open.end) {
        pass_on(shuffle, batch, MIN(ALL_BATCHES_BYTES / shuffle->side, MAX_BATCH_BYTES));
        if (!block_restart(&batch->open, shuffle->hop.columns))
            return NULL;
    }
    return batch->open.next++;
}

void shuffle_put_slowly(struct shuffle *shuffle, uint32_t worker, const void *record)
{
    uint64_t *row = add_row(shuffle, worker % shuffle->side);
    if (row)
        row_store(row, record, shuffle->record_bytes);
    if (row && shuffle->last_hop.columns)
        row[shuffle->last_hop.columns * COLUMN_WORDS] = worker;
}

/* A worker enters the barrier once all that it sent was received. So after it nothing is left. */
static void end_hop(struct shuffle *shuffle)
{
    struct exchange *exchange = shuffle->worker->exchange;
    for (uint32_t i = 0; shuffle->batches && i < shuffle->side; i++) {
        pass_on(shuffle, &shuffle->batches[i], 1);
        buffer_free(&shuffle->batches[i].packed);
        free(shuffle->batches[i].open.first);
    }
    exchange_drain(exchange, 0);
    exchange_barrier(exchange);
    exchange->meanwhile = NULL;
    buffer_free(&shuffle->incoming);
    free(shuffle->batches);
    free(shuffle->unpacked);
    shuffle->unpacked = NULL;
}

void shuffle_close(struct shuffle *shuffle)
{
    const size_t columns = shuffle->last_hop.columns;
    end_hop(shuffle);
    if (!columns)
        return;
    begin_hop(shuffle, shuffle->last_hop);
    struct spool_reader *reader = spool_read_all_as(&shuffle->relayed, SPOOL_LAST_TIME);
    SPOOL_EACH_ROW (row, reader) {
        const uint64_t place = row[columns * COLUMN_WORDS] / shuffle->side;
        uint64_t *copy = add_row(shuffle, place);
        if (copy)
            row_copy(copy, row, columns);
    }
    end_hop(shuffle);
    spool_close(&shuffle->relayed);
}
