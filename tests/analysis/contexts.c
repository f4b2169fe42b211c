/* Blame by call path, hot spots and libraries. The functions are those of a script, since a stream
 * holds their names. */

#include <stdlib.h>

#include "analysis/profile/sampled_contexts.h"
#include "merge/replays.h"
#include "query/replay/whatif.h"
#include "query/scenes.h"
#include "support/story.h"

#define SITE_FOLDER "/venv/lib/python3.12/site-packages/"

/* A function, at one of its lines. */
enum place {
    HELPER = 1,
    REPACK,
    SMOOTH,
    MAIN_TO_REPACK,
    MAIN_TO_SMOOTH,
    MAIN_TO_HELPER,
    COPY,
    SOLVE,
    PLACES
};

static const struct script_record places[] = {
    [HELPER] = {0, 5, 3, "helper", "/a/util.py"},
    [REPACK] = {0, 88, 80, "repack", "/a/halo.py"},
    [SMOOTH] = {0, 41, 40, "smooth", "/a/halo.py"},
    [MAIN_TO_REPACK] = {0, 11, 10, "main", "/a/app.py"},
    [MAIN_TO_SMOOTH] = {0, 12, 10, "main", "/a/app.py"},
    [MAIN_TO_HELPER] = {0, 13, 10, "main", "/a/app.py"},
    [COPY] = {0, 0, 100, "copy", SITE_FOLDER "arrays/core.py"},
    [SOLVE] = {0, 0, 200, "solve", SITE_FOLDER "solver/api.py"},
};

#define STACK(...) ((const uint64_t[]){__VA_ARGS__, 0})
#define IN_REPACK STACK(HELPER, REPACK, MAIN_TO_REPACK)
#define IN_SMOOTH STACK(HELPER, SMOOTH, MAIN_TO_SMOOTH)

static void define(struct built_run *built, uint64_t number, struct script_record place)
{
    place.code_address = code_address_of(MODULE_SCRIPT, number);
    for (uint32_t rank = 0; rank < built->run.ranks; rank++)
        put_record(&built->ranks[rank], &script_layout, &place);
}

static struct built_run *begin(uint32_t ranks)
{
    struct built_run *built = story_begin(ranks);
    for (uint64_t i = 1; i < PLACES; i++)
        define(built, i, places[i]);
    return built;
}

/* Samples each millisecond, and moves the time on. */
static void spend(struct built_run *built, uint32_t rank, struct sample sample,
                  const uint64_t *stack, int *now_ms, int ms)
{
    for (; *stack; stack++)
        sample.frames[sample.depth++] = code_address_of(MODULE_SCRIPT, *stack);
    for (sample.cpu_ns = MS(1); ms--; ++*now_ms) {
        sample.ticks = AT(*now_ms) + MS(1) / 2;
        put_sample(&built->ranks[rank], &sample);
    }
}

struct work {
    const uint64_t *stack;
    int ms[2]; /* On each of two ranks. */
};

/* The ranks do this, and meet. */
static struct scene two_ranks(const struct work *work, size_t count)
{
    struct scene scene = {begin(2)};
    int now_ms[2] = {0};
    for (size_t i = 0; i < count; i++)
        for (uint32_t rank = 0; rank < 2; rank++)
            spend(scene.built, rank, (struct sample){0}, work[i].stack, &now_ms[rank],
                  work[i].ms[rank]);
    for (uint32_t rank = 0; rank < 2; rank++)
        story_call(scene.built, rank, CALL_BARRIER, PEER_NONE, now_ms[rank],
                   MAX(now_ms[0], now_ms[1]));
    story_finalize(scene.built);
    return scene;
}

#define TWO_RANKS(...)                                                                             \
    two_ranks((const struct work[]){__VA_ARGS__}, COUNT_OF(((const struct work[]){__VA_ARGS__})))

static const json_t *nth_row(const struct merged *merged, const char *list, size_t index)
{
    return json_array_get(json_at(json_of(merged), list), index);
}

static const json_t *first_finding(struct scene *scene)
{
    scene_open(scene);
    assert_true(replay_in_merge(&scene->built->run, &scene->merged));
    return nth_row(&scene->merged, "findings", 0);
}

static int64_t saving_ns(struct scene *scene, enum whatif_change change, const char *name)
{
    struct whatif_answer answer;
    whatif_predict(&scene->trace, scene->merged.summary, &(struct whatif_question){change, name, 2},
                   &answer);
    assert_string_equal(scene->error.text, "");
    return answer.trial.times.measured_ns - answer.trial.times.predicted_ns;
}

static void assert_fix(struct scene *scene, const json_t *finding, enum whatif_change change,
                       const char *name, int ms)
{
    assert_string_equal(json_text_at(finding, "fix.change"), whatif_change_name(change));
    assert_string_equal(json_text_at(finding, "fix.name"), name);
    assert_int_equal(ns_at(finding, "saving_s"), MS(ms));
    assert_int_equal(saving_ns(scene, change, name), MS(ms));
}

TEST(of_two_callers_of_a_helper_only_the_uneven_one_is_named)
{
    struct scene scene = TWO_RANKS({IN_SMOOTH, {200, 200}}, {IN_REPACK, {100, 20}});
    const json_t *finding = first_finding(&scene);
    assert_contains(json_text_at(finding, "text"),
                    "80.0 ms more than the others in repack (halo.py:88), mostly in helper.");
    assert_null(strstr(json_text_at(finding, "text"), "smooth"));
    assert_fix(&scene, finding, WHATIF_BALANCE, "repack", 40);
    const json_t *blame = nth_row(&scene.merged, "blame", 0);
    assert_string_equal(json_text_at(blame, "function"), "helper");
    assert_int_equal(ns_at(blame, "caused_wait_s"), MS(80));
    assert_string_equal(json_text_at(blame, "callers"), "repack (halo.py:88) < main (app.py:11)");
    assert_string_equal(
        json_text_at(nth_row(&scene.merged, "critical_path.functions", 0), "callers"),
        "smooth (halo.py:41) < main (app.py:12)");
    scene_close(&scene);
}

/* Balancing all of main, or all of the helper, would save 30 ms. */
TEST(a_caller_that_does_more_besides_is_balanced_on_that_path_alone)
{
    struct scene scene =
        TWO_RANKS({IN_SMOOTH, {200, 220}}, {STACK(HELPER, MAIN_TO_HELPER), {100, 20}});
    const json_t *finding = first_finding(&scene);
    assert_contains(json_text_at(finding, "text"), "in main (app.py:13), mostly in helper.");
    assert_fix(&scene, finding, WHATIF_BALANCE, "helper < main (app.py:13)", 20);
    assert_int_equal(saving_ns(&scene, WHATIF_BALANCE, "helper"), MS(30));
    scene_close(&scene);
}

TEST(a_helper_that_is_uneven_for_all_its_callers_is_named_itself)
{
    struct scene scene = TWO_RANKS({IN_SMOOTH, {100, 50}}, {IN_REPACK, {100, 50}});
    const json_t *finding = first_finding(&scene);
    assert_contains(json_text_at(finding, "text"), "in helper (util.py:3). ");
    assert_fix(&scene, finding, WHATIF_BALANCE, "helper", 50);
    scene_close(&scene);
}

/* The helper's totals are even. */
TEST(callers_that_are_late_on_different_ranks_get_a_finding_each)
{
    struct built_run *built = begin(2);
    for (uint32_t rank = 0; rank < 2; rank++) {
        for (uint32_t step = 0; step < 2; step++) {
            int now_ms = 100 * (int)step;
            spend(built, rank, (struct sample){0}, step ? IN_SMOOTH : IN_REPACK, &now_ms,
                  rank == step ? 100 : 30 + 10 * (int)step);
            story_call(built, rank, CALL_BARRIER, PEER_NONE, now_ms, 100 * (int)step + 100);
        }
    }
    struct merged merged = story_end(built);
    assert_contains(json_text_at(nth_row(&merged, "findings", 0), "text"),
                    "it spends 70.0 ms more than the others in repack");
    assert_contains(json_text_at(nth_row(&merged, "findings", 1), "text"),
                    "it spends 60.0 ms more than the others in smooth");
    merged_free(&merged);
}

TEST(time_in_a_library_is_told_by_the_line_that_calls_it)
{
    struct scene scene = TWO_RANKS({STACK(COPY, SMOOTH, MAIN_TO_SMOOTH), {200, 200}},
                                   {STACK(COPY, SOLVE, REPACK, MAIN_TO_REPACK), {100, 20}});
    const json_t *finding = first_finding(&scene);
    assert_contains(json_text_at(finding, "text"),
                    "in repack (halo.py:88), mostly in copy (arrays) through solve.");
    assert_fix(&scene, finding, WHATIF_BALANCE, "repack", 40);
    const json_t *solver = row_named(json_of(&scene.merged), "libraries", "solver");
    assert_int_equal(ns_at(solver, "self_s"), 0);
    assert_int_equal(ns_at(solver, "total_s"), MS(120));
    assert_int_equal(ns_at(row_named(json_of(&scene.merged), "libraries", "arrays"), "self_s"),
                     MS(520));
    assert_int_equal(saving_ns(&scene, WHATIF_SPEEDUP, "solver"), MS(50));
    assert_int_equal(saving_ns(&scene, WHATIF_SPEEDUP, "arrays"), MS(150));
    scene_close(&scene);
}

TEST(the_setting_makes_a_library_the_users)
{
    setenv("MPIPROF_USER_CODE", "solver/", 1);
    struct scene scene = TWO_RANKS({STACK(COPY, SOLVE, REPACK, MAIN_TO_REPACK), {100, 20}});
    assert_contains(json_text_at(first_finding(&scene), "text"),
                    "in solve (api.py:200), mostly in copy (arrays).");
    unsetenv("MPIPROF_USER_CODE");
    scene_close(&scene);
}

TEST(equal_work_that_is_reached_by_other_ways_is_not_blamed)
{
    struct scene scene = TWO_RANKS({IN_SMOOTH, {200, 0}}, {IN_REPACK, {0, 200}},
                                   {STACK(COPY, MAIN_TO_HELPER), {60, 0}});
    assert_contains(json_text_at(first_finding(&scene), "text"),
                    "causes 100% of the waiting: it spends 60.0 ms more than the others in main "
                    "(app.py:13), mostly in copy");
    scene_close(&scene);
}

TEST(blocked_time_is_told_by_its_function_and_file)
{
    struct built_run *built = begin(2);
    put_record(built->ranks, &file_layout, &(struct file_record){1, "state.chk"});
    int now_ms[2] = {0};
    for (uint32_t rank = 0; rank < 2; rank++)
        spend(built, rank, (struct sample){0}, IN_SMOOTH, &now_ms[rank], 50);
    spend(built, 0, (struct sample){.kind = SAMPLE_BLOCKED, ACTION_WRITE, 1},
          STACK(COPY, REPACK, MAIN_TO_REPACK), now_ms, 40);
    for (uint32_t rank = 0; rank < 2; rank++)
        story_call(built, rank, CALL_BARRIER, PEER_NONE, now_ms[rank], 90);
    struct merged merged = story_end(built);
    assert_contains(json_text_at(nth_row(&merged, "findings", 0), "text"),
                    "40.0 ms more than the others in repack (halo.py:88), writing state.chk");
    const json_t *blame = nth_row(&merged, "blame", 0);
    assert_string_equal(json_text_at(blame, "function"), "[off-CPU]");
    assert_int_equal(ns_at(blame, "caused_wait_s"), MS(40));
    assert_contains(json_text_at(blame, "callers"), "repack (halo.py:88)");
    merged_free(&merged);
}

/* Rank 0 writes for 60 ms in the first step, and rank 1 sleeps for 30 ms in the second. */
TEST(two_functions_that_block_get_a_finding_and_a_saving_each)
{
    struct scene scene = {begin(2)};
    for (uint32_t rank = 0; rank < 2; rank++) {
        for (uint32_t step = 0; step < 2; step++) {
            int now_ms = 100 * (int)step;
            struct signature meet = call_of(CALL_BARRIER, PEER_NONE, 0, 0);
            meet.site = code_address_of(MODULE_SCRIPT, step ? MAIN_TO_SMOOTH : MAIN_TO_REPACK);
            spend(scene.built, rank, (struct sample){0}, STACK(MAIN_TO_HELPER), &now_ms,
                  step ? 70 : 40);
            spend(scene.built, rank,
                  (struct sample){.kind = SAMPLE_BLOCKED, step ? ACTION_SLEEP : ACTION_WRITE},
                  step ? STACK(COPY, SMOOTH) : STACK(COPY, REPACK), &now_ms,
                  rank == step ? 100 - now_ms % 100 : 0);
            put_event(main_thread(scene.built, rank), meet, AT(now_ms), AT(100 * step + 100));
        }
    }
    story_finalize(scene.built);
    const json_t *first = first_finding(&scene);
    const json_t *second = nth_row(&scene.merged, "findings", 1);
    assert_contains(json_text_at(first, "text"), "in repack (halo.py:88), writing");
    assert_contains(json_text_at(second, "text"), "in smooth (halo.py:41), sleeping");
    assert_fix(&scene, first, WHATIF_TRIM, "[off-CPU] < repack", 60);
    assert_fix(&scene, second, WHATIF_TRIM, "[off-CPU] < smooth", 30);
    scene_close(&scene);
}

TEST(an_even_run_leads_with_its_hot_spot)
{
    struct scene scene = TWO_RANKS({STACK(COPY, REPACK, MAIN_TO_REPACK), {120, 120}},
                                   {IN_SMOOTH, {70, 70}}, {STACK(MAIN_TO_HELPER), {10, 10}});
    const json_t *finding = first_finding(&scene);
    assert_string_equal(json_text_at(finding, "text"),
                        "60% of the critical path is spent in repack (halo.py:88), mostly in copy "
                        "(arrays). Making it twice as fast would save about 60.0 ms.");
    assert_fix(&scene, finding, WHATIF_SPEEDUP, "repack", 60);
    assert_fix(&scene, nth_row(&scene.merged, "findings", 1), WHATIF_SPEEDUP, "helper", 35);
    assert_contains(json_text_at(nth_row(&scene.merged, "findings", 2), "text"), "healthy");
    scene_close(&scene);
}

TEST(a_library_that_many_functions_share_is_one_hot_spot)
{
    struct scene scene = TWO_RANKS({STACK(COPY, REPACK, MAIN_TO_REPACK), {40, 40}},
                                   {STACK(COPY, SMOOTH, MAIN_TO_SMOOTH), {40, 40}},
                                   {STACK(COPY, MAIN_TO_HELPER), {40, 40}}, {IN_SMOOTH, {80, 80}});
    const json_t *finding = first_finding(&scene);
    assert_contains(json_text_at(finding, "text"), "60% of the critical path is spent in arrays");
    assert_fix(&scene, finding, WHATIF_SPEEDUP, "arrays", 60);
    scene_close(&scene);
}

TEST(a_wait_in_a_library_is_shown_with_the_users_line)
{
    struct built_run *built = begin(2);
    uint64_t stack[12];
    for (size_t i = 0; i < COUNT_OF(stack); i++)
        stack[i] = code_address_of(MODULE_SCRIPT, i < 9     ? COPY
                                                  : i == 9  ? SOLVE
                                                  : i == 10 ? SMOOTH
                                                            : MAIN_TO_SMOOTH);
    spend(built, 0, (struct sample){0}, IN_REPACK, &(int){0}, 50);
    story_call(built, 0, CALL_SEND, 1, 50, 50);
    struct signature receive = call_of(CALL_RECV, 0, 0, 8);
    receive.site = stack[0];
    put_event(main_thread(built, 1), receive, AT(0), AT(50));
    put_event_with(main_thread(built, 1),
                   (struct signature){.kind = EVENT_STACK, .flags = FLAG_PART | FLAG_VALUES},
                   AT(50), AT(50), stack, COUNT_OF(stack));
    struct merged merged = story_end(built);
    assert_contains(json_text_at(nth_row(&merged, "findings", 0), "text"),
                    "The others wait in MPI_Recv of arrays under smooth (halo.py:41).");
    assert_string_equal(json_text_at(nth_row(&merged, "wait_paths", 0), "callers"),
                        "solve < smooth (halo.py:41) < main (app.py:12)");
    assert_int_equal(count_at(nth_row(&merged, "sites", 0), "called_from.line"), 41);
    merged_free(&merged);
}

/* Each stack is new: 250 frames of 40 functions that call each other at random. */
TEST(deep_recursion_leaves_few_contexts_and_loses_no_sample)
{
    enum {
        FUNCTIONS = 40,
        SAMPLES = 50000
    };
    struct rank rank;
    SCOPED(symbols) symbols;
    SCOPED(contexts) kept;
    SCOPED(array) keys = ARRAY_OF(uint64_t);
    struct sampled_contexts sampled;
    rank_init(&rank, 0);
    symbols_init(&symbols);
    contexts_init(&kept);
    for (uint64_t i = 0; i < FUNCTIONS; i++)
        table_put(&rank.scripts,
                  &(struct script_record){code_address_of(MODULE_SCRIPT, i), i + 1, i + 1,
                                          pool_format(&rank.pool, "f%d", (int)i), "/a/app.py"});
    sampled_contexts_open(&sampled, &rank, &symbols, &kept);
    for (uint64_t i = 0, seed = 1; i < SAMPLES; i++) {
        struct sample sample = {.cpu_ns = MS(1), .depth = i % 100 ? 12 : 250};
        for (size_t frame = 0; frame < sample.depth; frame++)
            sample.frames[frame] = code_address_of(MODULE_SCRIPT, random_below(&seed, FUNCTIONS));
        array_push(&keys, &(uint64_t){sampled_contexts_see(&sampled, &sample)});
    }
    ARRAY_EACH (const uint64_t, key, &keys)
        assert_non_null(sampled_contexts_keep(&sampled, *key));
    uint64_t samples = 0;
    TABLE_EACH (const struct context, context, &kept.all)
        samples += context->samples;
    assert_int_equal(samples, SAMPLES);
    assert_in_range(kept.all.entries.count, FUNCTIONS, FUNCTIONS + 2 * 512);
    assert_in_range(sampled.seen.all.entries.count, FUNCTIONS, SAMPLES * 3 / 4);
    sampled_contexts_close(&sampled);
    rank_free(&rank);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(of_two_callers_of_a_helper_only_the_uneven_one_is_named),
        cmocka_unit_test(a_caller_that_does_more_besides_is_balanced_on_that_path_alone),
        cmocka_unit_test(a_helper_that_is_uneven_for_all_its_callers_is_named_itself),
        cmocka_unit_test(callers_that_are_late_on_different_ranks_get_a_finding_each),
        cmocka_unit_test(time_in_a_library_is_told_by_the_line_that_calls_it),
        cmocka_unit_test(the_setting_makes_a_library_the_users),
        cmocka_unit_test(equal_work_that_is_reached_by_other_ways_is_not_blamed),
        cmocka_unit_test(blocked_time_is_told_by_its_function_and_file),
        cmocka_unit_test(two_functions_that_block_get_a_finding_and_a_saving_each),
        cmocka_unit_test(an_even_run_leads_with_its_hot_spot),
        cmocka_unit_test(a_library_that_many_functions_share_is_one_hot_spot),
        cmocka_unit_test(a_wait_in_a_library_is_shown_with_the_users_line),
        cmocka_unit_test(deep_recursion_leaves_few_contexts_and_loses_no_sample),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
