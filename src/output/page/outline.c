#include "output/page/outline.h"

#include <string.h>

#include "util/common.h"

#define MAX_TILE_BINS 256
#define MIN_TILE_BINS 8

struct outlining {
    struct outline *outline;
    struct worker *worker;
    uint64_t max_bytes;
    size_t first_open; /* The present thread's tracks start here. */
    bool may_give_up;
    struct track *tracks[TRACK_KINDS][MAX_ROWS]; /* Some of the present thread's. */
};

uint64_t outline_page_bytes(const struct outline *outline)
{
    uint64_t bytes = 0;
    for (size_t level = 0; level < outline->levels.count; level++)
        bytes += outline->levels.blob_lists[level].page_bytes;
    return bytes;
}

/* NULL without memory. A new track may move the others. */
static struct track *open_track(struct outlining *outlining, const struct track_key *key)
{
    struct outline *outline = outlining->outline;
    struct track *track = table_get(&outline->tracks, key);
    if (track && !track->pyramid) {
        memset(outlining->tracks, 0, sizeof outlining->tracks);
        track->pyramid = pyramid_create(&outline->levels, outline_number_of(outline, track),
                                        key->kind == TRACK_VALUES || key->kind == TRACK_MEMORY);
    }
    return track && track->pyramid ? track : NULL;
}

static void add_slice(void *context, const struct track_key *key, const struct page_slice *slice)
{
    struct outlining *outlining = context;
    struct outline *outline = outlining->outline;
    struct track **known = &outlining->tracks[key->kind][key->row];
    struct track *track = LIKELY(*known) ? *known : open_track(outlining, key);
    if (!(*known = track))
        return;
    track->label = slice->label;
    track->slices++;
    outline->slices++;
    outline->slot_slices[outline_slot_at(outline, slice->from_ns)]++;
    pyramid_add(track->pyramid, slice);
}

static void end_thread(void *context, const struct thread_life *life)
{
    struct outlining *outlining = context;
    struct outline *outline = outlining->outline;
    if (!life->thread || outlining->first_open < outline->tracks.entries.count)
        COLUMNS_ADD(&outline->threads, (int64_t)life->rank, (int64_t)life->thread, life->from_ns,
                    life->to_ns, life->is_counted, life->is_team_worker, life->is_relay);
    memset(outlining->tracks, 0, sizeof outlining->tracks);
    while (outlining->first_open < outline->tracks.entries.count) {
        struct track *track = array_at(&outline->tracks.entries, outlining->first_open++);
        if (track->pyramid)
            pyramid_finish(track->pyramid);
        track->pyramid = NULL;
    }
}

/* False if even the coarsest level is too large. */
static bool shed_levels(struct outline *outline, uint64_t max_bytes)
{
    struct levels *levels = &outline->levels;
    while (levels->count > 1 && outline_page_bytes(outline) > max_bytes)
        blob_list_clear(&levels->blob_lists[--levels->count]);
    return outline_page_bytes(outline) <= max_bytes;
}

static bool go_on(void *context)
{
    struct outlining *outlining = context;
    return (shed_levels(outlining->outline, outlining->max_bytes) || !outlining->may_give_up) &&
           worker_may_go_on(outlining->worker);
}

static bool try_bins(struct outline *outline, struct source *source, struct pack_store *store,
                     uint64_t max_bytes, int64_t tile_bins)
{
    *outline = (struct outline){.tracks = TABLE_OF(struct track, 4)};
    while ((source->to_ns - source->from_ns) >> outline->slot_bits >= TIME_SLOTS)
        outline->slot_bits++;
    struct outlining outlining = {outline, &source->reading.worker, max_bytes,
                                  .may_give_up = tile_bins > MIN_TILE_BINS};
    struct levels *levels = &outline->levels;
    levels_open(levels, store, source->from_ns, source->to_ns, tile_bins);
    if (summary_has_events(source->reading.merged->summary))
        source_walk(source, "adding up events",
                    &(struct track_visitor){add_slice, end_thread, go_on, &outlining});
    while (levels->count > 1 && !levels->blob_lists[levels->count - 1].index.rows)
        levels->count--;
    for (size_t level = 0; level < levels->count; level++)
        blob_list_close(&levels->blob_lists[level]);
    return shed_levels(outline, max_bytes) || !outlining.may_give_up;
}

void outline_make(struct outline *outline, struct source *source, struct pack_store *store,
                  uint64_t max_bytes)
{
    analysed_limit_cache(&source->reading.trace, 0, 1);
    for (int64_t bins = MAX_TILE_BINS; !try_bins(outline, source, store, max_bytes, bins);
         bins /= 2)
        outline_free(outline);
}

void outline_free(struct outline *outline)
{
    levels_close(&outline->levels);
    table_free(&outline->tracks);
    columns_free(&outline->threads);
}
