#include "analysis/model/thread_life.h"

#include "support/testing.h"

TEST(lives_in_a_rank_that_runs_from_100_to_900)
{
    const struct {
        uint64_t thread, sampled[2], events[2], limit;
        uint64_t start, end, traced_end;
    } cases[] = {
        {0, {150, 800}, {200, 300}, 0, 100, 900, 900},
        {0, {0, 0}, {0, 0}, 500, 100, 900, 500},
        {1, {150, 800}, {200, 300}, 0, 150, 800, 800},
        {1, {150, 800}, {200, 300}, 850, 150, 800, 800},
        {1, {0, 0}, {200, 300}, 250, 200, 300, 250},
        {1, {90, 950}, {200, 300}, 0, 100, 900, 900},
        {1, {150, 990}, {200, 920}, 0, 150, 920, 920},
        {1, {0, 0}, {0, 900}, 0, 100, 900, 900},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct rank rank = {.process.start_ticks = 100,
                                  .end_ticks = 900,
                                  .limited = cases[i].limit,
                                  .limit_ticks = cases[i].limit};
        const struct thread_facts thread = {
            .thread = cases[i].thread,
            .total = {.first_ticks = cases[i].events[0], .last_ticks = cases[i].events[1]},
            .sampled_from_ticks = cases[i].sampled[0],
            .sampled_to_ticks = cases[i].sampled[1],
        };
        assert_int_equal(thread_start_ticks(&rank, &thread), cases[i].start);
        assert_int_equal(thread_end_ticks(&rank, &thread), cases[i].end);
        assert_int_equal(thread_traced_end_ticks(&rank, &thread), cases[i].traced_end);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(lives_in_a_rank_that_runs_from_100_to_900)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
