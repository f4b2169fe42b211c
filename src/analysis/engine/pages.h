/* A file that is read and written at any offset, through a cache of bounded size.
 *
 * What was never written reads as zeros. Each page has a checksum. Failures go to `error`. */
#pragma once

#include "analysis/engine/scratch.h"

/* The cache has room for a few pages of each rank, up to this many. */
#define PAGES_MAX_CACHED_RANKS 2048U

struct pages {
    struct scratch_file file;
    bool writable;
    bool damaged;            /* Some page failed its checksum. */
    struct page_slot *slots; /* Within each set, the latest first. */
    struct page *memory;
    size_t sets, used;
    struct error *error;
};

/* Takes over the descriptor of a file in the run's folder. pages_close is due in any case. */
void pages_open(struct pages *pages, const struct run *run, int descriptor, bool writable,
                struct error *error);

/* An empty scratch file. */
void pages_open_scratch(struct pages *pages, const struct run *run, struct error *error);

/* Does not flush. Does nothing to a struct of zeros. */
void pages_close(struct pages *pages);

void pages_read(struct pages *pages, uint64_t offset, void *data, size_t size);
void pages_write(struct pages *pages, uint64_t offset, const void *data, size_t size);
void pages_flush(struct pages *pages);

/* Whether a file that starts so is one of these, with its first page whole. */
bool pages_recognize(struct cursor start);

/* For a file that is an array of numbers. */
static inline int64_t pages_number(struct pages *pages, uint64_t place)
{
    int64_t number;
    pages_read(pages, place * sizeof number, &number, sizeof number);
    return number;
}

static inline void pages_set_number(struct pages *pages, uint64_t place, int64_t number)
{
    pages_write(pages, place * sizeof number, &number, sizeof number);
}
