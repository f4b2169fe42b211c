/* The pairs of ranks with the most bytes or the most messages, and the sizes of those messages. */
#pragma once

#include "output/page/columns.h"
#include "util/table.h"

#define UNKNOWN_SIZE 65 /* In place of bits, for the messages that thinning has left out. */

struct pair_size {
    uint64_t sender, receiver, bits; /* The last are those that the size takes. */
    uint64_t messages, bytes;
};

struct heavy_pairs {
    size_t most; /* By either measure. */
    struct table sizes;
    size_t trimmed_rows; /* What the latest trimming left. */
    bool lacks_some;
};

struct heavy_pairs heavy_pairs_of(size_t most);

static inline void heavy_pairs_add(struct heavy_pairs *pairs, struct pair_size size)
{
    table_add_sums(&pairs->sizes, &size);
}

/* May forget light pairs, so the senders so far must get no more messages. */
void heavy_pairs_end_sender(struct heavy_pairs *pairs);

/* Adds a row for each struct pair_size, and frees the pairs. Returns whether they were all kept. */
bool heavy_pairs_finish(struct heavy_pairs *pairs, struct columns *rows);
