#include "output/export/timeline/nesting.h"

#include "support/testing.h"

enum {
    REGIONS = 5,
    STEPS = 600
};

/* Checks the order and the nesting of what it is shown, and marks when each region is open. */
struct watcher {
    uint64_t stack[MAX_CALL_DEPTH + 1];
    size_t depth;
    int64_t now_ns;
    uint64_t calls[REGIONS];
    bool open[STEPS][REGIONS];
};

static void move_to(struct watcher *watcher, int64_t ns)
{
    assert_true(ns >= watcher->now_ns && ns <= STEPS);
    for (; watcher->now_ns < ns; watcher->now_ns++)
        for (size_t i = 0; i < watcher->depth; i++)
            watcher->open[watcher->now_ns][watcher->stack[i]] = true;
}

static void enter(void *context, const struct export_slice *slice, int64_t ns)
{
    struct watcher *watcher = context;
    move_to(watcher, ns);
    assert_true(watcher->depth < COUNT_OF(watcher->stack));
    watcher->stack[watcher->depth++] = slice->key;
    watcher->calls[slice->key] += slice->calls;
}

static void leave(void *context, const struct export_slice *slice, int64_t ns)
{
    struct watcher *watcher = context;
    move_to(watcher, ns);
    assert_true(watcher->depth > 0);
    assert_int_equal(watcher->stack[--watcher->depth], slice->key);
}

/* Begins and ends come in any order, so they cross, recur, and miss their partners. */
static void play_at_random(uint64_t seed)
{
    static struct watcher watcher;
    static struct watcher expected;
    watcher = expected = (struct watcher){0};
    struct window window = {(int64_t)random_below(&seed, STEPS / 2),
                            STEPS / 2 + (int64_t)random_below(&seed, STEPS)};
    struct nesting nesting;
    nesting_init(&nesting, window, (struct slice_visitor){enter, leave, &watcher});
    uint64_t depths[REGIONS] = {0};
    for (int64_t ns = 0; ns < STEPS; ns++) {
        const bool inside = ns >= window.from_ns && ns < window.to_ns;
        const uint64_t region = random_below(&seed, REGIONS);
        const uint64_t step = random_below(&seed, 4);
        if (step == 0) {
            nesting_enter(&nesting, &(struct export_slice){SLICE_REGION, region, .calls = 1}, ns);
            depths[region]++;
            expected.calls[region] += inside;
        } else if (step == 1) {
            nesting_leave(&nesting, &(struct export_slice){SLICE_REGION, region}, ns);
            depths[region] -= depths[region] > 0;
        }
        for (size_t i = 0; i < REGIONS; i++)
            expected.open[ns][i] = inside && depths[i];
    }
    nesting_leave_all(&nesting, STEPS);
    nesting_free(&nesting);
    assert_int_equal(watcher.depth, 0);
    assert_memory_equal(watcher.calls, expected.calls, sizeof expected.calls);
    assert_memory_equal(watcher.open, expected.open, sizeof expected.open);
}

TEST(every_region_keeps_its_time_and_count)
{
    for (uint64_t seed = 0; seed < 300; seed++)
        play_at_random(seed);
}

TEST(deep_recursion_keeps_its_time_and_count)
{
    static struct watcher watcher;
    struct nesting nesting;
    nesting_init(&nesting, WHOLE_TIME, (struct slice_visitor){enter, leave, &watcher});
    for (int64_t ns = 0; ns < 250; ns++)
        nesting_enter(&nesting, &(struct export_slice){SLICE_REGION, .calls = 1}, ns);
    for (int64_t ns = 250; ns < 500; ns++)
        nesting_leave(&nesting, &(struct export_slice){SLICE_REGION}, ns);
    nesting_free(&nesting);
    assert_int_equal(watcher.depth, 0);
    assert_int_equal(watcher.calls[0], 250);
    assert_true(watcher.open[498][0] && !watcher.open[499][0]);
}

TEST(calls_that_never_end_are_counted_at_a_bounded_depth)
{
    static struct watcher watcher;
    struct nesting nesting;
    nesting_init(&nesting, WHOLE_TIME, (struct slice_visitor){enter, leave, &watcher});
    for (int64_t ns = 0; ns < STEPS; ns++)
        nesting_enter(&nesting, &(struct export_slice){SLICE_CALL, .calls = 1}, ns);
    nesting_leave_all(&nesting, STEPS);
    nesting_free(&nesting);
    assert_int_equal(watcher.depth, 0);
    assert_int_equal(watcher.calls[0], STEPS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_region_keeps_its_time_and_count),
        cmocka_unit_test(deep_recursion_keeps_its_time_and_count),
        cmocka_unit_test(calls_that_never_end_are_counted_at_a_bounded_depth),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
