/* One hop of a shuffle: records go straight to their workers, in packed batches and bounded memory.
 * The rules of analysis/engine/shuffle.h hold here too. */
#pragma once

#include "analysis/engine/exchange.h"
#include "analysis/engine/packed_rows.h"
#include "util/common.h"
#include "util/table.h"
#include "util/words.h"

struct batches {
    struct exchange *exchange;
    size_t record_bytes;
    void (*deliver)(void *context, const void *record);
    void *context;
    enum exchange_tag tag;
    struct table by_worker;
    struct buffer *latest;
    uint32_t latest_worker;
    size_t room_bytes; /* In the latest batch. */
    size_t held_bytes; /* The capacity of all batches. */
    struct buffer incoming;
    struct unpacked_rows *rows; /* A part of that, unpacked. */
};

/* `deliver` gets this worker's records, in no set order, during any of the calls below. */
void batches_open(struct batches *batches, struct exchange *exchange, size_t record_bytes,
                  void (*deliver)(void *context, const void *record), void *context);

/* Makes the batch for this worker the latest, with room for a record. False without memory. */
bool batches_turn_to(struct batches *batches, uint32_t worker);

HOT void batches_put(struct batches *batches, uint32_t worker, const void *record,
                     size_t record_bytes)
{
    if (worker == batches->exchange->worker) {
        batches->deliver(batches->context, record);
        return;
    }
    if (UNLIKELY(worker != batches->latest_worker || batches->room_bytes < record_bytes) &&
        !batches_turn_to(batches, worker))
        return;
    struct buffer *batch = batches->latest;
    copy_words(batch->data + batch->size, record, record_bytes);
    batch->size += record_bytes;
    batches->room_bytes -= record_bytes;
}

/* Delivers what has come, so that others need not wait. Returns whether anything had. */
bool batches_poll(struct batches *batches);

/* Returns when every record of every worker has been delivered. */
void batches_close(struct batches *batches);
