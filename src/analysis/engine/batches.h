/* One hop of a shuffle: records go straight to their workers, in packed batches and bounded memory.
 * The rules of analysis/engine/shuffle.h hold here too. */
#pragma once

#include "analysis/engine/exchange.h"
#include "analysis/engine/packed_rows.h"
#include "util/common.h"
#include "util/table.h"

/* What is on its way to one worker. */
struct batch {
    uint64_t worker;
    uint64_t *next, *end, *block; /* The open block. */
    struct buffer packed;
};

/* Takes a range of rows that came from another worker. */
typedef void row_taker(void *context, const uint64_t *first, const uint64_t *end);

struct batches {
    struct exchange *exchange;
    size_t record_bytes;
    void (*deliver)(void *context, const void *record);
    row_taker *take_rows; /* If set, a quicker way to the same. */
    void *context;
    enum exchange_tag tag;
    struct table by_worker;
    struct batch *latest;
    struct buffer incoming;
    struct unpacked_rows *rows; /* A part of that, unpacked. */
};

/* `deliver` gets this worker's records, in no set order, during any of the calls below. */
void batches_open(struct batches *batches, struct exchange *exchange, size_t record_bytes,
                  void (*deliver)(void *context, const void *record), void *context);

/* Makes the batch for this worker the latest, with room for a record. NULL without memory. */
struct batch *batches_turn_to(struct batches *batches, uint32_t worker);

/* For a worker other than this one. */
HOT void batches_send(struct batches *batches, uint32_t worker, const void *record,
                      size_t record_bytes)
{
    struct batch *batch = batches->latest;
    if (LIKELY(batch && batch->worker == worker && batch->next != batch->end) ||
        (batch = batches_turn_to(batches, worker)))
        row_store(batch->next++, record, record_bytes);
}

HOT void batches_put(struct batches *batches, uint32_t worker, const void *record,
                     size_t record_bytes)
{
    if (worker == batches->exchange->worker)
        batches->deliver(batches->context, record);
    else
        batches_send(batches, worker, record, record_bytes);
}

/* Delivers what has come, so that others need not wait. Returns whether anything had. */
bool batches_poll(struct batches *batches);

/* Returns when every record of every worker has been delivered. */
void batches_close(struct batches *batches);
