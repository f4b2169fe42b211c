/* A part of the page that is kept or dropped as a whole: items, and an index of them.
 *
 * Items are gathered into packs, which the browser inflates one at a time, when it needs them.
 * Until the page is written, packs wait in a scratch file. */
#pragma once

#include <pthread.h>
#include <stdio.h>

#include "analysis/engine/pages.h"
#include "output/page/columns.h"

struct deflation {
    struct blob_list *list; /* NULL while there is none. */
    struct buffer raw, packed;
    pthread_t thread;
    bool is_aside;
};

struct scratch {
    struct pages pages; /* Its error gets the failures of all blob lists. */
    uint64_t size;
    struct deflation deflation;
};

struct blob_list {
    struct scratch *scratch;
    struct buffer open;   /* The pack that is being filled. */
    struct array packs;   /* Where the others lie in the scratch file. */
    struct columns index; /* Its first two columns are an item's pack and offset. */
    uint64_t page_bytes;  /* What the closed packs will take in the page, but for the last. */
    uint64_t closed_packs;
};

struct blob_list blob_list_on(struct scratch *scratch);

/* Leaves an empty blob list. */
void blob_list_clear(struct blob_list *blob_list);

/* Begins an item, with these numbers in its row of the index. The caller appends its bytes. */
struct buffer *blob_list_add(struct blob_list *blob_list, const int64_t *keys, size_t key_count);

/* Adds the index, as the last pack. */
void blob_list_close(struct blob_list *blob_list);

/* Writes the packs as HTML. */
void blob_list_write(struct blob_list *blob_list, FILE *out);
