/* Farms on a simulated machine, whose changed programs are simulated too. */

#include <limits.h>
#include <stdlib.h>

#include "query/replay/whatif.h"
#include "query/scenes.h"
#include "support/story.h"

#define WORKERS 3
#define RANKS (WORKERS + 1)
#define TASKS 60

struct farm {
    uint64_t seed;
    int serving_ms;    /* In the master's function 0x30. */
    int last_task_ms;  /* Unless zero. */
    int speedup;       /* Of the function 0x10, unless zero. */
    bool is_by_worker; /* Rank 1 runs 0x10 and the others 0x20. Else every third task runs 0x10. */
    bool is_dealt;     /* Each worker has its own third of the tasks, and rank 1's take longer. */
    bool is_in_order;  /* The master asks each worker in turn. */
};

static uint32_t next_worker(const struct farm *farm, const int *asks_ms, int request)
{
    uint32_t earliest = 1;
    for (uint32_t rank = 2; rank < RANKS; rank++)
        earliest = asks_ms[rank] < asks_ms[earliest] ? rank : earliest;
    return farm->is_in_order ? 1 + (uint32_t)request % WORKERS : earliest;
}

static struct built_run *simulate(struct farm farm, int *end_ms)
{
    struct built_run *built = story_begin(RANKS);
    int asks_ms[RANKS] = {0};
    int done[RANKS] = {0};
    int now_ms = 0;
    for (int request = 0; request < TASKS + WORKERS; request++) {
        const uint32_t rank = next_worker(&farm, asks_ms, request);
        struct signature receive = call_of(CALL_RECV, (int32_t)rank, 0, 8);
        receive.flags |= FLAG_WILDCARD | (farm.is_in_order ? FLAG_NAMED_SOURCE : 0);
        const int taken_ms = MAX(now_ms, asks_ms[rank]);
        put_event(main_thread(built, 0), receive, AT(now_ms), AT(taken_ms));
        now_ms = taken_ms + farm.serving_ms;
        story_work(built, 0, 0x30, taken_ms, now_ms);
        story_call(built, 0, CALL_SEND, (int32_t)rank, now_ms, now_ms);
        story_call(built, rank, CALL_SEND, 0, asks_ms[rank], asks_ms[rank]);
        story_call(built, rank, CALL_RECV, 0, asks_ms[rank], now_ms);
        asks_ms[rank] = INT_MAX;
        if (farm.is_dealt ? done[rank]++ == TASKS / WORKERS : request >= TASKS)
            continue;
        const bool is_named = farm.is_by_worker ? rank == 1 : request % 3 == 0;
        int ms = farm.is_by_worker ? 16
                                   : 4 * (is_named ? 8 + (int)random_below(&farm.seed, 8)
                                                   : 1 + (int)random_below(&farm.seed, 3));
        ms *= (farm.is_dealt || farm.is_in_order) && rank == 1 ? 3 : 1;
        ms = farm.last_task_ms && request == TASKS - 1 ? farm.last_task_ms : ms;
        asks_ms[rank] = now_ms + (is_named ? ms / MAX(farm.speedup, 1) : ms);
        story_work(built, rank, is_named ? 0x10 : 0x20, now_ms, asks_ms[rank]);
    }
    *end_ms = now_ms;
    return built;
}

static void open_farm(struct scene *scene, struct farm farm)
{
    *scene = (struct scene){simulate(farm, &(int){0})};
    story_finalize(scene->built);
    scene_open(scene);
}

static int64_t length_ns(struct farm farm)
{
    int end_ms = 0;
    built_destroy(simulate(farm, &end_ms));
    return (int64_t)MS(end_ms);
}

static int64_t predicted_ns(struct scene *scene, const char *name, double factor)
{
    struct whatif_answer answer;
    whatif_predict(&scene->trace, scene->merged.summary,
                   &(struct whatif_question){WHATIF_SPEEDUP, name, factor}, &answer);
    assert_string_equal(scene->error.text, "");
    return answer.trial.times.predicted_ns;
}

TEST(faster_tasks_are_handed_out_afresh)
{
    for (uint64_t seed = 1; seed <= 12; seed++) {
        struct scene scene;
        struct farm farm = {seed, (int)seed % 3, .is_by_worker = seed > 9};
        open_farm(&scene, farm);
        farm.speedup = 4;
        /* Where workers differ, it matters who gets the last task if two ask at the same moment. */
        assert_in_range(llabs(predicted_ns(&scene, "app+0x10", 4) - length_ns(farm)), 0,
                        farm.is_by_worker ? MS(12) : 0);
        scene_close(&scene);
    }
}

TEST(a_faster_master_serves_sooner)
{
    struct scene scene;
    open_farm(&scene, (struct farm){1, 12});
    assert_int_equal(predicted_ns(&scene, "app+0x30", 4), length_ns((struct farm){1, 3}));
    scene_close(&scene);
}

TEST(a_farm_is_not_to_be_balanced)
{
    struct scene scene;
    open_farm(&scene, (struct farm){1});
    assert_int_equal(whatif_predict(&scene.trace, scene.merged.summary,
                                    &(struct whatif_question){WHATIF_BALANCE, "app+0x10"},
                                    &(struct whatif_answer){0}),
                     -1);
    assert_contains(scene.error.text, "balance themselves");
    scene_close(&scene);
}

static const json_t *only_finding(struct farm farm, const char *kind)
{
    struct merged merged = story_end(simulate(farm, &(int){0}));
    const json_t *findings = json_at(json_of(&merged), "findings");
    merged_free(&merged);
    assert_string_equal(json_text_at(json_array_get(findings, 0), "kind"), kind);
    assert_int_equal(json_array_size(findings), 1);
    return json_array_get(findings, 0);
}

TEST(the_finding_says_what_limits_the_farm)
{
    assert_null(
        json_at(only_finding((struct farm){1, .is_by_worker = true}, "farm_work"), "saving_s"));
    const json_t *master = only_finding((struct farm){1, 16, .is_by_worker = true}, "farm_master");
    assert_string_equal(json_text_at(master, "name"), "app+0x30");

    /* Two of the three workers are idle for the last 300 ms. */
    const json_t *tail = only_finding((struct farm){1, 0, 316, .is_by_worker = true}, "farm_tail");
    assert_int_equal(ns_at(tail, "saving_s"), MS(200));
}

/* Rank 3 gets the long last task, and then does a little more outside the farm. */
TEST(a_worker_is_not_told_that_it_has_more_work)
{
    int end_ms = 0;
    struct built_run *built = simulate((struct farm){1, 0, 916, .is_by_worker = true}, &end_ms);
    for (uint32_t rank = 0; rank < RANKS; rank++)
        story_call(built, rank, CALL_BARRIER, PEER_NONE, end_ms, end_ms);
    story_work(built, 3, 0x40, end_ms, end_ms + 3);
    story_work(built, 0, 0x50, end_ms, end_ms + 1);
    struct merged merged = story_end(built);
    LIST_EACH (finding, merged.summary->findings)
        assert_null(strstr(finding->text, "Balancing"));
    merged_free(&merged);
}

TEST(workers_whose_tasks_are_fixed_are_no_farm)
{
    for (int is_dealt = 0; is_dealt < 2; is_dealt++) {
        const struct farm farm = {1, .is_by_worker = true, is_dealt, !is_dealt};
        struct merged merged = story_end(simulate(farm, &(int){0}));
        assert_int_equal(merged.summary->farms.count, 0);
        assert_contains(merged.summary->findings.rows->text, "Rank 1 causes");
        merged_free(&merged);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(faster_tasks_are_handed_out_afresh),
        cmocka_unit_test(a_faster_master_serves_sooner),
        cmocka_unit_test(a_farm_is_not_to_be_balanced),
        cmocka_unit_test(the_finding_says_what_limits_the_farm),
        cmocka_unit_test(a_worker_is_not_told_that_it_has_more_work),
        cmocka_unit_test(workers_whose_tasks_are_fixed_are_no_farm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
