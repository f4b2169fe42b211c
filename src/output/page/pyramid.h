/* Adds up one track at several levels of detail, so that each zoom is true to all of its slices.
 *
 * A level cuts the page's time into bins, FAN_OUT times narrower than those of the level before.
 * A bin holds the exact time and count of each label, and of values the least and the most. Bins
 * are stored in tiles. Level 0 is one tile. Any other tile exists only if so many slices begin in
 * it that drawing them would be slow.
 */
#pragma once

#include "output/page/blob_list.h"
#include "output/page/slice.h"

#define FAN_OUT 4
#define MAX_LEVELS 24
#define SLICES_PER_BIN 4 /* More than this on average make a tile. */

struct levels {
    int64_t from_ns, to_ns;
    int64_t tile_bins;
    size_t count; /* The owner may lower it at any time, and clear the blob lists beyond. */
    int64_t bin_ns[MAX_LEVELS];
    struct blob_list blob_lists[MAX_LEVELS]; /* A tile's keys are its track and its number. */
};

void levels_open(struct levels *levels, struct pack_store *store, int64_t from_ns, int64_t to_ns,
                 int64_t tile_bins);
void levels_close(struct levels *levels);

struct pyramid;

/* NULL without memory. */
struct pyramid *pyramid_create(struct levels *levels, int64_t track, bool has_values);
void pyramid_add(struct pyramid *pyramid, const struct page_slice *slice);

/* Stores the last tiles, and destroys the pyramid. */
void pyramid_finish(struct pyramid *pyramid);
