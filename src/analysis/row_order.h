/* Sorts pointers to records whose first words are their key.
 *
 * It takes linear time for what the analysis mostly has: a few rising sequences, dealt together. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Negative, zero or positive, as for qsort. */
static inline int compare_words(const uint64_t *a, const uint64_t *b, size_t words)
{
    for (size_t i = 0; i < words; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

struct rows {
    const uint64_t *first;
    size_t count, words, key_words;
};

/* Fills the first half of `order`, which has room for twice as many pointers as there are rows. */
void rows_order(const struct rows *rows, const uint64_t **order);
