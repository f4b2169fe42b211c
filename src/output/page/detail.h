/* The second walk over a page's slices: stores single ones, and what each event traces back to.
 *
 * A track's slices are stored in chunks. A chunk's keys are its track, its times, the earliest time
 * at which a message that it receives was sent, and its first and last event. */
#pragma once

#include "analysis/analysed/analysed.h"
#include "output/page/coverage.h"

struct detail {
    struct blob_list blob_list;
    json_t *steps;   /* What a cause can be: {relation, message, entry} or {end, detail}. */
    uint64_t slices; /* How many it holds. */
};

/* Stops and returns false as soon as it is clear that the detail would exceed `max_bytes`.
 * detail_free is due in either case. */
bool detail_make(struct detail *detail, struct source *source, const struct coverage *coverage,
                 struct pack_store *store, uint64_t max_bytes);
void detail_free(struct detail *detail);

/* The names of a chunk's columns. */
#define DETAIL_COLUMNS 28
extern const char *const detail_columns[DETAIL_COLUMNS];
