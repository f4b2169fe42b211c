/* A part of the page that is kept or dropped as a whole: items, and an index of them.
 *
 * Items are gathered into packs, which the browser inflates one at a time, when it needs them.
 * Until the page is written, packs wait in a scratch file. */
#pragma once

#include <stdio.h>

#include "page/columns.h"
#include "query/pages.h"

struct scratch {
    struct pages pages; /* Its error gets the failures of all shelves. */
    uint64_t size;
};

struct shelf {
    struct scratch *scratch;
    struct buffer open;   /* The pack that is being filled. */
    struct array packs;   /* Where the others lie in the scratch file. */
    struct columns index; /* Its first two columns are an item's pack and offset. */
    uint64_t page_bytes;  /* What the closed packs will take in the page. */
};

struct shelf shelf_on(struct scratch *scratch);

/* Leaves an empty shelf. */
void shelf_clear(struct shelf *shelf);

/* Begins an item, with these numbers in its row of the index. The caller appends its bytes. */
struct buffer *shelf_add(struct shelf *shelf, const int64_t *keys, size_t key_count);

/* Adds the index, as the last pack. */
void shelf_close(struct shelf *shelf);

/* Writes the packs as HTML. */
void shelf_write(struct shelf *shelf, FILE *out);
