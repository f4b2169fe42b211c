#include "output/page/pyramid.h"

#include <math.h>
#include <stdlib.h>

#include "trace/annotation_totals.h"
#include "util/common.h"
#include "util/memory.h"

#define MIN_BIN_NS 64
#define COMPRESSION_LEVEL 5

struct piece {
    int64_t from_ns, to_ns, label, count;
    double value; /* NAN for none. */
};

struct share {
    int64_t label, count, ns;
    double least, most;
};

struct open_tile {
    int64_t number, from_ns, to_ns;
    size_t slices; /* That begin in it. */
    bool wanted;
    int64_t bin, stored_bin; /* The one being filled, and the last in `rows`. */
    int64_t bin_from_ns, bin_to_ns;
    struct array shares;
    struct columns rows; /* Bins since the row before, label, count, time, and any values. */
};

struct pyramid {
    struct levels *levels;
    int64_t track;
    bool has_values;
    struct open_tile tiles[MAX_LEVELS];
    size_t deferred;   /* So many levels get the pieces of a bin only when it is left. */
    struct array owed; /* struct share */
    size_t added, kept, ring_mask;
    struct piece recent[]; /* A ring, from which a tile catches up once it is wanted. */
};

void levels_open(struct levels *levels, struct pack_store *store, int64_t from_ns, int64_t to_ns,
                 int64_t tile_bins)
{
    *levels = (struct levels){from_ns, to_ns, tile_bins, .count = 1};
    int64_t bin_ns = (to_ns - from_ns + tile_bins - 1) / tile_bins;
    for (; bin_ns / FAN_OUT >= MIN_BIN_NS && levels->count < MAX_LEVELS; levels->count++)
        bin_ns = (bin_ns + FAN_OUT - 1) / FAN_OUT;
    for (size_t level = levels->count; level--; bin_ns *= FAN_OUT)
        levels->bin_ns[level] = bin_ns;
    for (size_t level = 0; level < MAX_LEVELS; level++)
        levels->blob_lists[level] = blob_list_on(store, COMPRESSION_LEVEL);
}

void levels_close(struct levels *levels)
{
    for (size_t level = 0; level < MAX_LEVELS; level++)
        blob_list_clear(&levels->blob_lists[level]);
}

struct pyramid *pyramid_create(struct levels *levels, int64_t track, bool has_values)
{
    /* Those that make a tile wanted, and one that reaches into it from before. */
    const size_t kept = (size_t)levels->tile_bins * SLICES_PER_BIN + 2;
    const size_t ring = (size_t)2 << (63 - __builtin_clzll(kept));
    struct pyramid *pyramid = memory_allocate(1, sizeof *pyramid + ring * sizeof(struct piece));
    if (!pyramid)
        return NULL;
    *pyramid = (struct pyramid){levels,       track,   has_values, .owed = ARRAY_OF(struct share),
                                .kept = kept, ring - 1};
    for (size_t level = 0; level < MAX_LEVELS; level++)
        pyramid->tiles[level] =
            (struct open_tile){.to_ns = INT64_MIN, .shares = ARRAY_OF(struct share)};
    return pyramid;
}

static int by_label(const void *left, const void *right)
{
    return COMPARE(((const struct share *)left)->label, ((const struct share *)right)->label);
}

static void close_bin(struct open_tile *tile)
{
    if (tile->shares.count > 1)
        array_sort(&tile->shares, by_label);
    ARRAY_EACH (const struct share, share, &tile->shares) {
        const struct halves least = halves_of(isnan(share->least) ? 0 : bits_of(share->least));
        const struct halves most = halves_of(isnan(share->most) ? 0 : bits_of(share->most));
        COLUMNS_ADD(&tile->rows, tile->bin - tile->stored_bin, share->label, share->count,
                    share->ns, !isnan(share->least), least.high, least.low, most.high, most.low);
        tile->stored_bin = tile->bin;
    }
    tile->shares.count = 0;
}

HOT void add_to_shares(struct array *shares, struct share added)
{
    ARRAY_EACH (struct share, share, shares) {
        if (share->label == added.label) {
            share->count += added.count;
            share->ns += added.ns;
            if (!isnan(added.least)) {
                share->least = fmin(share->least, added.least);
                share->most = fmax(share->most, added.most);
            }
            return;
        }
    }
    if (LIKELY(shares->count < shares->capacity) || array_reserve(shares, 2 * shares->count + 4))
        ((struct share *)shares->items)[shares->count++] = added;
}

/* A slice counts in the bin where it begins. */
static void spread(struct open_tile *tile, int64_t bin_ns, int64_t last_ns,
                   const struct piece *piece)
{
    int64_t ns = MAX(piece->from_ns, tile->from_ns);
    int64_t count = ns == piece->from_ns ? piece->count : 0;
    const int64_t end_ns = MIN(MIN(last_ns, tile->to_ns), piece->to_ns);
    for (int64_t bin = (ns - tile->from_ns) / bin_ns; ns < end_ns || count; bin++, count = 0) {
        int64_t until_ns = MIN(end_ns, tile->from_ns + (bin + 1) * bin_ns);
        if (bin != tile->bin)
            close_bin(tile);
        tile->bin = bin;
        add_to_shares(&tile->shares, (struct share){piece->label, count, until_ns - ns,
                                                    piece->value, piece->value});
        tile->bin_from_ns = tile->from_ns + bin * bin_ns;
        tile->bin_to_ns = MIN(tile->bin_from_ns + bin_ns, last_ns);
        ns = until_ns;
    }
}

static void close_tile(struct pyramid *pyramid, size_t level)
{
    struct open_tile *tile = &pyramid->tiles[level];
    if (tile->wanted) {
        close_bin(tile);
        columns_pack(&tile->rows, blob_list_add(&pyramid->levels->blob_lists[level],
                                                (int64_t[]){pyramid->track, tile->number}, 2));
        columns_clear(&tile->rows);
    }
    tile->wanted = false;
    tile->slices = 0;
    tile->bin = tile->stored_bin = tile->bin_from_ns = tile->bin_to_ns = 0;
}

static void add_to_level(struct pyramid *pyramid, size_t level, const struct piece *piece)
{
    const struct levels *levels = pyramid->levels;
    const int64_t bin_ns = levels->bin_ns[level];
    struct open_tile *tile = &pyramid->tiles[level];
    if (piece->from_ns >= tile->to_ns) {
        const int64_t tile_ns = bin_ns * levels->tile_bins;
        close_tile(pyramid, level);
        tile->number = MAX(piece->from_ns - levels->from_ns, 0) / tile_ns;
        tile->from_ns = levels->from_ns + tile->number * tile_ns;
        tile->to_ns = tile->from_ns + tile_ns;
    }
    if (tile->wanted) {
        spread(tile, bin_ns, levels->to_ns, piece);
    } else if (++tile->slices == pyramid->kept - 1 || level == 0) {
        tile->wanted = true;
        for (size_t i = pyramid->added - MIN(pyramid->added, pyramid->kept); i < pyramid->added;
             i++)
            spread(tile, bin_ns, levels->to_ns, &pyramid->recent[i & pyramid->ring_mask]);
    }
}

/* Whether the piece lies within the bin that the finest of so many levels is filling. */
HOT bool is_in_bin(const struct pyramid *pyramid, size_t levels, const struct piece *piece)
{
    return levels && piece->from_ns >= pyramid->tiles[levels - 1].bin_from_ns &&
           piece->to_ns < pyramid->tiles[levels - 1].bin_to_ns;
}

/* Gives the coarse levels what they are owed, and chooses those that the next pieces will skip. */
static void settle(struct pyramid *pyramid, const struct piece *next)
{
    const struct levels *levels = pyramid->levels;
    for (size_t level = 0; level < MIN(pyramid->deferred, levels->count); level++)
        ARRAY_EACH (const struct share, share, &pyramid->owed)
            add_to_shares(&pyramid->tiles[level].shares, *share);
    pyramid->owed.count = pyramid->deferred = 0;
    while (next && pyramid->deferred < levels->count &&
           is_in_bin(pyramid, pyramid->deferred + 1, next))
        pyramid->deferred++;
}

void pyramid_add(struct pyramid *pyramid, const struct page_slice *slice)
{
    if (slice->from_ns >= pyramid->levels->to_ns ||
        (slice->from_ns == slice->to_ns && !slice->count))
        return;
    const double value = double_of(slice->bits);
    struct piece *piece = &pyramid->recent[pyramid->added++ & pyramid->ring_mask];
    *piece = (struct piece){slice->from_ns, slice->to_ns, slice->label, slice->count,
                            pyramid->has_values && isfinite(value) ? value : NAN};
    const size_t count = pyramid->levels->count;
    if (pyramid->deferred > count || !is_in_bin(pyramid, pyramid->deferred, piece) ||
        (pyramid->deferred < count && is_in_bin(pyramid, pyramid->deferred + 1, piece)))
        settle(pyramid, piece);
    if (pyramid->deferred)
        add_to_shares(&pyramid->owed,
                      (struct share){piece->label, piece->count, piece->to_ns - piece->from_ns,
                                     piece->value, piece->value});
    for (size_t level = pyramid->deferred; level < count; level++)
        add_to_level(pyramid, level, piece);
}

void pyramid_finish(struct pyramid *pyramid)
{
    settle(pyramid, NULL);
    array_free(&pyramid->owed);
    for (size_t level = 0; level < MAX_LEVELS; level++) {
        if (level < pyramid->levels->count)
            close_tile(pyramid, level);
        array_free(&pyramid->tiles[level].shares);
        columns_free(&pyramid->tiles[level].rows);
    }
    free(pyramid);
}
