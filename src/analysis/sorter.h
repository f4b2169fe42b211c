/* Sorts any number of records in bounded memory. Failures go to the worker.
 *
 * A record is a struct of 64-bit words. Its first words, taken as unsigned, are its key. */
#pragma once

#include "analysis/row_order.h"
#include "analysis/spool.h"
#include "util/array.h"

struct sorter {
    size_t key_words;
    struct array held;
    size_t room;            /* How many can be held before it has to grow or spill. */
    const uint64_t **order; /* The held records, sorted. */
    size_t position;
    struct spool spool;
    struct array runs; /* struct segment */
    struct merger *merger;
    bool reading;
};

void sorter_open(struct sorter *sorter, struct worker *worker, size_t record_bytes,
                 size_t key_words);
void sorter_close(struct sorter *sorter);

void sorter_put_slowly(struct sorter *sorter, const void *record);

HOT void sorter_put(struct sorter *sorter, const void *record)
{
    if (LIKELY(sorter->held.count < sorter->room))
        memcpy(array_at(&sorter->held, sorter->held.count++), record, sorter->held.item_size);
    else
        sorter_put_slowly(sorter, record);
}

/* The same, in the form that a shuffle delivers to. */
void sorter_deliver(void *sorter, const void *record);

/* The next record in order, valid until the one after, or NULL. Nothing can be put after this. */
const void *sorter_next(struct sorter *sorter);

/* A time, which may be negative, as a word of a key. */
static inline uint64_t order_of_ns(int64_t ns)
{
    return (uint64_t)ns ^ UINT64_C(1) << 63;
}

static inline int64_t ns_of_order(uint64_t order)
{
    return (int64_t)(order ^ order_of_ns(0));
}
