/* The advice that findings give, and the evidence that it takes. */

#include "merge/replays.h"
#include "query/replay/whatif.h"
#include "query/scenes.h"
#include "support/story.h"

static const json_t *finding_at(const struct merged *merged, size_t index)
{
    return json_array_get(json_at(json_of(merged), "findings"), index);
}

static const json_t *first_finding(struct built_run *built, const char *kind)
{
    struct merged merged = story_end(built);
    const json_t *finding = finding_at(&merged, 0);
    merged_free(&merged);
    if (strcmp(json_text_at(finding, "kind"), kind) != 0)
        fail_msg("not %s: %s", kind, json_text_at(finding, "text"));
    return finding;
}

/* Each rank works in 0x10 for so long, and then all meet. */
static void add_step(struct built_run *built, int *now_ms, const int *ms)
{
    int longest_ms = 0;
    for (uint32_t rank = 0; rank < built->run.ranks; rank++)
        longest_ms = MAX(longest_ms, ms[rank]);
    for (uint32_t rank = 0; rank < built->run.ranks; rank++) {
        story_work(built, rank, 0x10, *now_ms, *now_ms + ms[rank]);
        story_call(built, rank, CALL_BARRIER, PEER_NONE, *now_ms + ms[rank], *now_ms + longest_ms);
    }
    *now_ms += longest_ms;
}

/* Steps of 20 to 25 ms, to which rank 0 adds `steady_ms`, and each rank in turn `moving_ms`. */
static struct built_run *noisy_steps(uint64_t seed, int steps, int steady_ms, int moving_ms)
{
    const uint32_t ranks = 2 + (uint32_t)seed % 3;
    struct built_run *built = story_begin(ranks);
    for (int step = 0, now_ms = 0; step < steps; step++) {
        int ms[4] = {0};
        for (uint32_t rank = 0; rank < ranks; rank++)
            ms[rank] = 20 + (int)random_below(&seed, 6) + (rank ? 0 : steady_ms) +
                       (rank == (uint32_t)step % ranks ? moving_ms : 0);
        add_step(built, &now_ms, ms);
    }
    return built;
}

TEST(jitter_gets_no_advice_however_few_the_steps)
{
    for (uint64_t seed = 1; seed <= 24; seed++) {
        const int steps = seed <= 6 ? 60 : (int)seed - 6;
        struct merged merged = story_end(noisy_steps(seed, steps, 0, 0));
        const json_t *findings = json_at(json_of(&merged), "findings");
        assert_null(json_at(finding_at(&merged, 0), "saving_s"));
        if (steps == 60)
            assert_string_equal(
                json_text_at(finding_at(&merged, json_array_size(findings) - 1), "kind"), "jitter");
        merged_free(&merged);
    }
}

TEST(a_small_difference_that_repeats_is_no_jitter)
{
    for (uint64_t seed = 1; seed <= 6; seed++) {
        const json_t *finding = first_finding(noisy_steps(seed, 60, 4, 0), "imbalance");
        assert_contains(json_text_at(finding, "text"), "Rank 0 causes");
    }
}

TEST(a_large_difference_that_moves_is_neither_jitter_nor_work_by_turns)
{
    for (uint64_t seed = 1; seed <= 3; seed++)
        first_finding(noisy_steps(seed, 24, 0, 20), "moving_imbalance");
}

/* The ranks meet every 100 us. Taking a sample makes its rank 20 us late. */
TEST(the_delay_of_taking_a_sample_is_not_work_by_turns)
{
    struct built_run *built = story_begin(2);
    uint64_t ticks = START_TICKS;
    for (uint32_t step = 0; step < 5000; step++) {
        const uint32_t late = step % 10 / 5;
        const uint64_t delay_ns = step % 5 ? 0 : 20000;
        if (delay_ns)
            put_sample(
                &built->ranks[late],
                &(struct sample){.ticks = ticks + 50000,
                                 .cpu_ns = 1020000,
                                 .depth = 1,
                                 .frames = {code_address_of(1, step % 40 < 10 ? 0x20 : 0x10)}});
        for (uint32_t rank = 0; rank < 2; rank++)
            put_event(main_thread(built, rank), call_of(CALL_BARRIER, PEER_NONE, 0, 0),
                      ticks + 100000 + (rank == late ? delay_ns : 0), ticks + 100000 + delay_ns);
        ticks += 100000 + delay_ns;
    }
    assert_contains(json_text_at(first_finding(built, "verdict"), "text"), "healthy");
}

/* Rank 0 has all 90 ms of a function, and rank 1 has 45 ms of other work that its share adds to. */
TEST(a_saving_is_a_bound_until_it_is_that_of_whatif)
{
    struct scene scene = {story_begin(3)};
    story_work(scene.built, 0, 0x10, 0, 90);
    story_work(scene.built, 1, 0x20, 0, 45);
    for (uint32_t rank = 0; rank < 3; rank++)
        story_call(scene.built, rank, CALL_BARRIER, PEER_NONE, (int[]){90, 45, 0}[rank], 90);
    story_finalize(scene.built);
    scene_open(&scene);
    const json_t *finding = finding_at(&scene.merged, 0);
    assert_contains(json_text_at(finding, "text"), "Balancing it would save at most 45.0 ms.");
    assert_true(json_is_true(json_at(finding, "is_bound")));

    assert_true(replay_in_merge(&scene.built->run, &scene.merged));
    finding = finding_at(&scene.merged, 0);
    assert_contains(json_text_at(finding, "text"), "Balancing it would save about 15.0 ms.");
    assert_true(json_is_false(json_at(finding, "is_bound")));
    assert_string_equal(json_text_at(finding, "fix.change"), "balance");
    struct whatif_answer answer;
    whatif_predict(&scene.trace, scene.merged.summary,
                   &(struct whatif_question){WHATIF_BALANCE, json_text_at(finding, "fix.name")},
                   &answer);
    assert_int_equal(answer.trial.times.predicted_ns + ns_at(finding, "saving_s"), MS(90));
    scene_close(&scene);
}

/* Both work for 50 ms. Rank 0 then spends 40 ms in a module's function, or else asleep. */
static struct built_run *late_in(const char *module)
{
    struct built_run *built = story_begin(2);
    for (uint32_t rank = 0; rank < 2; rank++) {
        story_work(built, rank, 0x10, 0, 50);
        story_call(built, rank, CALL_BARRIER, PEER_NONE, rank ? 50 : 90, 90);
    }
    if (module)
        put_record(built->ranks, &module_layout, &(struct module_record){2, module});
    for (int ms = 50; module && ms < 90; ms++)
        put_sample(built->ranks, &(struct sample){.ticks = AT(ms) + 1,
                                                  .cpu_ns = MS(1),
                                                  .depth = 1,
                                                  .frames = {code_address_of(2, 0x10)}});
    return built;
}

TEST(io_sleep_and_runtimes_are_cut_and_not_balanced)
{
    static const char *const cases[][2] = {{NULL, "off_cpu"},
                                           {"/absent/libhdf5.so", "io"},
                                           {"/absent/libgomp.so.1", "runtime"},
                                           {"/absent/libcuda.so.1", "runtime"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct scene scene = {late_in(cases[i][0])};
        story_finalize(scene.built);
        scene_open(&scene);
        assert_int_equal(ns_at(finding_at(&scene.merged, 0), "saving_s"), MS(40));
        replay_in_merge(&scene.built->run, &scene.merged);
        const json_t *finding = finding_at(&scene.merged, 0);
        assert_string_equal(json_text_at(finding, "kind"), cases[i][1]);
        assert_null(strstr(json_text_at(finding, "text"), "alanc"));
        assert_contains(json_text_at(finding, "text"), "would save about 40.0 ms");
        scene_close(&scene);
    }
}

/* Rank 0 is late by 40 ms of work, and by 8 ms of I/O that has too few samples to be named. */
TEST(a_nameless_cause_is_not_credited_with_the_saving_of_all_work)
{
    struct scene scene = {story_begin(2)};
    story_work(scene.built, 0, 0x10, 0, 90);
    story_work(scene.built, 1, 0x10, 0, 50);
    put_record(scene.built->ranks, &module_layout,
               &(struct module_record){2, "/absent/libhdf5.so"});
    for (int ms = 90; ms < 98; ms++)
        put_sample(scene.built->ranks, &(struct sample){.ticks = AT(ms) + 1,
                                                        .cpu_ns = MS(1),
                                                        .depth = 1,
                                                        .frames = {code_address_of(2, 0x10)}});
    for (uint32_t rank = 0; rank < 2; rank++)
        story_call(scene.built, rank, CALL_BARRIER, PEER_NONE, rank ? 50 : 98, 98);
    story_finalize(scene.built);
    scene_open(&scene);
    replay_in_merge(&scene.built->run, &scene.merged);
    const json_t *finding = finding_at(&scene.merged, 1);
    assert_string_equal(json_text_at(finding, "kind"), "io");
    assert_int_equal(ns_at(finding, "saving_s"), MS(8));
    scene_close(&scene);
}

TEST(stolen_time_is_not_sleep)
{
    struct built_run *built = late_in(NULL);
    put_record(built->ranks, &stolen_layout, &(struct stolen_record){MS(40), MS(50)});
    struct merged merged = story_end(built);
    assert_contains(json_text_at(finding_at(&merged, 0), "text"), "Rank 0 is ready to run");
    assert_contains(json_text_at(finding_at(&merged, 0), "text"), "hypervisor");
    assert_int_equal(ns_at(finding_at(&merged, 0), "saving_s"), MS(40));
    assert_null(finding_at(&merged, 1));
    assert_int_equal(ns_of(&merged, "ranks", "", NULL, "stolen_s"), MS(40));
    merged_free(&merged);
}

/* No rank waits for another, and each is off the CPU for 35 ms of 100. */
static struct built_run *all_off_the_cpu(int queued_ms, const char *cores)
{
    struct built_run *built = story_begin(2);
    for (uint32_t rank = 0; rank < 2; rank++) {
        put_record(&built->ranks[rank], &queueing_layout,
                   &(struct queueing_record){0, MS(queued_ms)});
        put_record(&built->ranks[rank], &placement_layout,
                   &(struct placement_record){.cores = cores});
        story_work(built, rank, 0x10, 0, 65);
        story_call(built, rank, CALL_BARRIER, PEER_NONE, 100, 100);
    }
    return built;
}

TEST(a_run_that_is_off_the_cpu_is_not_healthy)
{
    const json_t *finding = first_finding(all_off_the_cpu(35, "0-1"), "machine");
    assert_contains(json_text_at(finding, "text"), "35% of the time, because other processes");
    assert_int_equal(ns_at(finding, "saving_s"), MS(35));
    assert_contains(json_text_at(first_finding(all_off_the_cpu(35, "0"), "machine"), "text"),
                    "ranks share cores");
    assert_contains(json_text_at(first_finding(all_off_the_cpu(0, "0-1"), "verdict"), "text"),
                    "35% of the critical path is not computing");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jitter_gets_no_advice_however_few_the_steps),
        cmocka_unit_test(a_small_difference_that_repeats_is_no_jitter),
        cmocka_unit_test(a_large_difference_that_moves_is_neither_jitter_nor_work_by_turns),
        cmocka_unit_test(the_delay_of_taking_a_sample_is_not_work_by_turns),
        cmocka_unit_test(a_saving_is_a_bound_until_it_is_that_of_whatif),
        cmocka_unit_test(io_sleep_and_runtimes_are_cut_and_not_balanced),
        cmocka_unit_test(a_nameless_cause_is_not_credited_with_the_saving_of_all_work),
        cmocka_unit_test(stolen_time_is_not_sleep),
        cmocka_unit_test(a_run_that_is_off_the_cpu_is_not_healthy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
