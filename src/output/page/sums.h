/* What the chosen ranks did in the chosen time, added up: their messages, and their samples. */
#pragma once

#include "output/page/columns.h"
#include "output/page/source.h"

struct sums {
    uint64_t group;        /* So many ranks share a row and a column of the matrix. */
    struct columns matrix; /* Sending group, receiving group, messages, bytes. */
    struct columns sizes;  /* The bits that a message's size takes, messages, bytes. */
    struct columns pairs;  /* The same for the heaviest pairs, after the sender and the receiver. */
    uint64_t most_pairs;   /* It has so many by bytes and by messages. Zero if it has all. */
};

/* A message counts where its send was entered. Samples go to the source's stacks. */
void sums_make(struct sums *sums, struct source *source, uint64_t max_groups, size_t max_pairs);
void sums_free(struct sums *sums);
