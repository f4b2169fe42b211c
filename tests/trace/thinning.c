/* Which slices are kept. */

#include "trace/thinning.h"

#include "support/testing.h"

static const struct day_clock plain_clock = {.ns_per_tick = 1};

static struct kept_slice slice_after(struct thinning_record thinning, uint64_t ticks)
{
    return thinning_slice_after(&thinning, plain_clock, ticks);
}

TEST(a_thinner_trace_keeps_a_subset)
{
    uint64_t random = 1;
    for (int i = 0; i < 10000; i++) {
        const uint64_t slice_bits = 12 + random_below(&random, 8);
        const struct thinning_record wide = {slice_bits + 1 + random_below(&random, 8), slice_bits};
        const struct thinning_record thin = {wide.period_bits + random_below(&random, 5),
                                             wide.slice_bits - random_below(&random, 3)};
        const struct kept_slice inner = slice_after(thin, random_below(&random, UINT64_C(1) << 44));
        const struct kept_slice outer = slice_after(wide, inner.from_ticks);
        assert_int_equal(inner.to_ticks - inner.from_ticks, UINT64_C(1) << thin.slice_bits);
        assert_true(outer.from_ticks <= inner.from_ticks && inner.to_ticks <= outer.to_ticks);
    }
}

/* A program whose period is that of the slices would otherwise be seen in one phase alone. */
TEST(each_period_has_one_slice_and_each_phase_its_share)
{
    const struct thinning_record thinning = {20, 16};
    int phases[16] = {0};
    uint64_t ticks = 0;
    for (uint64_t period = 0; period < 16000; period++) {
        const struct kept_slice slice = slice_after(thinning, ticks);
        assert_int_equal(slice.from_ticks >> 20, period);
        phases[(slice.from_ticks >> 16) % 16]++;
        ticks = slice.to_ticks;
    }
    for (size_t i = 0; i < COUNT_OF(phases); i++)
        assert_in_range(phases[i], 880, 1120);
}

TEST(ranks_with_other_counters_keep_the_same_time_of_day)
{
    const struct thinning_record thinning = {24, 18};
    const int64_t day_ns = 1700000000 * NS_PER_S;
    const struct anchor origins[] = {{5000, 40 * NS_PER_S, day_ns}, {900000, 7, day_ns + 300}};
    const struct anchor later[] = {{5000 + NS_PER_S / 4, 41 * NS_PER_S, 0},
                                   {900000 + NS_PER_S / 2, 7 + NS_PER_S, 0}};
    uint64_t ns[2];
    for (size_t i = 0; i < 2; i++) {
        const struct day_clock clock = day_clock_at(origins[i], origins[i], later[i]);
        const uint64_t ticks = thinning_slice_after(&thinning, clock, later[i].ticks).from_ticks;
        ns[i] = (uint64_t)origins[i].real_ns + (ticks - origins[i].ticks) * (i ? 2 : 4);
    }
    assert_in_range(ns[0] - ns[1] + 4, 0, 8);
}

TEST(narrowing_keeps_no_more_than_is_asked_or_was_there)
{
    struct thinning_record thinning = {0};
    thinning_narrow(&thinning, 1000 * NS_PER_S, 0.01, 256);
    assert_int_equal(thinning_factor(&thinning), 128);
    assert_in_range((uint64_t)(1000 * NS_PER_S) >> thinning.period_bits, 128, 255);
    const struct thinning_record before = thinning;
    thinning_narrow(&thinning, 1000 * NS_PER_S, 0.4, 1024);
    assert_memory_equal(&thinning, &before, sizeof before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thinner_trace_keeps_a_subset),
        cmocka_unit_test(each_period_has_one_slice_and_each_phase_its_share),
        cmocka_unit_test(ranks_with_other_counters_keep_the_same_time_of_day),
        cmocka_unit_test(narrowing_keeps_no_more_than_is_asked_or_was_there),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
