/* Every worker sends records to any other, in batches and in bounded memory.
 *
 * Opening and closing are collective, and no other collective may come between them. */
#pragma once

#include "analysis/exchange.h"
#include "util/common.h"
#include "util/table.h"

struct shuffle {
    struct exchange *exchange;
    size_t record_bytes;
    void (*deliver)(void *context, const void *record);
    void *context;
    enum exchange_tag tag;
    struct table batches;
    struct batch *latest;
    size_t held_bytes;
    struct buffer incoming;
};

/* `deliver` gets this worker's records, in no set order, during any of the calls below. */
void shuffle_open(struct shuffle *shuffle, struct exchange *exchange, size_t record_bytes,
                  void (*deliver)(void *context, const void *record), void *context);

void shuffle_send(struct shuffle *shuffle, uint32_t worker, const void *record);

HOT void shuffle_put(struct shuffle *shuffle, uint32_t worker, const void *record)
{
    if (worker == shuffle->exchange->worker)
        shuffle->deliver(shuffle->context, record);
    else
        shuffle_send(shuffle, worker, record);
}

/* Delivers what has come, so that others need not wait. Returns whether anything had. */
bool shuffle_poll(struct shuffle *shuffle);

/* Returns when every record of every worker has been delivered. */
void shuffle_close(struct shuffle *shuffle);
