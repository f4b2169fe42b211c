#include "trace/regions.h"

#include <ctype.h>
#include <string.h>

#include "support/testing.h"

/* One step every 10 ticks: a capital begins a region, and its small letter ends it. All is closed
 * one step after the last. */
static struct regions play(const char *steps)
{
    struct regions regions;
    regions_init(&regions);
    uint64_t ticks = 10;
    for (; *steps; steps++, ticks += 10) {
        uint64_t identity = (uint64_t)toupper((unsigned char)*steps);
        if (isupper((unsigned char)*steps))
            regions_begin(&regions, identity, ticks, false);
        else
            regions_end(&regions, identity, ticks);
    }
    regions_close_all(&regions, ticks);
    return regions;
}

static void assert_total(const struct regions *regions, struct region_total expected)
{
    const struct region_state *found = table_find(&regions->states, &expected.identity);
    assert_non_null(found);
    assert_memory_equal(&found->total, &expected, sizeof expected);
}

static void assert_gives(const char *steps, struct region_total expected)
{
    struct regions regions = play(steps);
    assert_total(&regions, expected);
    regions_free(&regions);
}

TEST(nested)
{
    assert_gives("ABbBba", (struct region_total){'A', 1, .ticks = 50, .self_ticks = 30});
    assert_gives("ABbBba", (struct region_total){'B', 2, .ticks = 20, .self_ticks = 20});
}

TEST(recursion_counts_once)
{
    assert_gives("AAaa", (struct region_total){'A', 2, .ticks = 30, .self_ticks = 30});
    assert_gives("ABAaba", (struct region_total){'A', 2, .ticks = 50, .self_ticks = 30});
}

TEST(crossed)
{
    assert_gives("ABab", (struct region_total){'A', 1, 20, 10, .crossed = 1});
    assert_gives("ABab", (struct region_total){'B', 1, 20, 20});
}

TEST(unclosed)
{
    assert_gives("AABb", (struct region_total){'A', 2, 40, 30, .unclosed = 2});
}

TEST(unopened)
{
    assert_gives("aAaa", (struct region_total){'A', 1, 10, 10, .unopened = 2});
    assert_gives("Aba", (struct region_total){'A', 1, 20, 20});
}

TEST(one_begun_before_the_run_may_outlast_it)
{
    struct regions regions;
    regions_init(&regions);
    regions_begin(&regions, 'A', 10, true);
    regions_close_all(&regions, 40);
    assert_total(&regions, (struct region_total){'A', 1, 30, 30});
    regions_free(&regions);
}

TEST(a_full_stack_keeps_calls_and_totals)
{
    enum {
        DEPTH = 50000
    };
    struct regions regions;
    regions_init(&regions);
    for (int i = 0; i < DEPTH; i++)
        regions_begin(&regions, 'A', 10, false);
    assert_in_range(regions.stack.count, 1, DEPTH / 2);
    regions_begin(&regions, 'B', 20, false);
    regions_end(&regions, 'B', 50);
    for (int i = 0; i < DEPTH; i++)
        regions_end(&regions, 'A', 100);
    assert_int_equal(regions_innermost(&regions), 0);
    const struct region_state *a = table_find(&regions.states, &(uint64_t){'A'});
    const struct region_state *b = table_find(&regions.states, &(uint64_t){'B'});
    assert_int_equal(a->total.calls, DEPTH);
    assert_int_equal(a->total.ticks, 90);
    assert_int_equal(b->total.ticks, 30);
    assert_int_equal(a->total.self_ticks + b->total.self_ticks, 90);
    assert_int_equal(a->total.unopened + a->total.crossed + b->total.crossed, 0);
    regions_free(&regions);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nested),
        cmocka_unit_test(recursion_counts_once),
        cmocka_unit_test(crossed),
        cmocka_unit_test(unclosed),
        cmocka_unit_test(unopened),
        cmocka_unit_test(one_begun_before_the_run_may_outlast_it),
        cmocka_unit_test(a_full_stack_keeps_calls_and_totals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
