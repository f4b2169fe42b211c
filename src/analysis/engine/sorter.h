/* Sorts any number of records in bounded memory. Failures go to the worker.
 *
 * A record is a struct of 64-bit words. Its first words, taken as unsigned, are its key. What the
 * analysis sorts is mostly a few rising sequences, dealt together. Those go straight into piles,
 * which are merged as they are read: a whole block at once if it is in order. Only the strays,
 * which fit no pile, are sorted in memory. Scratch space is given back as the records are read. */
#pragma once

#include "analysis/engine/merger.h"
#include "analysis/engine/row_order.h"

#define SORTER_PILES 32
#define MAX_KEY_WORDS 7

struct sorter {
    struct open_block open; /* Its rows have not been dealt yet. */
    size_t words, key_words;
    struct row_list rows; /* Those that the merger gave last. */
    struct merger *merger;
    bool reading;
    uint64_t record[PACKED_MAX_COLUMNS];

    struct pile *piles; /* Each ends before the one in front of it does. */
    size_t pile_count;
    struct array strays;
    struct spool sorted_strays;
    struct array runs; /* struct sorted_run */
};

/* It must stay where it is until it is closed. */
void sorter_open(struct sorter *sorter, struct worker *worker, size_t record_bytes,
                 size_t key_words);
void sorter_close(struct sorter *sorter);

/* It has the form that a shuffle delivers to. */
void sorter_put_rows(void *sorter, struct rows rows);

/* Deals the open block, and starts another with this record. */
void sorter_put_slowly(struct sorter *sorter, const void *record);

HOT void sorter_put_sized(struct sorter *sorter, const void *record, size_t record_bytes)
{
    uint64_t copy[PACKED_MAX_COLUMNS];
    if (!block_put(&sorter->open, record, record_bytes))
        sorter_put_slowly(sorter, copy_words(copy, record, record_bytes));
}

/* Takes a pointer to a record of the sorter's type. */
#define sorter_put(sorter, ...) sorter_put_sized(sorter, __VA_ARGS__, sizeof *(__VA_ARGS__))

/* The row that was put last, or NULL. All but its key may still be changed. */
static inline uint64_t *sorter_latest_row(const struct sorter *sorter)
{
    return sorter->open.next == sorter->open.first ? NULL : sorter->open.next - 1;
}

/* Replaces `rows` by the next in order. False if there are none. Nothing can be put after this. */
bool sorter_next_rows(struct sorter *sorter);

/* The next row, valid until the one after, or NULL. */
HOT const uint64_t *sorter_next_row(struct sorter *sorter)
{
    if (UNLIKELY(sorter->rows.next == sorter->rows.end) && !sorter_next_rows(sorter))
        return NULL;
    return *sorter->rows.next++;
}

/* The same as a record, which is slower. */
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
