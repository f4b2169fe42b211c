/* A scratch file that is read and written at any offset, through a cache of bounded size.
 *
 * What was never written reads as zeros. Failures go to `error`. */
#pragma once

#include "analysis/engine/scratch.h"
#include "util/common.h"

#define PAGE_BYTES 4096U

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
};

/* pages_close is due in any case. */
void pages_open(struct pages *pages, const struct run *run, struct error *error);

/* Does nothing to a struct of zeros. */
void pages_close(struct pages *pages);

void pages_read(struct pages *pages, uint64_t offset, void *data, size_t size);
void pages_write(struct pages *pages, uint64_t offset, const void *data, size_t size);

/* For a file that is an array of numbers. */
int64_t pages_number(struct pages *pages, uint64_t place);
void pages_set_number(struct pages *pages, uint64_t place, int64_t number);
