/* Every worker sends records to any other, in packed batches and in bounded memory.
 *
 * A record is a struct of two or more 64-bit words.
 * Opening and closing are collective, and no other collective may come between them. */
#pragma once

#include "analysis/exchange.h"
#include "util/common.h"
#include "util/table.h"
#include "util/words.h"

struct shuffle {
    struct exchange *exchange;
    size_t record_bytes;
    void (*deliver)(void *context, const void *record);
    void *context;
    enum exchange_tag tag;
    struct table batches;
    struct buffer *latest;
    uint32_t latest_worker;
    size_t room_bytes; /* In the latest batch. */
    size_t held_bytes; /* The capacity of all batches. */
    struct buffer incoming;
    uint64_t *block; /* A part of that, unpacked. */
};

/* `deliver` gets this worker's records, in no set order, during any of the calls below. */
void shuffle_open(struct shuffle *shuffle, struct exchange *exchange, size_t record_bytes,
                  void (*deliver)(void *context, const void *record), void *context);

/* Makes the batch for this worker the latest, with room for a record. False without memory. */
bool shuffle_turn_to(struct shuffle *shuffle, uint32_t worker);

HOT void shuffle_put_sized(struct shuffle *shuffle, uint32_t worker, const void *record,
                           size_t record_bytes)
{
    if (worker == shuffle->exchange->worker) {
        shuffle->deliver(shuffle->context, record);
        return;
    }
    if (UNLIKELY(worker != shuffle->latest_worker || shuffle->room_bytes < record_bytes) &&
        !shuffle_turn_to(shuffle, worker))
        return;
    struct buffer *batch = shuffle->latest;
    copy_words(batch->data + batch->size, record, record_bytes);
    batch->size += record_bytes;
    shuffle->room_bytes -= record_bytes;
}

/* Takes a pointer to a record of the shuffle's type. */
#define shuffle_put(shuffle, worker, ...)                                                          \
    shuffle_put_sized(shuffle, worker, __VA_ARGS__, sizeof *(__VA_ARGS__))

/* Delivers what has come, so that others need not wait. Returns whether anything had. */
bool shuffle_poll(struct shuffle *shuffle);

/* Returns when every record of every worker has been delivered. */
void shuffle_close(struct shuffle *shuffle);
