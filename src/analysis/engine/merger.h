/* Reads several sorted segments of spools as one sorted sequence, and for the last time. */
#pragma once

#include "analysis/engine/spool.h"

#define MAX_MERGED_RUNS 160

struct sorted_run {
    struct spool *spool;
    struct segment segment;
    bool falls; /* It is read backwards. */
};

struct merger;

/* NULL without memory. It is freed with free(). */
struct merger *merger_create(const struct sorted_run *runs, size_t count, size_t key_words);

/* Returns the next record, or NULL. More may lie behind it, up to `*last`, until the next call. */
const uint64_t *merger_take(struct merger *merger, const uint64_t **last);
