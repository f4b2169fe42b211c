/* Each bin of each level, against sums that are taken straight from the slices. */

#include "output/page/pyramid.h"

#include <math.h>

#include "support/testing.h"
#include "trace/annotation_totals.h"

#define SLICES 1500
#define LABELS 3
#define TILE_BINS 4
#define FROM_NS 1000
#define TRACK 7

static struct page_slice slices[SLICES];

/* Bursts of short slices, between long ones and gaps. The first begins before the page does.
 * Times are multiples of 4, so that many fall on the edge of a bin. */
static void make_slices(uint64_t seed)
{
    int64_t ns = FROM_NS - 40;
    for (size_t i = 0; i < SLICES; i++) {
        const int64_t length_ns =
            4 * (int64_t)random_below(&seed, random_below(&seed, 90) ? 4 : 900);
        const double value = random_below(&seed, 9) ? random_between(&seed, -5, 5) : NAN;
        slices[i] = (struct page_slice){ns, ns + (i ? length_ns : 80),
                                        1 + (int64_t)random_below(&seed, LABELS),
                                        1 + (int64_t)random_below(&seed, 2), bits_of(value)};
        ns = slices[i].to_ns + 4 * (int64_t)random_below(&seed, random_below(&seed, 90) ? 2 : 900);
    }
}

struct sum {
    int64_t count, ns;
    double least, most;
};

static struct sum sum_of(int64_t label, int64_t from_ns, int64_t to_ns)
{
    struct sum sum = {0, 0, NAN, NAN};
    for (const struct page_slice *slice = slices; slice < slices + SLICES; slice++) {
        const bool begins = slice->from_ns >= from_ns && slice->from_ns < to_ns;
        const int64_t ns = MIN(slice->to_ns, to_ns) - MAX(slice->from_ns, from_ns);
        if (slice->label == label && (begins || ns > 0))
            sum = (struct sum){sum.count + (begins ? slice->count : 0), sum.ns + ns,
                               fmin(sum.least, double_of(slice->bits)),
                               fmax(sum.most, double_of(slice->bits))};
    }
    return sum;
}

static size_t slices_beginning(int64_t from_ns, int64_t to_ns)
{
    size_t count = 0;
    for (const struct page_slice *slice = slices; slice < slices + SLICES; slice++)
        count += MAX(slice->from_ns, FROM_NS) >= from_ns && MAX(slice->from_ns, FROM_NS) < to_ns;
    return count;
}

static void put_tile(const struct levels *levels, int64_t from_ns, int64_t bin_ns,
                     struct buffer *out)
{
    struct columns rows = {0};
    for (int64_t bin = 0, stored = 0; bin < TILE_BINS; bin++) {
        for (int64_t label = 1; label <= LABELS; label++) {
            const int64_t ns = from_ns + bin * bin_ns;
            const struct sum sum = sum_of(label, ns, MIN(ns + bin_ns, levels->to_ns));
            const bool has_value = !isnan(sum.least);
            const struct halves least = halves_of(has_value ? bits_of(sum.least) : 0);
            const struct halves most = halves_of(has_value ? bits_of(sum.most) : 0);
            if (!sum.count && !sum.ns)
                continue;
            COLUMNS_ADD(&rows, bin - stored, label, sum.count, sum.ns, has_value, least.high,
                        least.low, most.high, most.low);
            stored = bin;
        }
    }
    columns_pack(&rows, out);
    columns_free(&rows);
}

/* Returns the number of its tiles, which are still in the list's open pack. */
static uint64_t check_level(const struct levels *levels, size_t level)
{
    const struct blob_list *list = &levels->blob_lists[level];
    const int64_t tile_ns = TILE_BINS * levels->bin_ns[level];
    struct buffer expected = {0};
    uint64_t tiles = 0;
    for (int64_t ns = FROM_NS; ns < levels->to_ns; ns += tile_ns) {
        if (level && slices_beginning(ns, MIN(ns + tile_ns, levels->to_ns)) <=
                         (size_t)TILE_BINS * SLICES_PER_BIN)
            continue;
        put_tile(levels, ns, levels->bin_ns[level], &expected);
        tiles++;
    }
    assert_int_equal(list->index.rows, tiles);
    assert_int_equal(list->open.size, expected.size);
    assert_memory_equal(list->open.data, expected.data, expected.size);
    buffer_free(&expected);
    return tiles;
}

TEST(every_bin_has_the_time_count_and_values_of_its_slices)
{
    for (uint64_t seed = 1; seed <= 10; seed++) {
        struct pack_store store = {0};
        struct levels levels;
        make_slices(seed);
        levels_open(&levels, &store, FROM_NS, slices[SLICES - 20].from_ns + 1, TILE_BINS);
        struct pyramid *pyramid = pyramid_create(&levels, TRACK, true);
        assert_true(levels.count >= 4);
        for (size_t i = 0; i < SLICES; i++) {
            /* As the owner does when the finest level takes too much room. */
            if (i == SLICES / 2 && seed % 2)
                blob_list_clear(&levels.blob_lists[--levels.count]);
            pyramid_add(pyramid, &slices[i]);
        }
        pyramid_finish(pyramid);
        for (size_t level = 0; level < levels.count; level++)
            assert_true(check_level(&levels, level) > level);
        levels_close(&levels);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_bin_has_the_time_count_and_values_of_its_slices),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
