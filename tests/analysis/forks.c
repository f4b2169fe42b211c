/* The stacks of OpenMP's workers, continued into those that forked. Times are in milliseconds. */

#include "query/replay/whatif.h"
#include "query/scenes.h"
#include "support/story.h"
#include "support/team_story.h"
#include "trace/module_identity.h"

enum module {
    APP = 2,
    SOLVER,
    GOMP,
    LIBC
};

static const struct module_record modules[] = {
    [APP] = {APP, "/a/heat", "", "", ""},
    [SOLVER] = {SOLVER, "/usr/lib/libsolver.so.1", "", "", ""},
    [GOMP] = {GOMP, "/usr/lib/libgomp.so.1", "", "", ""},
    [LIBC] = {LIBC, "/usr/lib/libc.so.6", "", "", ""},
};

enum place {
    MAIN_TO_LEFT = 1,
    MAIN_TO_RIGHT,
    LEFT,
    RIGHT,
    SWEEP_ALONE,
    SWEEP_FORK,
    SWEEP_LOOP,
    TASK,
    INNER_FORK,
    INNER_LOOP,
    OTHER_FORK,
    SOLVE_FORK,
    SOLVE_LOOP,
    SOLVE_BARRIER,
    PARALLEL,
    POOL,
    WTIME,
    INTERNAL,
    CLOCK,
    START_THREAD,
    PLACES
};

static const struct {
    enum module module;
    const char *function, *callee;
} places[] = {
    [MAIN_TO_LEFT] = {APP, "main"},
    [MAIN_TO_RIGHT] = {APP, "main"},
    [LEFT] = {APP, "left"},
    [RIGHT] = {APP, "right"},
    [SWEEP_ALONE] = {APP, "sweep"},
    [SWEEP_FORK] = {APP, "sweep", "GOMP_parallel"},
    [SWEEP_LOOP] = {APP, "sweep"},
    [TASK] = {APP, "spawn"},
    [INNER_FORK] = {APP, "inner", "GOMP_parallel"},
    [INNER_LOOP] = {APP, "inner"},
    [OTHER_FORK] = {APP, "other", "GOMP_parallel"},
    [SOLVE_FORK] = {SOLVER, "solve", "GOMP_parallel"},
    [SOLVE_LOOP] = {SOLVER, "libsolver.so.1+0x700"},
    [SOLVE_BARRIER] = {SOLVER, "libsolver.so.1+0x800"},
    [PARALLEL] = {GOMP, "GOMP_parallel"},
    [POOL] = {GOMP, "libgomp.so.1+0x100"},
    [WTIME] = {GOMP, "omp_get_wtime"},
    [INTERNAL] = {GOMP, "libgomp.so.1+0x200"},
    [CLOCK] = {LIBC, "clock_gettime"},
    [START_THREAD] = {LIBC, "start_thread"},
};

#define STACK(...) ((const enum place[]){__VA_ARGS__, 0})
#define FROM_LEFT PARALLEL, SWEEP_FORK, LEFT, MAIN_TO_LEFT
#define FROM_RIGHT PARALLEL, SWEEP_FORK, RIGHT, MAIN_TO_RIGHT
#define FROM_POOL POOL, START_THREAD

static uint64_t address_of(enum place place)
{
    return code_address_of(places[place].module, place);
}

struct play {
    struct scene scene;
    struct built_team team;
    bool adds_samples; /* As profile mode does. */
};

/* The names are stored as an earlier merge would have left them. */
static struct play begin(uint32_t threads)
{
    struct built_run *built = story_begin(1);
    SCOPED(symbols) symbols;
    symbols_init(&symbols);
    for (enum module module = APP; module <= LIBC; module++)
        put_record(built->ranks, &module_layout, &modules[module]);
    for (enum place place = 1; place < PLACES; place++)
        table_put(&symbols.known, &(struct symbol){module_key(&modules[places[place].module]),
                                                   place, .function = places[place].function,
                                                   .callee = places[place].callee});
    assert_int_equal(symbols_save(&symbols, &built->run, &(struct error){0}), 0);
    return (struct play){{built}, team_begin(built->ranks, threads)};
}

static void work(struct play *play, uint32_t thread, const enum place *stack, int from_ms,
                 int to_ms)
{
    struct built_rank *rank = play->team.rank;
    struct sample sample = {thread, .cpu_ns = MS(to_ms - from_ms)};
    for (; *stack; stack++)
        sample.frames[sample.depth++] = address_of(*stack);
    if (play->adds_samples)
        put_sample(rank, &sample);
    else
        put_samples(rank, sample, AT(from_ms), MS(to_ms - from_ms));
    rank->latest_ticks = MAX(rank->latest_ticks, AT(to_ms));
}

/* Each of two threads works with its stack until it arrives. */
static void loop(struct play *play, enum place site, int from_ms, const enum place *first,
                 int first_ms, const enum place *second, int second_ms)
{
    team_fork(&play->team, address_of(site), AT(from_ms));
    if (first)
        work(play, 0, first, from_ms, first_ms);
    work(play, 1, second, from_ms, second_ms);
    team_barrier(&play->team, CALL_OMP_JOIN, address_of(site),
                 (uint64_t[]){AT(first_ms), AT(second_ms)});
}

static const struct merged *finish(struct play *play)
{
    team_end(&play->team);
    story_finalize(play->scene.built);
    scene_open(&play->scene);
    return &play->scene.merged;
}

#define assert_total_ms(merged, name, ms)                                                          \
    assert_int_equal(ns_of(merged, "functions", "name", name, "total_s"), MS(ms))
#define assert_self_ms(merged, name, ms)                                                           \
    assert_int_equal(ns_of(merged, "functions", "name", name, "self_s"), MS(ms))

static int64_t saving_ms(struct scene *scene, const char *name)
{
    struct whatif_answer answer;
    whatif_predict(&scene->trace, scene->merged.summary,
                   &(struct whatif_question){WHATIF_SPEEDUP, name, 2}, &answer);
    assert_string_equal(scene->error.text, "");
    return (answer.trial.times.measured_ns - answer.trial.times.predicted_ns + NS_PER_MS / 2) /
           NS_PER_MS;
}

/* Only the second call of the loop is uneven, and a third follows it at once. */
static void two_callers(struct play *play)
{
    const enum place *worker = STACK(SWEEP_LOOP, FROM_POOL);
    loop(play, SWEEP_FORK, 0, STACK(SWEEP_LOOP, FROM_LEFT), 100, worker, 100);
    loop(play, SWEEP_FORK, 100, STACK(SWEEP_LOOP, FROM_RIGHT), 150, worker, 400);
    loop(play, SWEEP_FORK, 400, STACK(SWEEP_LOOP, FROM_LEFT), 600, worker, 600);
}

TEST(a_worker_goes_on_into_the_caller_of_that_time)
{
    struct play play = begin(2);
    two_callers(&play);
    const struct merged *merged = finish(&play);
    assert_total_ms(merged, "main", 950);
    assert_total_ms(merged, "left", 2 * 300);
    assert_total_ms(merged, "right", 50 + 300);
    assert_self_ms(merged, "sweep", 950);
    assert_total_ms(merged, "start_thread", 0);
    assert_total_ms(merged, "[OpenMP runtime]", 0);
    const json_t *blamed = json_array_get(json_at(json_of(merged), "blame"), 0);
    assert_string_equal(json_text_at(blamed, "function"), "sweep");
    char *callers = json_dumps(json_at(blamed, "callers"), JSON_ENCODE_ANY);
    assert_non_null(strstr(callers, "right"));
    free(callers);
    assert_int_equal(saving_ms(&play.scene, "right"), 150);
    assert_int_equal(saving_ms(&play.scene, "left"), 150);
    assert_int_equal(saving_ms(&play.scene, "main"), 300);
    scene_close(&play.scene);
}

TEST(samples_without_times_are_shared_in_proportion)
{
    struct play play = begin(2);
    play.adds_samples = true;
    two_callers(&play);
    const struct merged *merged = finish(&play);
    assert_total_ms(merged, "main", 950);
    assert_in_range(ns_of(merged, "functions", "name", "right", "total_s"), MS(950) / 7 - 3,
                    MS(950) / 7 + 3);
    scene_close(&play.scene);
}

TEST(a_region_whose_first_thread_was_never_seen_goes_on_into_its_site)
{
    struct play play = begin(2);
    work(&play, 0, STACK(SWEEP_ALONE, LEFT, MAIN_TO_LEFT), 0, 10);
    loop(&play, SWEEP_FORK, 10, NULL, 10, STACK(TASK, FROM_POOL), 110);
    loop(&play, OTHER_FORK, 110, NULL, 110, STACK(INNER_LOOP, FROM_POOL), 140);
    const struct merged *merged = finish(&play);
    assert_self_ms(merged, "spawn", 100);
    assert_total_ms(merged, "sweep", 110);
    assert_total_ms(merged, "main", 110);
    assert_total_ms(merged, "other", 30);
    assert_total_ms(merged, "start_thread", 0);
    scene_close(&play.scene);
}

TEST(a_task_goes_on_into_the_region_that_runs_it)
{
    struct play play = begin(2);
    loop(&play, SWEEP_FORK, 0, STACK(SWEEP_LOOP, FROM_LEFT), 100,
         STACK(TASK, INTERNAL, SWEEP_LOOP, FROM_POOL), 100);
    loop(&play, SWEEP_FORK, 100, STACK(TASK, INTERNAL, FROM_RIGHT), 130,
         STACK(TASK, INTERNAL, FROM_POOL), 150);
    const struct merged *merged = finish(&play);
    assert_self_ms(merged, "spawn", 180);
    assert_total_ms(merged, "left", 200);
    assert_total_ms(merged, "right", 80);
    scene_close(&play.scene);
}

/* Thread 1 forks a team with thread 2. */
TEST(a_nested_team_goes_on_through_the_worker_that_forked_it)
{
    struct play play = begin(3);
    struct built_team *team = &play.team;
    const uint64_t inner = address_of(INNER_FORK);
    team->size = 2;
    team_fork(team, address_of(SWEEP_FORK), AT(0));
    work(&play, 0, STACK(SWEEP_LOOP, FROM_LEFT), 0, 100);
    const uint64_t fork = team_call(
        team, 1, (struct built_sync){CALL_OMP_FORK, inner, AT(0), AT(0), .flags = FLAG_IN_TEAM});
    team_call(team, 2,
              (struct built_sync){CALL_OMP_IDLE, inner, AT(0), AT(0), AT(0), fork, FLAG_IN_TEAM});
    work(&play, 1, STACK(INNER_LOOP, PARALLEL, INNER_FORK, SWEEP_LOOP, FROM_POOL), 0, 100);
    work(&play, 2, STACK(INNER_LOOP, FROM_POOL), 0, 100);
    team_call(team, 2, (struct built_sync){CALL_OMP_JOIN, inner, AT(100), AT(100)});
    team_call(team, 1,
              (struct built_sync){CALL_OMP_JOIN, inner, AT(100), AT(100), .flags = FLAG_IN_TEAM});
    team_barrier(team, CALL_OMP_JOIN, address_of(SWEEP_FORK), (uint64_t[]){AT(100), AT(100)});
    team->size = 3;
    const struct merged *merged = finish(&play);
    assert_self_ms(merged, "inner", 200);
    assert_total_ms(merged, "left", 300);
    scene_close(&play.scene);
}

TEST(unnamed_code_and_its_constructs_belong_to_the_exported_function_that_forks)
{
    struct play play = begin(2);
    team_fork(&play.team, address_of(SOLVE_FORK), AT(0));
    work(&play, 0, STACK(SOLVE_LOOP, PARALLEL, SOLVE_FORK, MAIN_TO_LEFT), 0, 100);
    work(&play, 1, STACK(SOLVE_LOOP, FROM_POOL), 0, 300);
    team_barrier(&play.team, CALL_OMP_BARRIER, address_of(SOLVE_BARRIER),
                 (uint64_t[]){AT(100), AT(300)});
    team_barrier(&play.team, CALL_OMP_JOIN, address_of(SOLVE_FORK), (uint64_t[]){AT(300), AT(300)});
    const struct merged *merged = finish(&play);
    assert_self_ms(merged, "solve", 400);
    assert_int_equal(ns_of(merged, "constructs", "function", "solve", "wait_s"), MS(200));
    const json_t *finding = json_array_get(json_at(json_of(merged), "findings"), 0);
    assert_string_equal(json_text_at(finding, "kind"), "uneven_loop");
    assert_null(strstr(json_text_at(finding, "text"), "+0x"));
    scene_close(&play.scene);
}

TEST(asking_the_runtime_is_work_unless_the_runtime_asks)
{
    struct play play = begin(2);
    team_fork(&play.team, address_of(SWEEP_FORK), AT(0));
    work(&play, 0, STACK(WTIME, SWEEP_LOOP, FROM_LEFT), 0, 40);
    work(&play, 0, STACK(CLOCK, INTERNAL, WTIME, SWEEP_LOOP, FROM_LEFT), 40, 100);
    work(&play, 1, STACK(INTERNAL, WTIME, SWEEP_LOOP, FROM_POOL), 0, 70);
    work(&play, 1, STACK(INTERNAL, SWEEP_LOOP, FROM_POOL), 70, 90);
    work(&play, 1, STACK(WTIME, INTERNAL, SWEEP_LOOP, FROM_POOL), 90, 100);
    team_barrier(&play.team, CALL_OMP_JOIN, address_of(SWEEP_FORK), (uint64_t[]){AT(100), AT(100)});
    const struct merged *merged = finish(&play);
    assert_self_ms(merged, "omp_get_wtime", 40 + 70);
    assert_total_ms(merged, "omp_get_wtime", 100 + 70);
    assert_self_ms(merged, "[OpenMP runtime]", 30);
    assert_float_equal(json_number_at(json_of(merged), "efficiency.parallel"), 170.0 / 200, 1e-6);
    scene_close(&play.scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_worker_goes_on_into_the_caller_of_that_time),
        cmocka_unit_test(samples_without_times_are_shared_in_proportion),
        cmocka_unit_test(a_region_whose_first_thread_was_never_seen_goes_on_into_its_site),
        cmocka_unit_test(a_task_goes_on_into_the_region_that_runs_it),
        cmocka_unit_test(a_nested_team_goes_on_through_the_worker_that_forked_it),
        cmocka_unit_test(
            unnamed_code_and_its_constructs_belong_to_the_exported_function_that_forks),
        cmocka_unit_test(asking_the_runtime_is_work_unless_the_runtime_asks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
