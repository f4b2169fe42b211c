/* Generated programs, whose waits, cause and savings the generator knows. */

#include <stdlib.h>

#include "merge/replays.h"
#include "query/scenes.h"
#include "query/whatif.h"
#include "support/simulator.h"

#define SEEDS 296
#define WORK_NS (200 * NS_PER_MS)

static int64_t length_ns(const struct plan *plan, enum change change)
{
    struct timing *timings = simulate(plan, change);
    const uint64_t end_ns = plan_end_ns(plan, timings, NOBODY);
    free(timings);
    return (int64_t)(end_ns - START_TICKS);
}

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
    const int64_t saving_ns = length_ns(plan, UNCHANGED) - length_ns(plan, BALANCED);
    return differs(plan, "the rank named", named, cause->moves_on ? NOBODY : cause->rank) +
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
    const int64_t true_ns = length_ns(plan, change);
    return differs(plan, change == BALANCED ? "the balanced length" : "the faster length",
                   rounded_to(plan, answer.times.predicted_ns, true_ns), true_ns);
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(waits_causes_and_savings_are_those_that_were_planted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
