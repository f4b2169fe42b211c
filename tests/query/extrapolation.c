/* Predictions from a thinned trace, against the generated program played again with the change.
 *
 * With two arguments, SEEDS and LAPS, it is a benchmark instead: it keeps 1% of the events, and
 * prints how far off the savings are. */

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "query/replay/whatif.h"
#include "query/scenes.h"
#include "support/simulator.h"
#include "support/story.h"
#include "support/thinned.h"

/* Errors are shares of the true saving, or of this part of the run if that is more. */
#define MIN_SAVED_SHARE 0.05

struct errors {
    struct array of_change[CHANGES]; /* Doubles. */
    size_t doubted, beyond_stated;   /* The second by over 15%. */
    size_t within_stated;            /* Or within 1% of the run beyond that. */
};

static void add_errors(uint64_t seed, int laps, double share, struct errors *errors)
{
    const struct plan plan = plan_create_long(seed, laps, seed % COURSES);
    if (!plan.cause.ns)
        return;
    struct timing *timings = simulate(&plan, UNCHANGED);
    struct scene scene = {simulated_run(&plan, timings)};
    free(timings);
    thin_run(&scene.built->run, wish_for_share(&scene.built->run, share));
    scene_open(&scene);
    const double run_ns = (double)simulated_ns(&plan, UNCHANGED);
    for (enum change change = BALANCED; change < CHANGES; change++) {
        const struct whatif_question question = {change == BALANCED ? WHATIF_BALANCE
                                                                    : WHATIF_SPEEDUP,
                                                 function_name(plan.cause.function), 2};
        struct whatif_answer answer;
        whatif_predict(&scene.trace, scene.merged.summary, &question, &answer);
        assert_string_equal(scene.error.text, "");
        assert_true(is_thinned(&answer.trial.part.thinning));
        errors->doubted += answer.trial.lacks_steps;
        if (answer.trial.lacks_steps)
            continue;
        const double true_ns = run_ns - (double)simulated_ns(&plan, change);
        const double found_ns =
            (double)(answer.trial.times.measured_ns - answer.trial.times.predicted_ns);
        const double error =
            fabs(found_ns - true_ns) / MAX(fabs(true_ns), MIN_SAVED_SHARE * run_ns);
        errors->of_change[change].item_size = sizeof error;
        array_push(&errors->of_change[change], &error);
        const bool is_beyond =
            fabs(found_ns - true_ns) > (double)answer.trial.times.error_ns +
                                           0.15 * MAX(fabs(true_ns), MIN_SAVED_SHARE * run_ns);
        errors->beyond_stated += is_beyond;
        errors->within_stated +=
            fabs(found_ns - true_ns) <= (double)answer.trial.times.error_ns + run_ns / 100;
        if (is_beyond)
            print_error("Seed %ju, course %d, change %d (%s): saves %.3f s, give or take %.3f, not "
                        "%.3f s of %.3f\n",
                        (uintmax_t)seed, (int)(seed % COURSES), change, plan_text(&plan),
                        found_ns / NS_PER_S, SECONDS(answer.trial.times.error_ns),
                        true_ns / NS_PER_S, run_ns / NS_PER_S);
    }
    scene_close(&scene);
}

static int by_size(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

static double quantile(struct array *errors, double share)
{
    array_sort(errors, by_size);
    return *(const double *)array_at(errors, (size_t)lround(share * (double)(errors->count - 1)));
}

TEST(savings_are_those_of_the_changed_program)
{
    struct errors errors = {0};
    for (uint64_t seed = 1; seed <= 32; seed++)
        add_errors(seed, 8000, 0.13, &errors);
    assert_true(10 * errors.within_stated >=
                9 * (errors.of_change[BALANCED].count + errors.of_change[TWICE_AS_FAST].count));
    for (enum change change = BALANCED; change < CHANGES; change++) {
        assert_true(errors.of_change[change].count > 12);
        assert_true(quantile(&errors.of_change[change], 0.5) < 0.05);
        array_free(&errors.of_change[change]);
    }
    assert_int_equal(errors.beyond_stated, 0);
}

/* In each lap, rank 0 works for 3 ms and rank 1 for 1 ms. Each decides for itself whether to thin,
 * and only rank 1 has done so. */
TEST(a_rank_that_has_kept_more_does_not_seem_to_have_more_work)
{
    const int laps = 4000;
    uint64_t seed = 1;
    struct scene scene = {story_begin(2)};
    for (int ms = 0; ms < 4 * laps; ms += 4) {
        const uint64_t bytes =
            random_below(&seed, 1U << 30); /* So that there is something to thin. */
        for (uint32_t rank = 0; rank < 2; rank++) {
            const int done_ms = ms + (rank ? 1 : 3);
            story_work(scene.built, rank, 0x10, ms, done_ms);
            for (int call = 0; call < 24; call++) /* More than a slice keeps around itself. */
                story_call(scene.built, rank, CALL_SEND, PEER_NONE, done_ms, done_ms);
            put_event(main_thread(scene.built, rank),
                      call_of(rank ? CALL_RECV : CALL_SEND, !rank, 0, bytes), AT(done_ms),
                      AT(ms + 3));
            story_call(scene.built, rank, CALL_ALLREDUCE, PEER_NONE, ms + 3, ms + 4);
        }
    }
    story_finalize(scene.built);
    thin_rank(&scene.built->run, 1, (struct thinning_wish){0.13, 64, 8, MS(1)});
    scene_open(&scene);
    struct whatif_answer answer;
    whatif_predict(&scene.trace, scene.merged.summary,
                   &(struct whatif_question){WHATIF_BALANCE, "app+0x10"}, &answer);
    const struct replay_result *times = &answer.trial.times;
    assert_false(answer.trial.lacks_steps);
    assert_in_range(times->measured_ns - times->predicted_ns, MS(0.95 * laps), MS(1.05 * laps));
    assert_in_range(times->error_ns, MS(0.02 * laps), MS(0.1 * laps)); /* That of the samples. */
    scene_close(&scene);
}

/* The slices are short, so that chance decides much. The error is to hold 19 times in 20. */
TEST(few_slices_give_a_wide_error)
{
    size_t predictions = 0;
    size_t beyond_stated = 0;
    for (uint64_t seed = 1; seed <= 28; seed++) {
        const struct plan plan = plan_create_long(seed, 8000, THROUGHOUT);
        if (!plan.cause.ns)
            continue;
        struct timing *timings = simulate(&plan, UNCHANGED);
        struct scene scene = {simulated_run(&plan, timings)};
        free(timings);
        thin_run(&scene.built->run, (struct thinning_wish){0.001, 2 + seed % 7, 8, 8 * NS_PER_MS});
        scene_open(&scene);
        struct whatif_answer answer;
        whatif_predict(
            &scene.trace, scene.merged.summary,
            &(struct whatif_question){WHATIF_SPEEDUP, function_name(plan.cause.function), 2},
            &answer);
        const struct replay_result *times = &answer.trial.times;
        if (!error_is_set(&scene.error)) {
            predictions++;
            beyond_stated +=
                llabs(times->predicted_ns - (int64_t)simulated_ns(&plan, TWICE_AS_FAST)) >
                times->error_ns + times->measured_ns / 100;
        }
        scene.error = (struct error){0};
        scene_close(&scene);
    }
    assert_true(predictions >= 20);
    assert_true(beyond_stated <= predictions / 20);
}

/* Scratch space stands in for time, so that nothing depends on the machine. */
TEST(a_run_that_was_analysed_in_slices_is_predicted_from_slices)
{
    const struct plan plan = plan_create_long(8, 8000, THROUGHOUT);
    struct timing *timings = simulate(&plan, UNCHANGED);
    struct scene scene = {simulated_run(&plan, timings)};
    free(timings);
    scene.built->run.max_scratch_bytes = 2 * most_events(&scene.built->run);
    scene.merged = merge_with(&scene.built->run, 1, 0);
    scene.built->run.max_scratch_bytes = 0;
    merged_open_as_analysed(&scene.trace, &scene.built->run, &scene.merged, &scene.error);
    struct whatif_answer answer;
    whatif_predict(&scene.trace, scene.merged.summary,
                   &(struct whatif_question){WHATIF_SPEEDUP, function_name(plan.cause.function), 2},
                   &answer);
    assert_string_equal(scene.error.text, "");
    assert_true(is_thinned(&answer.trial.part.thinning));
    const double true_ns =
        (double)(simulated_ns(&plan, UNCHANGED) - simulated_ns(&plan, TWICE_AS_FAST));
    const struct replay_result *times = &answer.trial.times;
    assert_true(true_ns > 0);
    assert_true(fabs((double)(times->measured_ns - times->predicted_ns) / true_ns - 1) < 0.05);
    scene_close(&scene);
}

/* The ranks' records are made to say that no interval is long, and that no slice lies in the run.
 */
TEST(work_that_no_slice_has_is_not_said_to_save_nothing)
{
    const struct plan plan = plan_create_long(8, 8000, THROUGHOUT);
    struct timing *timings = simulate(&plan, UNCHANGED);
    struct scene scene = {simulated_run(&plan, timings)};
    free(timings);
    thin_run(&scene.built->run, wish_for_share(&scene.built->run, 0.13));
    scene_open(&scene);
    ARRAY_EACH (struct analysed_rank, rank, &scene.trace.ranks) {
        rank->thinning.long_ns = MAX_NS;
        rank->thinning.period_bits = 60;
        rank->thinning.whole_from_ticks *= 2;
    }
    struct whatif_answer answer;
    whatif_predict(&scene.trace, scene.merged.summary,
                   &(struct whatif_question){WHATIF_SPEEDUP, function_name(plan.cause.function), 2},
                   &answer);
    assert_true(answer.trial.samples > 0);
    assert_non_null(strstr(scene.error.text, "have none of the time in"));
    scene.error = (struct error){0};
    scene_close(&scene);
}

static int measure(uint64_t seeds, int laps)
{
    struct errors errors = {0};
    for (uint64_t seed = 1; seed <= seeds; seed++)
        add_errors(seed, laps, 0.01, &errors);
    printf(
        "| Change | Programs | Median error | 95th percentile | Worst |\n|---|---|---|---|---|\n");
    for (enum change change = BALANCED; change < CHANGES; change++) {
        struct array *own = &errors.of_change[change];
        if (own->count)
            printf("| `%s` | %zu | %.1f%% | %.1f%% | %.1f%% |\n",
                   change == BALANCED ? "--balance" : "--speedup", own->count,
                   100 * quantile(own, 0.5), 100 * quantile(own, 0.95), 100 * quantile(own, 1));
        array_free(own);
    }
    printf("\n%zu more were said to be in doubt. %zu were within their stated error and 1%% of the "
           "run, and %zu missed that error by over 15%%.\n",
           errors.doubted, errors.within_stated, errors.beyond_stated);
    return 0;
}

int main(int count, char **arguments)
{
    if (count == 3)
        return measure(strtoul(arguments[1], NULL, 10), (int)strtol(arguments[2], NULL, 10));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(savings_are_those_of_the_changed_program),
        cmocka_unit_test(a_rank_that_has_kept_more_does_not_seem_to_have_more_work),
        cmocka_unit_test(few_slices_give_a_wide_error),
        cmocka_unit_test(a_run_that_was_analysed_in_slices_is_predicted_from_slices),
        cmocka_unit_test(work_that_no_slice_has_is_not_said_to_save_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
