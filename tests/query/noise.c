#include "query/gate.h"
#include "support/testing.h"

#define TRIALS 2000
#define MAX_RUNS 10

TEST(critical_values_are_those_of_the_printed_tables)
{
    const double rows[][3] = {{1, 0.025, 12.706},  {2, 0.025, 4.303}, {3, 0.05, 2.353},
                              {4, 0.025, 2.776},   {7, 0.005, 3.499}, {30, 0.01, 2.457},
                              {1000, 0.025, 1.962}};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_float_equal(student_critical((size_t)rows[i][0], rows[i][1]), rows[i][2], 0.0006);
}

/* The means are 2 and 6 and the variance is 1, so the standard error is the root of 2/3. */
TEST(few_runs_get_students_test)
{
    const struct noise_test test = noise_test_for((size_t[]){3, 3}, 1);
    const struct change change = change_of(&test, (double[]){3, 1, 2, 5, 7, 6});
    assert_float_equal(change.difference, 4, 1e-9);
    assert_float_equal(change.noise, 2.2666, 0.001);
    assert_int_equal(change.significant, TRUTH_YES);
}

/* Winsorised, each side is x, x+1, x+2, x+3, x+3, with squared deviations of 6.8. */
TEST(the_slowest_of_five_is_left_out)
{
    const struct noise_test test = noise_test_for((size_t[]){5, 5}, 1);
    const struct change change = change_of(&test, (double[]){90, 1, 2, 3, 4, 2, 3, 4, 5, 70});
    assert_float_equal(change.before, 2.5, 1e-9);
    assert_float_equal(change.after, 3.5, 1e-9);
    assert_float_equal(change.noise, (2.447 * sqrt(13.6 / 6 / 2)), 0.001);
    assert_int_equal(change.significant, TRUTH_NO);
}

TEST(equal_values_have_neither_change_nor_noise)
{
    const struct noise_test test = noise_test_for((size_t[]){3, 1}, 1);
    const struct change change = change_of(&test, (double[]){0.1, 0.1, 0.1, 0.1});
    assert_true(change.difference == 0 && change.noise == 0 && change.significant == TRUTH_NO);
    const struct noise_test single = noise_test_for((size_t[]){1, 1}, 1);
    assert_int_equal(change_of(&single, (double[]){1, 9}).significant, TRUTH_UNKNOWN);
}

/* Each gives the factor by which a run is slower than its due. */
typedef double machine(uint64_t *seed);

static double normal(uint64_t *seed)
{
    return sqrt(-2 * log(random_between(seed, 1e-12, 1))) * cos(random_between(seed, 0, 2 * M_PI));
}

static double calm(uint64_t *seed)
{
    return 1 + 0.03 * normal(seed);
}

static double skewed(uint64_t *seed)
{
    return 1 - 0.05 * log(random_between(seed, 1e-12, 1));
}

static double with_stalls(uint64_t *seed)
{
    return calm(seed) + (random_below(seed, 20) ? 0 : random_between(seed, 0.1, 0.6));
}

static double wild(uint64_t *seed)
{
    return exp(0.2 * normal(seed));
}

/* The share of gates that find a regression. They hold the run time and so many regions, each with
 * noise of its own, to one threshold. */
static double alarms(machine *noise, size_t runs, double factor, double share, size_t regions)
{
    static const char *const names[] = {"a", "b", "c", "d", "e", "f", "g", "h"};
    struct threshold thresholds[1 + COUNT_OF(names)] = {{QUANTITY_TIME, .share = share}};
    for (size_t i = 0; i < regions; i++)
        thresholds[1 + i] = (struct threshold){
            QUANTITY_TIME, {{PART_REGION, names[i]}, {PART_REGION, names[i]}}, share};
    static struct run_summary summaries[2 * MAX_RUNS];
    struct region_summary rows[2 * MAX_RUNS][COUNT_OF(names)];
    struct compared_run compared[2 * MAX_RUNS];
    const struct comparison comparison = {{{compared, runs}, {compared + runs, runs}},
                                          {thresholds, 1 + regions}};
    uint64_t seed = 22;
    double count = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        for (size_t run = 0; run < 2 * runs; run++) {
            for (size_t i = 0; i < regions; i++)
                rows[run][i] = (struct region_summary){names[i], .total_s = noise(&seed)};
            summaries[run] = (struct run_summary){
                .run = {"app", .ranks = 1, .wall_s = noise(&seed) * (run < runs ? 1 : factor),
                        .complete = true},
                .regions = {rows[run], regions}};
            compared[run] = (struct compared_run){"run", &summaries[run]};
        }
        SCOPED(arena) arena = {0};
        const judgement_list judgements = gate_judge(&comparison, true, &arena);
        bool is_raised = false;
        LIST_EACH (judgement, judgements)
            is_raised |= judgement->verdict == VERDICT_REGRESSION;
        count += is_raised;
    }
    return count / TRIALS;
}

TEST(the_same_program_raises_at_most_one_alarm_in_twenty)
{
    machine *const machines[] = {calm, skewed, with_stalls, wild};
    const size_t runs[] = {2, 3, 5, 10};
    for (size_t i = 0; i < COUNT_OF(machines); i++) {
        for (size_t j = 0; j < COUNT_OF(runs); j++)
            assert_true(alarms(machines[i], runs[j], 1, 0, 0) <= 0.05);
        assert_true(alarms(machines[i], 5, 1, 0, 8) <= 0.05);
    }
    assert_true(alarms(wild, 1, 1, 0.1, 0) > 0.3); /* Which one run a side cannot do. */
}

TEST(a_fifth_more_is_caught)
{
    assert_true(alarms(calm, 3, 1.2, 0.1, 0) >= 0.98);
    assert_true(alarms(calm, 5, 1.2, 0.1, 0) >= 0.99);
    assert_true(alarms(skewed, 5, 1.2, 0.1, 0) >= 0.95);
    assert_true(alarms(with_stalls, 5, 1.2, 0.1, 0) >= 0.95);
    assert_true(alarms(calm, 10, 1.05, 0.1, 0) <= 0.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(critical_values_are_those_of_the_printed_tables),
        cmocka_unit_test(few_runs_get_students_test),
        cmocka_unit_test(the_slowest_of_five_is_left_out),
        cmocka_unit_test(equal_values_have_neither_change_nor_noise),
        cmocka_unit_test(the_same_program_raises_at_most_one_alarm_in_twenty),
        cmocka_unit_test(a_fifth_more_is_caught),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
