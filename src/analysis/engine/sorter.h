/* Sorts any number of records in bounded memory. Failures go to the worker.
 *
 * A record is a struct of 64-bit words. Its first words, taken as unsigned, are its key. What the
 * analysis sorts is mostly a few rising sequences, dealt together. Those go straight into piles,
 * which are merged as they are read. Only the strays, which fit no pile, are sorted in memory.
 * Scratch space is given back as the records are read. */
#pragma once

#include "analysis/engine/merger.h"
#include "analysis/engine/row_order.h"

#define SORTER_PILES 32

struct sorter {
    size_t words, key_words;
    struct row_list rows; /* Those that the merger gave last. */
    struct merger *merger;
    bool reading;
    bool has_falling_piles;

    uint64_t record[PACKED_MAX_COLUMNS];

    size_t pile_count;
    const uint64_t *tails[SORTER_PILES];
    struct spool *piles[SORTER_PILES];

    struct array strays;
    struct spool sorted_strays;
    struct array runs; /* struct sorted_run */
};

/* It must stay where it is until it is closed. */
void sorter_open(struct sorter *sorter, struct worker *worker, size_t record_bytes,
                 size_t key_words);
void sorter_close(struct sorter *sorter);

/* For a record that fits no pile so far. */
void sorter_put_aside(struct sorter *sorter, const void *record);

HOT void sorter_deal(struct sorter *sorter, const void *record, size_t record_bytes,
                     size_t key_words, bool falling)
{
    const size_t pile =
        first_pile_for(record, sorter->tails, COLUMN_WORDS, sorter->pile_count, key_words, falling);
    if (LIKELY(pile < sorter->pile_count)) {
        sorter->tails[pile] = spool_put_sized(sorter->piles[pile], record, record_bytes);
    } else {
        uint64_t copy[PACKED_MAX_COLUMNS]; /* So that the record can stay in registers. */
        sorter->has_falling_piles = falling;
        sorter_put_aside(sorter, copy_words(copy, record, record_bytes));
    }
}

/* The same as sorter_put, where speed counts. The two sizes must be the sorter's. */
HOT void sorter_put_sized(struct sorter *sorter, const void *record, size_t record_bytes,
                          size_t key_words)
{
    sorter_deal(sorter, record, record_bytes, key_words, false);
}

/* The same for records that come in a few falling sequences. All of a sorter's must be put so. */
HOT void sorter_put_falling(struct sorter *sorter, const void *record, size_t record_bytes,
                            size_t key_words)
{
    sorter_deal(sorter, record, record_bytes, key_words, true);
}

/* It has the form that a shuffle delivers to. */
void sorter_put(void *sorter, const void *record);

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
