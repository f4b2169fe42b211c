/* The first walk over a page's slices: finds the tracks, and adds up their levels of detail. */
#pragma once

#include "output/page/pyramid.h"
#include "output/page/source.h"

#define TIME_SLOTS 8192

struct track {
    struct track_key key;
    uint64_t slices;
    int64_t label; /* That of its last slice. */
    bool whole;    /* It has full detail at all times. */
    struct pyramid *pyramid;
};

struct outline {
    struct levels levels;
    struct table tracks;    /* A track's number is its place here. */
    struct columns threads; /* A row for each, with the fields of its struct thread_life. */
    uint64_t slices;
    unsigned slot_bits;               /* A slot of time has two to this power of nanoseconds. */
    uint64_t slot_slices[TIME_SLOTS]; /* How many begin in each. */
};

/* Keeps the levels within `max_bytes` of the page, by leaving out the finest, and if that is not
 * enough, with wider bins. Failures go to the source's worker. outline_free is due in any case. */
void outline_make(struct outline *outline, struct source *source, struct pack_store *store,
                  uint64_t max_bytes);
void outline_free(struct outline *outline);

static inline int64_t outline_number_of(const struct outline *outline, const struct track *track)
{
    return track - (const struct track *)outline->tracks.entries.items;
}

static inline size_t outline_slot_at(const struct outline *outline, int64_t ns)
{
    const int64_t slot = (ns - outline->levels.from_ns) >> outline->slot_bits;
    return slot < 0 ? 0 : (size_t)MIN(slot, TIME_SLOTS - 1);
}

uint64_t outline_page_bytes(const struct outline *outline);
