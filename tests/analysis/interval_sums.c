/* Against the definition: each nanosecond counts once for every interval that covers it. */

#include "analysis/blame/interval_sums.h"

#include "support/testing.h"

enum {
    PROFILES = 8,
    ACTIVITIES = 40,
    GROUPS = 3,
    LENGTH_NS = 12000,
};

struct expected {
    int64_t opened[PROFILES][LENGTH_NS + 1]; /* Less those that end then. */
    int64_t open[PROFILES];
    uint64_t max_overlap[PROFILES];
    struct activity_time times[PROFILES][ACTIVITIES];
    uint64_t own_wait_ns[PROFILES][GROUPS];
};

static bool is_late(size_t profile)
{
    return profile % 2;
}

static void make_intervals(struct sorter *intervals, struct expected *expected, uint64_t *random)
{
    const uint64_t scales = 1 + random_below(random, 13);
    for (uint64_t i = UINT64_C(1) << random_below(random, 13); i--;) {
        const uint64_t from_ns = random_below(random, LENGTH_NS);
        const uint64_t ns = 1 + random_below(random, UINT64_C(1) << random_below(random, scales));
        const struct interval interval = {from_ns, MIN(from_ns + ns, LENGTH_NS),
                                          2 + random_below(random, PROFILES - 2),
                                          random_below(random, 200) ? 1 : 3};
        sorter_put(intervals, &interval);
        expected->opened[interval.profile][from_ns] += (int64_t)interval.count;
        expected->opened[interval.profile][interval.to_ns] -= (int64_t)interval.count;
    }
}

static void expect_nanosecond(struct expected *expected, uint64_t now_ns, uint32_t activity,
                              const struct wait_group *waited_in)
{
    for (size_t i = 0; i < PROFILES; i++) {
        const uint64_t open = (uint64_t)(expected->open[i] += expected->opened[i][now_ns]);
        expected->max_overlap[i] = MAX(expected->max_overlap[i], open);
        expected->times[i][activity].ns += open;
        if (waited_in && is_late(i))
            expected->own_wait_ns[i][waited_in->path] += open;
    }
}

/* Activities turn up as time passes. Only the even ones are measured. */
static void add_slices(struct interval_sums *sums, struct expected *expected, uint64_t *random)
{
    const uint64_t slices_per_sample = UINT64_C(1) << random_below(random, 14);
    for (uint64_t now_ns = 0; now_ns < LENGTH_NS;) {
        const uint32_t newest = (uint32_t)(2 * (now_ns * ACTIVITIES / 2 / LENGTH_NS));
        const uint32_t activity = (uint32_t)(2 * random_below(random, newest / 2 + 1));
        const uint64_t ns = 1 + random_below(random, 5);
        const uint64_t to_ns = MIN(now_ns + ns, LENGTH_NS);
        const struct wait_group group = {0, random_below(random, GROUPS)};
        const struct wait_group *waited_in = random_below(random, 4) ? NULL : &group;
        assert_true(interval_sums_admit(sums, newest));
        sums->waited_in[sums->next_slice - sums->slices] = group;
        *sums->next_slice++ = (struct time_slice){
            now_ns, activity, KIND_BIT(waited_in ? ACTIVITY_WAITING : ACTIVITY_CALL)};
        if (!interval_sums_room(sums))
            interval_sums_flush(sums, to_ns);
        for (; now_ns < to_ns; now_ns++)
            expect_nanosecond(expected, now_ns, activity, waited_in);
        if (random_below(random, slices_per_sample))
            continue;
        interval_sums_flush(sums, now_ns);
        interval_sums_add_sample(sums, (struct sampled_time){activity + 1, .ns = ns});
        for (size_t i = 0; i < PROFILES; i++)
            expected->times[i][activity + 1].sampled_ns += (uint64_t)expected->open[i] * ns;
    }
}

static void assert_adds_up(struct worker *worker, uint64_t random)
{
    static struct expected expected;
    struct profiles profiles;
    struct sorter intervals;
    struct table own_waits = TABLE_OF(struct own_wait, 3);
    memset(&expected, 0, sizeof expected);
    assert_true(profiles_open(&profiles));
    for (size_t i = 2; i < PROFILES; i++)
        assert_int_equal(profiles_get(&profiles, is_late(i) ? PROFILE_LATE : PROFILE_WAITER,
                                      (struct wait_group){0, i}),
                         i);
    sorter_open(&intervals, worker, sizeof(struct interval), 1);
    make_intervals(&intervals, &expected, &random);
    struct interval_sums sums = {0};
    interval_sums_open(&sums, &profiles, &own_waits, &intervals);
    add_slices(&sums, &expected, &random);
    interval_sums_close(&sums, LENGTH_NS);

    for (size_t i = 0; i < PROFILES; i++) {
        struct profile *profile = profile_at(&profiles, i);
        assert_memory_equal(profile_times(profile, ACTIVITIES), expected.times[i],
                            sizeof expected.times[i]);
        assert_int_equal(profile->max_overlap, MAX(expected.max_overlap[i], 1));
        for (uint64_t path = 0; path < GROUPS; path++) {
            const struct own_wait *wait = table_find(&own_waits, &(struct own_wait){i, {0, path}});
            assert_int_equal(wait ? wait->ns : 0, expected.own_wait_ns[i][path]);
        }
    }
    table_free(&own_waits);
    sorter_close(&intervals);
    profiles_close(&profiles);
}

TEST(short_and_long_intervals_that_overlap)
{
    struct run run = {scratch_create(), 1};
    struct worker worker = worker_for(&run, &(struct exchange){.workers = 1}, 0);
    for (uint64_t seed = 1; seed <= 150; seed++)
        assert_adds_up(&worker, seed);
    assert_true(worker_may_go_on(&worker));
    scratch_remove(run.folder.text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_and_long_intervals_that_overlap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
