/* Reads several sorted segments of spools as one sorted sequence, and for the last time. */
#pragma once

#include "analysis/engine/spool.h"

#define MAX_MERGED_RUNS 160
#define MAX_LISTED_ROWS (2 * BLOCK_ROWS)

struct sorted_run {
    struct spool *spool;
    struct segment segment;
};

/* Some rows, in order. */
struct row_list {
    const uint64_t *const *next, *const *end;
};

struct merger;

/* NULL without memory. It is freed with free(). */
struct merger *merger_create(const struct sorted_run *runs, size_t count, size_t key_words);

/* The next rows, valid until the next call. None at the end. */
struct row_list merger_take(struct merger *merger);
