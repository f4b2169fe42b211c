/* A scratch file that is read and written at any offset, through a cache of bounded size.
 *
 * What was never written reads as zeros. Failures go to `error`. */
#pragma once

#include "analysis/engine/exchange.h"
#include "analysis/engine/scratch.h"
#include "util/common.h"

struct page_slot {
    uint64_t number;
    bool changed;
    uint8_t *page; /* NULL while it is empty. */
};

struct pages {
    struct scratch_file file;
    struct page_slot *slots; /* Within each set, the latest first. */
    uint8_t *memory;
    size_t sets, used;
    unsigned page_bits;
};

/* The cache suits so many readers, each at a place of its own. pages_close is due in any case. */
void pages_open(struct pages *pages, const struct run *run, size_t readers, struct error *error);

/* Does nothing to a struct of zeros. */
void pages_close(struct pages *pages);

void pages_read(struct pages *pages, uint64_t offset, void *data, size_t size);
void pages_write(struct pages *pages, uint64_t offset, const void *data, size_t size);

/* The bytes in place if one page has them all, and else in `copy`. Valid until the next call. */
const void *pages_view(struct pages *pages, uint64_t offset, void *copy, size_t size);

/* For a file that is an array of numbers. */
int64_t pages_number(struct pages *pages, uint64_t place);
void pages_set_number(struct pages *pages, uint64_t place, int64_t number);

/* Collective. As exchange_add_up, for a file that is an array of so many records on all workers. */
void pages_add_up(struct pages *pages, struct exchange *exchange, uint64_t count,
                  size_t record_bytes, record_adder *add);
