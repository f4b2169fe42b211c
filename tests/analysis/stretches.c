/* Against the definition: each piece counts once for every stretch that covers it. */

#include "analysis/blame/stretches.h"

#include "support/testing.h"

enum {
    QUESTIONS = 6,
    ACTIVITIES = 40,
    MOMENTS = 4000,
    ENDLESS = QUESTIONS - 1
};

struct expected {
    int64_t opened[QUESTIONS][MOMENTS + 1]; /* Less those that end then. */
    int64_t open[QUESTIONS];
    struct activity_time times[QUESTIONS][ACTIVITIES];
};

static void begin_some(struct stretches *stretches, struct expected *expected, uint64_t now,
                       uint64_t *random)
{
    while (random_below(random, 3) == 0) {
        const size_t question = 1 + random_below(random, ENDLESS - 1);
        const uint64_t length = random_below(random, UINT64_C(1) << random_below(random, 11));
        stretches_begin(stretches, question, now, length, 0);
        expected->opened[question][now]++;
        expected->opened[question][MIN(now + length, MOMENTS)]--;
    }
    if (random_below(random, 100) == 0) {
        stretches_change_endless(stretches, expected->open[ENDLESS] ? 0 : ENDLESS);
        expected->open[ENDLESS] ^= 1;
    }
}

static void assert_adds_up(uint64_t random)
{
    static struct expected expected;
    struct questions questions;
    struct stretches stretches;
    expected = (struct expected){.open = {1}};
    assert_true(questions_open(&questions));
    for (size_t i = 1; i < QUESTIONS; i++)
        assert_int_equal(questions_ask(&questions, QUESTION_LATE, (struct wait_group){i}), i);
    stretches_open(&stretches, &questions);

    for (uint64_t now = 0; now < MOMENTS; now++) {
        begin_some(&stretches, &expected, now, &random);
        while (stretches.due_ns <= now)
            assert_int_equal(stretches_end(&stretches).to_ns, now);
        /* Activities turn up as time passes. Only the even ones are measured. */
        const size_t newest = 2 * (now * ACTIVITIES / 2 / MOMENTS);
        const size_t activity = 2 * random_below(&random, newest / 2 + 1);
        const struct activity_time time = {random_below(&random, 1000), random_below(&random, 2)};
        assert_true(stretches_admit(&stretches, newest));
        stretches_add_sample(&stretches, activity + 1, time.sampled_ns);
        stretches_add_piece(&stretches, activity, time.ns);
        for (size_t i = 0; i < QUESTIONS; i++) {
            const uint64_t open = (uint64_t)(expected.open[i] += expected.opened[i][now]);
            expected.times[i][activity].ns += open * time.ns;
            expected.times[i][activity + 1].sampled_ns += open * time.sampled_ns;
        }
    }
    stretches_close(&stretches);
    for (size_t i = 0; i < QUESTIONS; i++) {
        struct profile *profile = &question_at(&questions, i)->profile;
        assert_true(profile_extend(profile, ACTIVITIES - 1));
        assert_memory_equal(profile->times.items, expected.times[i], sizeof expected.times[i]);
    }
    questions_close(&questions);
}

TEST(short_and_long_stretches_that_overlap)
{
    for (uint64_t seed = 1; seed <= 20; seed++)
        assert_adds_up(seed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_and_long_stretches_that_overlap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
