/* A part of the page that is kept or dropped as a whole: items, and an index of them.
 *
 * Items are gathered into packs, which the browser inflates one at a time, when it needs them.
 * Until the page is written, packs wait in a scratch file. */
#pragma once

#include <pthread.h>
#include <stdio.h>

#include "analysis/engine/scratch.h"
#include "output/page/columns.h"

#define MAX_DEFLATIONS 4
#define MAX_KEYS 6

/* A pack that a thread of its own compresses, while the next ones are filled. */
struct deflation {
    struct blob_list *list;
    struct buffer raw, packed;
    pthread_t thread;
    bool has_thread;
};

struct pack_store {
    struct scratch_file file; /* Its error gets the failures of all blob lists. */
    struct deflation deflations[MAX_DEFLATIONS]; /* A ring. */
    uint64_t started, finished;
};

struct blob_list {
    struct pack_store *store;
    int level;            /* Of compression, as zlib has it. */
    struct buffer open;   /* The pack that is being filled. */
    struct array packs;   /* Where those that are stored lie in the file. */
    struct columns index; /* Its first two columns are an item's pack and offset. */
    uint64_t page_bytes;  /* What the stored packs will take in the page. */
    uint64_t stored_raw_bytes, closed_raw_bytes, closed_packs;
};

struct blob_list blob_list_on(struct pack_store *store, int level);

/* Leaves an empty blob list. */
void blob_list_clear(struct blob_list *blob_list);

/* Begins an item, with these numbers in its row of the index. The caller appends its bytes. */
struct buffer *blob_list_add(struct blob_list *blob_list, const int64_t *keys, size_t key_count);

/* What all its items will take in the page, if they compress as those that are stored did. */
double blob_list_expected_bytes(const struct blob_list *blob_list);

/* Adds the index, as the last pack. */
void blob_list_close(struct blob_list *blob_list);

/* Writes the packs as HTML. */
void blob_list_write(struct blob_list *blob_list, FILE *out);
