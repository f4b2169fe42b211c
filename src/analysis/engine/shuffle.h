/* Every worker sends records to any other, in packed batches and bounded memory.
 *
 * Many workers form a square, and records go first along a row and then along a column. So a worker
 * talks to twice the square root of their number, not to all. A few workers form just one row.
 *
 * Opening and closing are collective, and no other collective may come between them. */
#pragma once

#include "analysis/engine/spool.h"

/* What is on its way to one worker. */
struct batch {
    struct open_block open;
    struct buffer packed;
};

typedef void rows_taker(void *context, struct rows rows);

/* Records go to `side` workers that lie `stride` apart, and all come to the same taker. */
struct shuffle_hop {
    uint32_t first_worker, stride;
    size_t columns;
    rows_taker *take;
    void *context;
};

struct shuffle {
    struct batch *batches; /* One for each worker of the hop. NULL without memory. */
    uint32_t side;
    uint32_t direct_workers; /* The same if they form one row and have batches. Else zero. */
    size_t record_bytes;
    struct worker *worker;
    struct shuffle_hop hop, last_hop;
    enum exchange_tag tag;
    struct spool relayed; /* Its rows have one column more: the worker that they are for. */
    struct buffer incoming;
    struct unpacked_rows *unpacked;
};

/* A record is a struct of 64-bit words. `take` gets this worker's, in no set order, during any of
 * the calls below. */
void shuffle_open(struct shuffle *shuffle, struct worker *worker, size_t record_bytes,
                  rows_taker *take, void *context);

void shuffle_put_slowly(struct shuffle *shuffle, uint32_t worker, const void *record);

HOT void shuffle_put_sized(struct shuffle *shuffle, uint32_t worker, const void *record,
                           size_t record_bytes)
{
    uint64_t copy[PACKED_MAX_COLUMNS];
    if (UNLIKELY(worker >= shuffle->direct_workers) ||
        !block_put(&shuffle->batches[worker].open, record, record_bytes))
        shuffle_put_slowly(shuffle, worker, copy_words(copy, record, record_bytes));
}

/* Takes a pointer to a record of the shuffle's type. */
#define shuffle_put(shuffle, worker, ...)                                                          \
    shuffle_put_sized(shuffle, worker, __VA_ARGS__, sizeof *(__VA_ARGS__))

/* The same, for the worker that owns a rank. */
#define shuffle_to_rank(shuffle, rank, ...)                                                        \
    shuffle_put(shuffle, worker_owning((shuffle)->worker, (uint32_t)(rank)), __VA_ARGS__)

/* Takes in what has come, so that others need not wait. Returns whether anything had. */
bool shuffle_poll(void *shuffle);

/* Returns when every record of every worker has been delivered. */
void shuffle_close(struct shuffle *shuffle);
