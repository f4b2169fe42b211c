/* Every worker sends records to any other, in bounded memory.
 *
 * Many workers form a square, and records go first along a row and then along a column. So a worker
 * talks to twice the square root of their number, not to all.
 *
 * Opening and closing are collective, and no other collective may come between them. */
#pragma once

#include "analysis/engine/batches.h"
#include "analysis/engine/spool.h"

struct shuffle {
    struct batches batches;
    uint32_t side; /* Of the square. Zero if records go straight. */
    struct spool relayed;
    void (*deliver)(void *context, const void *record);
    row_taker *take_rows;
    void *context;
};

/* A record is a struct of two or more 64-bit words. `deliver` gets this worker's, in no set order,
 * during any of the calls below. */
void shuffle_open(struct shuffle *shuffle, struct worker *worker, size_t record_bytes,
                  void (*deliver)(void *context, const void *record), void *context);

/* Defines a row_taker that does the same as `deliver`, which is inlined into it. */
#define DEFINE_ROW_TAKER(name, type, deliver)                                                      \
    static void name(void *context, const uint64_t *first, const uint64_t *end)                    \
    {                                                                                              \
        for (; first < end; first++)                                                               \
            deliver(context, ROW_AS(type, first));                                                 \
    }

/* Where speed counts, this follows shuffle_open at once. */
static inline void shuffle_take_rows_by(struct shuffle *shuffle, row_taker *take_rows)
{
    shuffle->take_rows = take_rows;
    shuffle->batches.take_rows = shuffle->side ? NULL : take_rows;
}

void shuffle_put_along_row(struct shuffle *shuffle, uint32_t worker, const void *record);

HOT void shuffle_put_sized(struct shuffle *shuffle, uint32_t worker, const void *record,
                           size_t record_bytes)
{
    if (shuffle->side)
        shuffle_put_along_row(shuffle, worker, record);
    else
        batches_put(&shuffle->batches, worker, record, record_bytes);
}

/* Takes a pointer to a record of the shuffle's type. */
#define shuffle_put(shuffle, worker, ...)                                                          \
    shuffle_put_sized(shuffle, worker, __VA_ARGS__, sizeof *(__VA_ARGS__))

/* The same for a worker that is known to be another. Where speed counts, the caller delivers its
 * own records itself. Neither way then needs them in memory. */
HOT void shuffle_send_sized(struct shuffle *shuffle, uint32_t worker, const void *record,
                            size_t record_bytes)
{
    uint64_t copy[PACKED_MAX_COLUMNS];
    if (shuffle->side)
        shuffle_put_along_row(shuffle, worker, copy_words(copy, record, record_bytes));
    else
        batches_send(&shuffle->batches, worker, record, record_bytes);
}

#define shuffle_send(shuffle, worker, ...)                                                         \
    shuffle_send_sized(shuffle, worker, __VA_ARGS__, sizeof *(__VA_ARGS__))

/* Takes in what has come, so that others need not wait. */
static inline void shuffle_poll(struct shuffle *shuffle)
{
    batches_poll(&shuffle->batches);
}

/* Returns when every record of every worker has been delivered. */
void shuffle_close(struct shuffle *shuffle);
