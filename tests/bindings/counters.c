
#include "support/testing.h"
#include "trace/annotation_totals.h"

enum {
    NAMES = 5
};

/* Regions that recur and cross, on stacks from empty to deep, against the definition. */
TEST(counts_once_in_each_open_region)
{
    struct table totals = TABLE_OF(struct counter_total, 2);
    struct pauses pauses = {0};
    struct regions regions;
    struct counter_total expected[1 + NAMES] = {0};
    uint64_t depths[1 + NAMES] = {0};
    uint64_t seed = 3;
    regions_init(&regions);
    pauses_switch(&pauses, (struct pause_record){1005, true});
    pauses_switch(&pauses, (struct pause_record){1025, false});
    for (uint64_t ticks = 10; ticks < 5000; ticks += 10) {
        const uint64_t count = random_below(&seed, UINT32_MAX);
        counters_add(&totals, &regions, &pauses, ticks, (uint64_t[]){10, 0, count}, 3);
        for (uint64_t name = 1; name <= NAMES && (ticks < 1010 || ticks > 1030); name++) {
            expected[name].count += depths[name] ? count : 0;
            expected[name].ticks += depths[name] ? 10 : 0;
            expected[name].self_count += name == regions_innermost(&regions) ? count : 0;
        }
        const uint64_t name = 1 + random_below(&seed, NAMES);
        if (depths[name] && random_below(&seed, 5) < (ticks < 2500 ? 1 : 4)) {
            regions_end(&regions, name, ticks);
            depths[name]--;
        } else {
            regions_begin(&regions, name, ticks, false);
            depths[name]++;
        }
    }
    for (uint64_t name = 1; name <= NAMES; name++) {
        const struct counter_total *total = table_find(&totals, (uint64_t[]){name, 1});
        assert_int_equal(total->count, expected[name].count);
        assert_int_equal(total->self_count, expected[name].self_count);
        assert_int_equal(total->ticks, expected[name].ticks);
    }
    table_free(&totals);
    regions_free(&regions);
    pauses_free(&pauses);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(counts_once_in_each_open_region)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
