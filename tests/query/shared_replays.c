/* A replay on several workers, each with its own part of the trace, gives what one worker does.
 * tests/analysis/planted.c holds that to the truth. */

#include <stdlib.h>

#include "analysis/engine/exchange_threads.h"
#include "query/replay/whatif.h"
#include "query/scenes.h"
#include "support/simulator.h"
#include "support/thinned.h"

struct job {
    struct scene *scene;
    struct whatif_question question;
    uint32_t min_played_ranks, max_direct_workers;
    struct whatif_answer answer;
    struct error error;
};

static void predict_part(struct exchange *exchange, void *context)
{
    struct job *job = context;
    struct worker worker = worker_for(&job->scene->built->run, exchange, 0);
    worker.min_played_ranks = job->min_played_ranks;
    worker.max_direct_workers = job->max_direct_workers;
    struct analysed part;
    analysed_make_part(&part, job->scene->trace.source, exchange, &worker.error);
    whatif_predict_together(&part, &worker, exchange->worker ? NULL : job->scene->merged.summary,
                            &job->question, &job->answer);
    analysed_close(&part);
    if (!exchange->worker)
        job->error = worker.error;
}

/* There may be more workers than ranks. Some play, and some only write scripts. */
static void assert_alike(struct scene *scene, struct whatif_question question, uint32_t seed)
{
    struct whatif_answer alone;
    scene->trace.source.workers = 1;
    assert_int_equal(whatif_predict(&scene->trace, scene->merged.summary, &question, &alone), 0);
    struct job job = {scene, question, 1 + seed % 3, seed % 2 ? MAX_DIRECT_WORKERS : 2};
    exchange_run_threads(2 + seed % 5, predict_part, &job);
    assert_string_equal(job.error.text, "");
    assert_memory_equal(&job.answer.trial.times, &alone.trial.times, sizeof alone.trial.times);
    assert_memory_equal(&job.answer.trial.ideal, &alone.trial.ideal, sizeof alone.trial.ideal);
    assert_int_equal(job.answer.trial.named_ns, alone.trial.named_ns);
    assert_int_equal(job.answer.trial.samples, alone.trial.samples);
}

static void compare_on(const struct plan *plan, double kept_share)
{
    struct timing *timings = simulate(plan, UNCHANGED);
    struct scene scene = {simulated_run(plan, timings)};
    free(timings);
    if (kept_share < 1)
        thin_run(&scene.built->run, wish_for_share(&scene.built->run, kept_share));
    scene_open(&scene);
    const char *name = function_name(plan->cause.ns ? plan->cause.function : 0);
    const struct whatif_question questions[] = {
        {WHATIF_BALANCE, name}, {WHATIF_SPEEDUP, name, 3}, {WHATIF_IDEAL_NETWORK}};
    for (size_t i = 0; i < COUNT_OF(questions); i++)
        assert_alike(&scene, questions[i], (uint32_t)(plan->seed + i));
    scene_close(&scene);
}

TEST(generated_programs_are_predicted_alike)
{
    for (uint64_t seed = 1; seed <= 40; seed++) {
        const struct plan plan = plan_create(seed, 2 + (int)(seed % 7), 200 * NS_PER_MS);
        compare_on(&plan, 1);
    }
}

TEST(so_are_those_with_threads)
{
    for (uint64_t seed = 1; seed <= 10; seed++) {
        const struct plan plan = plan_create_hybrid(seed, 3, 2, 200 * NS_PER_MS);
        compare_on(&plan, 1);
    }
}

TEST(so_are_thinned_ones)
{
    for (uint64_t seed = 1; seed <= 4; seed++) {
        const struct plan plan = plan_create_long(seed, 1000, seed % COURSES);
        compare_on(&plan, 0.13);
    }
}

/* Each rank receives from the one before it, and only then sends. */
TEST(a_circle_is_broken_at_the_same_place)
{
    struct scene scene = {built_create(4)};
    for (uint32_t rank = 0; rank < 4; rank++) {
        region(&scene, rank, "a", 0, 100 + 20 * rank);
        call(&scene, rank, CALL_RECV, (int32_t)(rank + 3) % 4, 200, 300 - rank);
        call(&scene, rank, CALL_SEND, (int32_t)(rank + 1) % 4, 300, 400);
    }
    scene_finish(&scene);
    for (uint32_t seed = 0; seed < 6; seed++)
        assert_alike(&scene, (struct whatif_question){WHATIF_SPEEDUP, "a", 2}, seed);
    scene_close(&scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(generated_programs_are_predicted_alike),
        cmocka_unit_test(so_are_those_with_threads),
        cmocka_unit_test(so_are_thinned_ones),
        cmocka_unit_test(a_circle_is_broken_at_the_same_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
