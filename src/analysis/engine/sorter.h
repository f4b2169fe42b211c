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

    struct spool *latest_pile; /* It is tried first. */
    const uint64_t *rival;     /* The tail of the pile before that one, or NULL. */
    size_t pile_count;
    struct spool *piles[SORTER_PILES]; /* Each ends before the one in front of it does. */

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

HOT bool sorter_follows(const void *record, const uint64_t *row, size_t key_words, bool falling)
{
    return falling ? !key_precedes(row, COLUMN_WORDS, record, 1, key_words)
                   : !key_precedes(record, 1, row, COLUMN_WORDS, key_words);
}

/* Makes the first pile that the record can follow the latest. NULL if there is none. */
HOT struct spool *sorter_find_pile(struct sorter *sorter, const void *record, size_t key_words,
                                   bool falling)
{
    size_t first = 0;
    for (size_t end = sorter->pile_count; first < end;) {
        const size_t middle = (first + end - 1) / 2;
        if (sorter_follows(record, sorter->piles[middle]->next - 1, key_words, falling))
            end = middle;
        else
            first = middle + 1;
    }
    if (UNLIKELY(first == sorter->pile_count))
        return NULL;
    sorter->rival = first ? sorter->piles[first - 1]->next - 1 : NULL;
    return sorter->latest_pile = sorter->piles[first];
}

HOT void sorter_deal(struct sorter *sorter, const void *record, size_t record_bytes,
                     size_t key_words, bool falling)
{
    struct spool *pile = sorter->latest_pile;
    if (LIKELY(pile && sorter_follows(record, pile->next - 1, key_words, falling) &&
               !(sorter->rival && sorter_follows(record, sorter->rival, key_words, falling))) ||
        (pile = sorter_find_pile(sorter, record, key_words, falling))) {
        spool_put_sized(pile, record, record_bytes);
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
