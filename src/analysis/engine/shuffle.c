#include "analysis/engine/shuffle.h"

/* On its first hop a record has one word more, in front: the worker that it is for. */
static void keep_for_relay(void *relayed, const void *addressed)
{
    struct spool *spool = relayed;
    spool_put_sized(spool, addressed, spool->words * sizeof(uint64_t));
}

void shuffle_open(struct shuffle *shuffle, struct worker *worker, size_t record_bytes,
                  void (*deliver)(void *context, const void *record), void *context)
{
    struct exchange *exchange = worker->exchange;
    *shuffle = (struct shuffle){.deliver = deliver, .context = context};
    if (exchange->workers <= worker->max_direct_workers) {
        batches_open(&shuffle->batches, exchange, record_bytes, deliver, context);
        return;
    }
    while ((uint64_t)shuffle->side * shuffle->side < exchange->workers)
        shuffle->side++;
    const size_t addressed_bytes = sizeof(uint64_t) + record_bytes;
    spool_open(&shuffle->relayed, worker, addressed_bytes);
    batches_open(&shuffle->batches, exchange, addressed_bytes, keep_for_relay, &shuffle->relayed);
}

/* A last row that is too short borrows from the one above. */
void shuffle_put_along_row(struct shuffle *shuffle, uint32_t worker, const void *record)
{
    const struct exchange *exchange = shuffle->batches.exchange;
    if (worker == exchange->worker) {
        shuffle->deliver(shuffle->context, record);
        return;
    }
    const uint32_t side = shuffle->side;
    const uint32_t relay = exchange->worker / side * side + worker % side;
    const size_t addressed_bytes = shuffle->batches.record_bytes;
    uint64_t addressed[PACKED_MAX_COLUMNS];
    addressed[0] = worker;
    memcpy(addressed + 1, record, addressed_bytes - sizeof *addressed);
    batches_put(&shuffle->batches, relay < exchange->workers ? relay : relay - side, addressed,
                addressed_bytes);
}

static void relay_along_column(struct shuffle *shuffle)
{
    struct worker *worker = shuffle->relayed.worker;
    const size_t record_bytes = (shuffle->relayed.words - 1) * sizeof(uint64_t);
    uint64_t steps = 0;
    batches_open(&shuffle->batches, worker->exchange, record_bytes, shuffle->deliver,
                 shuffle->context);
    shuffle->batches.take_rows = shuffle->take_rows;
    struct spool_reader *reader = spool_read_all_as(&shuffle->relayed, SPOOL_LAST_TIME);
    for (const uint64_t *addressed;
         (addressed = spool_next(reader)) && worker_may_step(worker, &steps);)
        batches_put(&shuffle->batches, (uint32_t)addressed[0], addressed + 1, record_bytes);
    batches_close(&shuffle->batches);
    spool_close(&shuffle->relayed);
}

void shuffle_close(struct shuffle *shuffle)
{
    batches_close(&shuffle->batches);
    if (shuffle->side)
        relay_along_column(shuffle);
}
