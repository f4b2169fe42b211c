/* Reads several sorted segments of spools as one sorted sequence. */
#pragma once

#include "analysis/spool.h"

#define MOST_MERGED_RUNS 160

struct sorted_run {
    struct spool *spool;
    struct segment segment;
};

/* Records that lie one after another. */
struct record_span {
    const uint64_t *first, *last;
};

struct merger;

/* NULL without memory. It is freed with free(). */
struct merger *merger_create(const struct sorted_run *runs, size_t count, size_t key_words);

/* As many of the next records as one run has at hand, valid until the next call. NULL at the end.
 */
struct record_span merger_take(struct merger *merger);
