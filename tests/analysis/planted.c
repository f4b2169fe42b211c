/* Generated programs, whose waits, cause and savings the generator knows. */

#include <math.h>
#include <stdlib.h>

#include "merge/replays.h"
#include "query/replay/whatif.h"
#include "query/scenes.h"
#include "support/simulator.h"
#include "support/story.h"

#define SEEDS 296
#define HYBRID_SEEDS 185
#define WORK_NS (200 * NS_PER_MS)

/* Prints a miss and goes on, so that one run shows what the misses have in common. */
static int differs(const struct plan *plan, const char *what, int64_t found, int64_t truth)
{
    if (found != truth)
        print_error("Seed %ju on %d ranks (%s): %s is %jd instead of %jd\n", (uintmax_t)plan->seed,
                    plan->ranks, plan_text(plan), what, (intmax_t)found, (intmax_t)truth);
    return found != truth;
}

/* A prediction may put work on the other side of a call, once in each step. And where two functions
 * share the time between two calls, it pools their samples over the laps, which evens out jitter.
 */
static int64_t rounded_to(const struct plan *plan, int64_t found_ns, int64_t true_ns)
{
    const int64_t slack_ns =
        (int64_t)CALL_NS * plan->laps * plan->step_count + (plan->jitters ? WORK_NS / 1000 : 0);
    return llabs(found_ns - true_ns) <= slack_ns ? true_ns : found_ns;
}

static int check_waits(const struct plan *plan, const struct timing *timings, const json_t *summary)
{
    int misses = 0;
    for (int rank = 0; rank < plan->ranks; rank++)
        misses += differs(plan, "a rank's wait",
                          ns_at(json_array_get(json_at(summary, "ranks"), (size_t)rank), "wait_s"),
                          (int64_t)plan_waited_ns(plan, timings, rank));
    return misses;
}

static int check_finding(const struct plan *plan, const json_t *findings)
{
    /* Where nothing was planted, it may only be told where the time goes. */
    size_t first = 0;
    while (!plan->cause.ns &&
           strcmp(json_text_at(json_array_get(findings, first), "kind"), "hot_spot") == 0)
        first++;
    const json_t *finding = json_array_get(findings, first);
    const struct delay *cause = &plan->cause;
    const char *text = json_text_at(finding, "text");
    if (!cause->ns)
        return differs(plan, text, json_at(finding, "saving_s") != NULL, false);
    if (strcmp(json_text_at(finding, "name"), function_name(cause->function)) != 0)
        return differs(plan, text, false, true);
    const json_t *ranks = json_at(finding, "ranks");
    const int64_t named =
        json_array_size(ranks) == 1 ? json_integer_value(json_array_get(ranks, 0)) : NOBODY;
    const int64_t saving_ns = simulated_ns(plan, UNCHANGED) - simulated_ns(plan, BALANCED);
    return differs(plan, "the rank named", named,
                   cause->moves_on    ? NOBODY
                   : plan->ranks == 1 ? 0
                                      : cause->rank) +
           differs(plan, "the finding's saving",
                   rounded_to(plan, ns_at(finding, "saving_s"), saving_ns), saving_ns);
}

static int check_prediction(const struct plan *plan, struct scene *scene, enum change change)
{
    const struct whatif_question question = {change == BALANCED ? WHATIF_BALANCE : WHATIF_SPEEDUP,
                                             function_name(plan->cause.function), 2};
    struct whatif_answer answer;
    whatif_predict(&scene->trace, scene->merged.summary, &question, &answer);
    assert_string_equal(scene->error.text, "");
    const int64_t true_ns = simulated_ns(plan, change);
    return differs(plan, change == BALANCED ? "the balanced length" : "the faster length",
                   rounded_to(plan, answer.trial.times.predicted_ns, true_ns), true_ns);
}

TEST(waits_causes_and_savings_are_those_that_were_planted)
{
    int misses = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        const struct plan plan =
            plan_create(seed, 2 + (int)(seed % (MAX_PLANTED_RANKS - 1)), WORK_NS);
        struct timing *timings = simulate(&plan, UNCHANGED);
        struct scene scene = {simulated_run(&plan, timings)};
        scene_open(&scene);
        replay_in_merge(&scene.built->run, &scene.merged);
        const json_t *summary = json_of(&scene.merged);
        misses += check_waits(&plan, timings, summary);
        misses += check_finding(&plan, json_at(summary, "findings"));
        for (enum change change = BALANCED; plan.cause.ns && change < CHANGES; change++)
            misses += check_prediction(&plan, &scene, change);
        scene_close(&scene);
        free(timings);
    }
    assert_int_equal(misses, 0);
}

/* The time in which the ranks' first threads are in a call of MPI, and do not wait. */
static int64_t calls_ns_of(const struct plan *plan, const struct timing *timings)
{
    int64_t ns = 0;
    for (int rank = 0; rank < plan->ranks; rank++) {
        ns += simulated_ns(plan, UNCHANGED) - (int64_t)plan_waited_ns(plan, timings, rank);
        for (int i = 0; i < plan->laps * plan->step_count; i++)
            for (int function = 0; function <= EXTRA_FUNCTION; function++)
                ns -= (int64_t)plan_work_ns(
                    plan, UNCHANGED, (struct turn){i % plan->laps, i / plan->laps, rank}, function);
    }
    return ns;
}

static int check_threads(const struct plan *plan, const struct timing *timings,
                         const struct merged *merged)
{
    const int64_t work_ns = (int64_t)plan_all_work_ns(plan);
    const int64_t all_ns = simulated_ns(plan, UNCHANGED) * plan->ranks * plan->threads;
    const int64_t wait_ns = all_ns - work_ns - calls_ns_of(plan, timings);
    const json_t *efficiency = json_at(json_of(merged), "efficiency");
    const double parallel = json_number_at(efficiency, "parallel");
    const double product = json_number_at(efficiency, "mpi") *
                           json_number_at(efficiency, "thread_serial") *
                           json_number_at(efficiency, "thread_balance") *
                           json_number_at(efficiency, "thread_synchronisation");
    return differs(plan, "the waiting", ns_of(merged, "waits", NULL, NULL, "time_s"), wait_ns) +
           differs(plan, "the blame", ns_of(merged, "blame", NULL, NULL, "caused_wait_s"),
                   wait_ns) +
           differs(plan, "the efficiency's error in per mille",
                   lround(1000 * (parallel - (double)work_ns / (double)all_ns)), 0) +
           differs(plan, "the product's error in millionths", lround(1e6 * (product - parallel)),
                   0);
}

static int check_thread_finding(const struct plan *plan, const json_t *summary)
{
    static const char *const kinds[SHAPES] = {
        [ON_ONE_THREAD] = "uneven_loop", "serial_code", "contention", "uneven_tasks"};
    const struct delay *cause = &plan->cause;
    const json_t *finding = json_array_get(json_at(summary, "findings"), 0);
    const json_t *threads = json_at(json_array_get(json_at(summary, "blame"), 0), "threads");
    if (!cause->ns || cause->shape == ON_ALL_THREADS)
        return 0;
    int misses = differs(plan, json_text_at(finding, "text"),
                         strcmp(json_text_at(finding, "kind"), kinds[cause->shape]) == 0, true);
    if (cause->shape == ON_ONE_THREAD)
        misses += differs(
            plan, "the thread named",
            json_array_size(threads) == 1 ? json_integer_value(json_array_get(threads, 0)) : NOBODY,
            cause->thread);
    return misses;
}

TEST(the_same_holds_for_ranks_with_threads)
{
    int misses = 0;
    for (uint64_t seed = 1; seed <= HYBRID_SEEDS; seed++) {
        const struct plan plan = plan_create_hybrid(
            seed, 1 + (int)(seed % 5), 2 + (int)(seed % (MAX_PLANTED_THREADS - 1)), WORK_NS);
        struct timing *timings = simulate(&plan, UNCHANGED);
        struct scene scene = {simulated_run(&plan, timings)};
        scene_open(&scene);
        replay_in_merge(&scene.built->run, &scene.merged);
        const json_t *summary = json_of(&scene.merged);
        misses += check_threads(&plan, timings, &scene.merged);
        misses += check_finding(&plan, json_at(summary, "findings"));
        misses += check_thread_finding(&plan, summary);
        if (plan.cause.ns)
            misses += check_prediction(&plan, &scene, TWICE_AS_FAST);
        scene_close(&scene);
        free(timings);
    }
    assert_int_equal(misses, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(waits_causes_and_savings_are_those_that_were_planted),
        cmocka_unit_test(the_same_holds_for_ranks_with_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
