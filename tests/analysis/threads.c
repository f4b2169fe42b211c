/* Waits among threads, on runs whose figures are worked by hand. Times are in milliseconds. */

#include "query/replay/whatif.h"
#include "query/scenes.h"
#include "support/story.h"
#include "support/team_story.h"

#define LOOP 0x500
#define assert_share(summary, path, share)                                                         \
    assert_float_equal(json_number_at(summary, path), share, 1e-6)

static void work(struct built_run *built, uint32_t rank, uint32_t thread, uint64_t offset,
                 int from_ms, int to_ms)
{
    put_samples(&built->ranks[rank],
                (struct sample){thread, .depth = 1, .frames = {code_address_of(1, offset)}},
                AT(from_ms), MS(to_ms - from_ms));
    built->ranks[rank].latest_ticks = MAX(built->ranks[rank].latest_ticks, AT(to_ms));
}

/* A region of two threads, in which each works in one function until it arrives. */
static void loop(struct built_run *built, struct built_team *team, uint64_t offset, int from_ms,
                 int first_ms, int second_ms)
{
    const uint32_t rank = (uint32_t)(team->rank - built->ranks);
    team_fork(team, LOOP, AT(from_ms));
    work(built, rank, 0, offset, from_ms, first_ms);
    work(built, rank, 1, offset, from_ms, second_ms);
    team_barrier(team, CALL_OMP_JOIN, LOOP, (uint64_t[]){AT(first_ms), AT(second_ms)});
}

static int64_t predicted_ms(struct scene *scene, enum whatif_change change, const char *name,
                            double factor)
{
    struct whatif_answer answer;
    whatif_predict(&scene->trace, scene->merged.summary,
                   &(struct whatif_question){change, name, factor}, &answer);
    assert_string_equal(scene->error.text, "");
    return (answer.trial.times.predicted_ns + NS_PER_MS / 2) / NS_PER_MS;
}

static const json_t *first_of(const struct merged *merged, const char *list)
{
    return json_array_get(json_at(json_of(merged), list), 0);
}

/* 100 of serial code, and then a loop of which one thread has 100 and the other 300. */
static struct built_run *serial_then_uneven(void)
{
    struct built_run *built = story_begin(1);
    struct built_team team = team_begin(built->ranks, 2);
    story_call(built, 0, CALL_BARRIER, PEER_NONE, 0, 0);
    work(built, 0, 0, 0xa, 0, 100);
    story_mark(main_thread(built, 0), EVENT_BEGIN, "solve", 0, 100, 100);
    loop(built, &team, 0xb, 100, 200, 400);
    story_mark(main_thread(built, 0), EVENT_END, "solve", 0, 400, 400);
    team_end(&team);
    return built;
}

TEST(threads_wait_at_barriers_and_for_serial_code)
{
    struct merged merged = story_end(serial_then_uneven());
    const json_t *summary = json_of(&merged);
    assert_int_equal(ns_of(&merged, "waits", "kind", "thread_idle", "time_s"), MS(100));
    assert_int_equal(ns_of(&merged, "waits", "kind", "thread_barrier", "time_s"), MS(200));
    assert_int_equal(ns_of(&merged, "blame", "function", "app+0xa", "caused_wait_s"), MS(100));
    assert_int_equal(ns_of(&merged, "blame", "function", "app+0xb", "caused_wait_s"), MS(200));
    assert_int_equal(ns_of(&merged, "critical_path.functions", "name", "app+0xb", "time_s"),
                     MS(300));
    assert_int_equal(ns_of(&merged, "critical_path.functions", "name", "app+0xb", "imbalance_s"),
                     MS(100));
    assert_int_equal(ns_of(&merged, "critical_path.regions", "name", "solve", "time_s"), MS(300));
    assert_int_equal(ns_of(&merged, "functions", "name", "app+0xb", "self_s"), MS(400));
    assert_int_equal(ns_of(&merged, "functions", "name", "[off-CPU]", "self_s"), 0);
    assert_int_equal(ns_of(&merged, "constructs", "construct", "omp parallel", "wait_s"), MS(200));
    assert_share(summary, "efficiency.mpi", 1);
    assert_share(summary, "efficiency.parallel", 500.0 / 800);
    assert_share(summary, "efficiency.thread_serial", 500.0 / 600);
    assert_share(summary, "efficiency.thread_balance", 600.0 / 800);
    assert_share(summary, "efficiency.thread_synchronisation", 1);
    assert_share(first_of(&merged, "efficiency.regions"), "parallel", 400.0 / 600);
    merged_free(&merged);
}

TEST(replays_change_the_work_of_every_thread)
{
    struct scene scene = {serial_then_uneven()};
    story_finalize(scene.built);
    scene_open(&scene);
    assert_int_equal(predicted_ms(&scene, WHATIF_SPEEDUP, "app+0xb", 2), 100 + 150);
    assert_int_equal(predicted_ms(&scene, WHATIF_SPEEDUP, "app+0xa", 4), 25 + 300);
    assert_int_equal(predicted_ms(&scene, WHATIF_SPEEDUP, "solve", 3), 100 + 100);
    assert_int_equal(predicted_ms(&scene, WHATIF_BALANCE, "app+0xb", 0), 100 + 200);
    assert_int_equal(predicted_ms(&scene, WHATIF_BALANCE, "solve", 0), 100 + 200);
    assert_int_equal(predicted_ms(&scene, WHATIF_BALANCE, "app+0xa", 0), 400);
    assert_int_equal(predicted_ms(&scene, WHATIF_PARALLELISE, "app+0xa", 0), 50 + 300);
    assert_int_equal(predicted_ms(&scene, WHATIF_PARALLELISE, "app+0xb", 0), 400);
    /* The last quarter of a load that rises evenly is 7/16 of it. */
    assert_int_equal(predicted_ms(&scene, WHATIF_THREADS, NULL, 4), 100 + 175);
    assert_int_equal(predicted_ms(&scene, WHATIF_THREADS, NULL, 2), 400);
    assert_int_equal(predicted_ms(&scene, WHATIF_THREADS, NULL, 1), 100 + 400);
    scene_close(&scene);
}

TEST(a_faster_thread_then_waits_for_the_other)
{
    struct scene scene = {story_begin(1)};
    struct built_team team = team_begin(scene.built->ranks, 2);
    team_fork(&team, LOOP, AT(0));
    work(scene.built, 0, 0, 0xa, 0, 300);
    work(scene.built, 0, 1, 0xb, 0, 200);
    team_barrier(&team, CALL_OMP_JOIN, LOOP, (uint64_t[]){AT(300), AT(200)});
    team_end(&team);
    story_finalize(scene.built);
    scene_open(&scene);
    assert_int_equal(predicted_ms(&scene, WHATIF_SPEEDUP, "app+0xa", 10), 200);
    assert_int_equal(predicted_ms(&scene, WHATIF_SPEEDUP, "app+0xb", 0.5), 400);
    assert_int_equal(predicted_ms(&scene, WHATIF_BALANCE, "app+0xa", 0), 200 + 150);
    const struct finding_fix fix = scene.merged.summary->findings.rows->fix;
    assert_int_equal(predicted_ms(&scene, WHATIF_BALANCE, fix.name, 0), 250);
    assert_int_equal(predicted_ms(&scene, WHATIF_SPEEDUP, fix.name, 2), 150);
    scene_close(&scene);
}

/* A loop in which one thread works for 300, and the other for `work_ms` and then does not run for
 * `stolen_ms`. The hypervisor has taken as much from the rank's cores. */
static struct built_run *stopped_in_loop(int work_ms, int stolen_ms, bool is_asleep)
{
    struct built_run *built = story_begin(1);
    struct built_team team = team_begin(built->ranks, 2);
    team_fork(&team, LOOP, AT(0));
    work(built, 0, 0, 0xa, 0, 300);
    work(built, 0, 1, 0xa, 0, work_ms);
    team_barrier(&team, CALL_OMP_JOIN, LOOP, (uint64_t[]){AT(300), AT(work_ms + stolen_ms)});
    put_record(built->ranks, &stolen_layout,
               &(struct stolen_record){MS(stolen_ms), MS(300 + work_ms)});
    if (is_asleep)
        put_sample(
            built->ranks,
            &(struct sample){1, AT(work_ms + stolen_ms / 2), {MS(stolen_ms)}, SAMPLE_BLOCKED});
    team_end(&team);
    return built;
}

TEST(stolen_time_goes_to_the_thread_that_lost_it)
{
    for (int asleep = 0; asleep < 2; asleep++) {
        struct merged merged = story_end(stopped_in_loop(300, 100, asleep));
        const int64_t stolen_ns = ns_of(&merged, "ranks", "", NULL, "stolen_s");
        assert_in_range(stolen_ns, MS(asleep ? 0 : 99), MS(asleep ? 51 : 100));
        merged_free(&merged);
    }
}

TEST(threads_that_wait_for_a_stopped_one_are_not_too_many)
{
    struct merged merged = story_end(stopped_in_loop(360, 80, false));
    assert_in_range(ns_of(&merged, "findings", "kind", "machine", "saving_s"), MS(79), MS(80));
    assert_in_range(ns_of(&merged, "findings", "kind", "uneven_loop", "saving_s"), MS(29), MS(30));
    assert_int_equal(ns_of(&merged, "findings", "kind", "idle_threads", "saving_s"), 0);
    merged_free(&merged);
}

TEST(a_rank_is_late_because_of_one_thread)
{
    struct built_run *built = story_begin(4);
    for (uint32_t rank = 0; rank < 4; rank++) {
        struct built_team team = team_begin(&built->ranks[rank], 2);
        loop(built, &team, 0xb, 0, 100, rank == 3 ? 400 : 100);
        story_call(built, rank, CALL_ALLREDUCE, PEER_NONE, rank == 3 ? 400 : 100, 400);
        team_end(&team);
    }
    struct merged merged = story_end(built);
    const json_t *finding = first_of(&merged, "findings");
    assert_int_equal(ns_of(&merged, "blame", "function", "app+0xb", "caused_wait_s"), MS(7 * 300));
    assert_int_equal(ns_of(&merged, "blame", "function", "app+0xb", "among_threads_s"), MS(300));
    assert_string_equal(json_text_at(finding, "kind"), "uneven_loop");
    assert_string_equal(json_text_at(finding, "name"), "app+0xb");
    assert_non_null(
        strstr(json_text_at(finding, "text"), "Thread 1 of rank 3 causes 100% of the waiting"));
    assert_int_equal(json_array_size(json_at(json_of(&merged), "findings")), 1);
    merged_free(&merged);
}

/* Rank 0 starts two threads, which work or sleep for so long, and joins them. Rank 1 waits for it.
 */
static struct built_run *joined_threads(int first_ms, int second_ms, bool they_work)
{
    struct built_run *built = story_begin(2);
    struct built_team team = team_begin(built->ranks, 1);
    const int ends_ms[] = {0, 10 + first_ms, 10 + second_ms};
    uint64_t ends[3];
    work(built, 0, 0, 0xa, 0, 10);
    for (uint32_t thread = 1; thread < 3; thread++) {
        const uint64_t create =
            team_call(&team, 0, (struct built_sync){CALL_THREAD_CREATE, 1, AT(10), AT(10)});
        put_sample(built->ranks, &(struct sample){thread, AT(10), .kind = SAMPLE_START});
        team_call(&team, thread,
                  (struct built_sync){CALL_THREAD_START, 1, AT(10), AT(10), AT(10), create});
        work(built, 0, thread, 0xb, 10, they_work ? ends_ms[thread] : 10);
        ends[thread] = team_call(
            &team, thread,
            (struct built_sync){CALL_THREAD_END, 1, AT(ends_ms[thread]), AT(ends_ms[thread])});
        put_sample(built->ranks,
                   &(struct sample){thread, AT(ends_ms[thread]), .kind = SAMPLE_STOP});
    }
    int now_ms = 10;
    for (uint32_t thread = 1; thread < 3; thread++) {
        const int from_ms = now_ms;
        now_ms = MAX(now_ms, ends_ms[thread]);
        team_call(&team, 0,
                  (struct built_sync){CALL_THREAD_JOIN, 2, AT(from_ms), AT(now_ms),
                                      AT(ends_ms[thread]), ends[thread]});
    }
    story_call(built, 0, CALL_BARRIER, PEER_NONE, now_ms, now_ms);
    work(built, 1, 0, 0xa, 0, 10);
    story_call(built, 1, CALL_BARRIER, PEER_NONE, 10, now_ms);
    team_end(&team);
    return built;
}

/* As a garbage collector's does on a bound rank: it runs for 60 of 1,000, and queues as long. */
TEST(a_helper_that_does_little_but_queues_is_no_busy_thread)
{
    struct built_run *built = story_begin(1);
    put_sample(built->ranks, &(struct sample){1, AT(0), .kind = SAMPLE_START});
    work(built, 0, 1, 0xb, 0, 60);
    work(built, 0, 0, 0xa, 60, 1000);
    put_sample(built->ranks, &(struct sample){1, AT(1000), .kind = SAMPLE_STOP});
    for (uint64_t thread = 0; thread < 2; thread++)
        put_record(built->ranks, &queueing_layout, &(struct queueing_record){thread, MS(60)});
    story_call(built, 0, CALL_BARRIER, PEER_NONE, 1000, 1000);
    SCOPED(merged) merged = story_end(built);
    assert_int_equal(count_at(first_of(&merged, "ranks"), "busy_threads"), 1);
    assert_share(json_of(&merged), "efficiency.threads", 1);
}

TEST(a_thread_that_joins_another_is_late_because_of_its_work)
{
    struct merged merged = story_end(joined_threads(300, 100, true));
    assert_int_equal(ns_of(&merged, "waits", NULL, NULL, "time_s"), MS(300));
    assert_int_equal(ns_of(&merged, "blame", "function", "app+0xb", "caused_wait_s"), MS(300));
    assert_string_equal(json_text_at(first_of(&merged, "blame"), "waiting_in.call"), "MPI_Barrier");
    assert_int_equal(ns_of(&merged, "critical_path.functions", "name", "app+0xa", "time_s"),
                     MS(10));
    assert_int_equal(ns_of(&merged, "critical_path.functions", "name", "app+0xb", "time_s"),
                     MS(300));
    assert_int_equal(ns_of(&merged, "functions", "name", "[off-CPU]", "self_s"), 0);
    assert_int_equal(count_at(first_of(&merged, "ranks"), "busy_threads"), 2);
    assert_true(json_number_at(json_of(&merged), "efficiency.thread_balance") < 0.9);
    assert_string_equal(json_text_at(first_of(&merged, "findings"), "name"), "app+0xb");
    merged_free(&merged);
}

TEST(replays_follow_plain_threads)
{
    struct scene scene = {joined_threads(300, 100, true)};
    story_finalize(scene.built);
    scene_open(&scene);
    assert_int_equal(predicted_ms(&scene, WHATIF_SPEEDUP, "app+0xb", 2), 10 + 150);
    assert_int_equal(predicted_ms(&scene, WHATIF_SPEEDUP, "app+0xa", 5), 2 + 300);
    assert_int_equal(predicted_ms(&scene, WHATIF_BALANCE, "app+0xb", 0), 10 + 100);
    scene_close(&scene);
}

TEST(a_replay_cuts_the_sleep_of_a_thread_that_is_waited_for)
{
    struct scene scene = {joined_threads(300, 100, false)};
    story_finalize(scene.built);
    scene_open(&scene);
    assert_int_equal(predicted_ms(&scene, WHATIF_TRIM, "[off-CPU]", 0), 10);
    scene_close(&scene);
}

TEST(work_during_a_call_of_mpi_is_not_lost)
{
    struct built_run *built = story_begin(1);
    struct built_team team = team_begin(built->ranks, 2);
    team_fork(&team, LOOP, AT(0));
    work(built, 0, 0, 0xa, 0, 100);
    story_call(built, 0, CALL_ALLREDUCE, PEER_NONE, 100, 200);
    work(built, 0, 1, 0xa, 0, 200);
    team_barrier(&team, CALL_OMP_JOIN, LOOP, (uint64_t[]){AT(200), AT(200)});
    team_end(&team);
    struct merged merged = story_end(built);
    assert_share(json_of(&merged), "efficiency.parallel", 0.75);
    assert_share(json_of(&merged), "efficiency.threads", 1);
    merged_free(&merged);
}

TEST(a_worker_does_not_wait_in_a_pause)
{
    struct built_run *built = story_begin(1);
    struct built_team team = team_begin(built->ranks, 2);
    work(built, 0, 0, 0xa, 0, 50);
    story_pause(built, 0, 50, 950);
    work(built, 0, 0, 0xa, 950, 1000);
    loop(built, &team, 0xb, 1000, 1100, 1100);
    team_end(&team);
    struct merged merged = story_end(built);
    assert_int_equal(ns_of(&merged, "waits", NULL, NULL, "time_s"), MS(100));
    assert_int_equal(ns_of(&merged, "blame", "function", "app+0xa", "caused_wait_s"), MS(100));
    assert_share(json_of(&merged), "efficiency.parallel", 0.75);
    merged_free(&merged);
}

/* 100,000 regions, in each of which a thread works for 1 us and the runtime takes 3. */
TEST(tiny_regions_are_known_from_their_totals)
{
    struct built_run *built = story_begin(1);
    struct built_team team = team_begin(built->ranks, 2);
    for (uint32_t thread = 0; thread < 2; thread++) {
        const uint16_t call = thread ? CALL_OMP_IDLE : CALL_OMP_FORK;
        put_event_with(&built->ranks->threads[thread],
                       (struct signature){LOOP, .call = call, EVENT_SYNC_FOLD,
                                          PARADIGM_OPENMP << PARADIGM_SHIFT},
                       AT(0), AT(400), (uint64_t[]){200000, MS(300), MS(100)}, SYNC_FOLD_VALUES);
        table_put(&team.totals, &(struct sync_total){thread, call, LOOP, 100000, MS(100)});
        table_put(&team.totals,
                  &(struct sync_total){thread, CALL_OMP_JOIN, LOOP, 100000, MS(200), 0, MS(100)});
        team.free_ticks[thread] = AT(400);
        for (int ms = 0; ms < 400; ms += 4)
            work(built, 0, thread, 0xa, ms, ms + 1);
    }
    team_end(&team);
    struct merged merged = story_end(built);
    const json_t *finding = first_of(&merged, "findings");
    assert_share(json_of(&merged), "efficiency.thread_synchronisation", 0.25);
    assert_int_equal(count_at(first_of(&merged, "constructs"), "count"), 100000);
    assert_int_equal(ns_of(&merged, "critical_path.functions", "name", "app+0xa", "time_s"),
                     MS(100));
    assert_string_equal(json_text_at(finding, "kind"), "tiny_regions");
    assert_int_equal(ns_at(finding, "saving_s"), MS(300));
    merged_free(&merged);
}

/* 100,000 times, 3 us of serial code and then a region of 1 us that costs nothing. */
TEST(short_idling_is_put_down_to_serial_code)
{
    struct built_run *built = story_begin(1);
    struct built_team team = team_begin(built->ranks, 2);
    for (uint32_t thread = 0; thread < 2; thread++) {
        const uint16_t call = thread ? CALL_OMP_IDLE : CALL_OMP_FORK;
        const uint64_t idle_ticks = thread ? MS(300) : 0;
        put_event_with(&built->ranks->threads[thread],
                       (struct signature){LOOP, .call = call, EVENT_SYNC_FOLD,
                                          PARADIGM_OPENMP << PARADIGM_SHIFT},
                       AT(0), AT(400), (uint64_t[]){200000, idle_ticks, MS(100)}, SYNC_FOLD_VALUES);
        table_put(&team.totals, &(struct sync_total){thread, call, LOOP, 100000, idle_ticks, 0,
                                                     MS(300) - idle_ticks});
        table_put(&team.totals,
                  &(struct sync_total){thread, CALL_OMP_JOIN, LOOP, 100000, 0, 0, MS(100)});
        team.free_ticks[thread] = AT(400);
        for (int ms = 0; ms < 400; ms += 4)
            work(built, 0, thread, 0xa, ms + (thread ? 3 : 0), ms + 4);
    }
    team_end(&team);
    struct merged merged = story_end(built);
    assert_share(json_of(&merged), "efficiency.thread_serial", 0.625);
    assert_share(json_of(&merged), "efficiency.thread_synchronisation", 1);
    merged_free(&merged);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_wait_at_barriers_and_for_serial_code),
        cmocka_unit_test(replays_change_the_work_of_every_thread),
        cmocka_unit_test(a_faster_thread_then_waits_for_the_other),
        cmocka_unit_test(stolen_time_goes_to_the_thread_that_lost_it),
        cmocka_unit_test(threads_that_wait_for_a_stopped_one_are_not_too_many),
        cmocka_unit_test(a_rank_is_late_because_of_one_thread),
        cmocka_unit_test(a_helper_that_does_little_but_queues_is_no_busy_thread),
        cmocka_unit_test(a_thread_that_joins_another_is_late_because_of_its_work),
        cmocka_unit_test(replays_follow_plain_threads),
        cmocka_unit_test(a_replay_cuts_the_sleep_of_a_thread_that_is_waited_for),
        cmocka_unit_test(work_during_a_call_of_mpi_is_not_lost),
        cmocka_unit_test(a_worker_does_not_wait_in_a_pause),
        cmocka_unit_test(tiny_regions_are_known_from_their_totals),
        cmocka_unit_test(short_idling_is_put_down_to_serial_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
