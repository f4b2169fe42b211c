/* Blame, the critical path, efficiency, clusters and findings, on runs with exact times. */

#include <string.h>

#include "support/story.h"

#define BLAME(name) ns_of(&merged, "blame", "function", name, "caused_wait_s")
#define ON_PATH(name) ns_of(&merged, "critical_path.functions", "name", name, "time_s")
#define FIRST(list) json_array_get(json_at(json_of(&merged), list), 0)

/* Each rank works in 0x10 and then in 0x20, and all meet at 100 ms. */
static struct merged two_phases(const int (*ms)[2], uint32_t ranks, const char *first_host)
{
    struct built_run *built = story_begin(ranks);
    built->ranks[0].process.host = first_host;
    for (uint32_t rank = 0; rank < ranks; rank++) {
        story_work(built, rank, 0x10, 0, ms[rank][0]);
        story_work(built, rank, 0x20, ms[rank][0], ms[rank][0] + ms[rank][1]);
        story_call(built, rank, CALL_BARRIER, PEER_NONE, ms[rank][0] + ms[rank][1], 100);
    }
    return story_end(built);
}

TEST(equal_work_after_the_unequal_is_not_blamed)
{
    struct merged merged = two_phases((const int[][2]){{50, 50}, {20, 50}, {20, 50}}, 3, "other");
    assert_int_equal(BLAME("app+0x10"), MS(60));
    assert_int_equal(BLAME(NULL), MS(60));
    assert_int_equal(ON_PATH("app+0x10"), MS(50));
    assert_float_equal(json_number_at(json_of(&merged), "efficiency.load_balance"), 0.8, 1e-6);
    assert_contains(json_text_at(FIRST("findings"), "text"),
                    "Rank 0 causes 100% of the waiting: it spends 30.0 ms more than the others");
    assert_int_equal(ns_at(FIRST("findings"), "saving_s"), MS(20));
    assert_int_equal(count_at(FIRST("clusters"), "size"), 2);
    assert_int_equal(ns_of(&merged, "utilization", "activity", "[waiting]", "time_s"), MS(60));
    merged_free(&merged);
}

TEST(a_host_that_is_slower_in_everything_is_named)
{
    struct merged merged = two_phases((const int[][2]){{60, 40}, {30, 20}}, 2, "snail");
    assert_contains(json_text_at(FIRST("findings"), "text"), "The ranks on snail cause 100%");
    merged_free(&merged);
}

/* Rank 0 has 12 ms more in each of five functions, so rank 1 waits for 60 ms. */
TEST(a_rank_with_more_of_everything_is_named_as_a_whole)
{
    struct built_run *built = story_begin(2);
    for (int part = 0; part < 5; part++) {
        story_work(built, 0, 0x10 * (uint64_t)(part + 1), 20 * part, 20 * part + 20);
        story_work(built, 1, 0x10 * (uint64_t)(part + 1), 8 * part, 8 * part + 8);
    }
    story_call(built, 0, CALL_BARRIER, PEER_NONE, 100, 100);
    story_call(built, 1, CALL_BARRIER, PEER_NONE, 40, 100);
    struct merged merged = story_end(built);
    assert_int_equal(json_array_size(json_at(json_of(&merged), "findings")), 1);
    assert_contains(json_text_at(FIRST("findings"), "text"),
                    "Rank 0 causes 100% of the waiting: it has more work than the others");
    assert_int_equal(ns_at(FIRST("findings"), "saving_s"), MS(30));
    merged_free(&merged);
}

TEST(a_healthy_run_is_told_so)
{
    struct merged merged = two_phases((const int[][2]){{60, 40}, {60, 39}}, 2, "node");
    assert_contains(json_text_at(FIRST("findings"), "text"), "healthy");
    merged_free(&merged);
}

/* Rank 2 waits 70 ms: 60 for rank 0's sleep, and 10 for rank 1's work. */
TEST(blame_travels_down_a_pipeline)
{
    struct built_run *built = story_begin(3);
    story_call(built, 0, CALL_SEND, 1, 60, 60);
    story_call(built, 1, CALL_RECV, 0, 0, 60);
    story_work(built, 1, 0x10, 60, 70);
    story_call(built, 1, CALL_SEND, 2, 70, 70);
    story_call(built, 2, CALL_RECV, 1, 0, 70);
    struct merged merged = story_end(built);
    assert_int_equal(ns_of(&merged, "waits", "kind", "late_sender", "time_s"), MS(130));
    assert_int_equal(ns_of(&merged, "waits", "kind", "finalize", "time_s"), MS(10));
    assert_int_equal(BLAME("[off-CPU]"), MS(120));
    assert_int_equal(BLAME("app+0x10"), MS(20));
    assert_int_equal(ON_PATH("[off-CPU]"), MS(60));
    merged_free(&merged);
}

TEST(latency_is_not_called_an_imbalance)
{
    struct built_run *built = story_begin(2);
    story_call(built, 0, CALL_SEND, 1, 0, 0);
    story_call(built, 1, CALL_RECV, 0, 0, 50);
    story_call(built, 1, CALL_SEND, 0, 50, 50);
    story_call(built, 0, CALL_RECV, 1, 0, 100);
    struct merged merged = story_end(built);
    assert_int_equal(BLAME("MPI_Recv"), MS(100));
    assert_int_equal(json_array_size(json_at(json_of(&merged), "findings")), 1);
    assert_contains(json_text_at(FIRST("findings"), "text"), "MPI_Recv takes 100 ms");
    merged_free(&merged);
}

TEST(a_rank_that_strays_from_its_cluster_is_an_outlier)
{
    const int ms[][2] = {{50, 50}, {50, 50}, {50, 50}, {58, 42}, {50, 50}, {50, 50}, {50, 50}};
    struct merged merged = two_phases(ms, COUNT_OF(ms), "node");
    const json_t *outliers = json_at(FIRST("clusters"), "outliers");
    assert_int_equal(count_at(FIRST("clusters"), "size"), COUNT_OF(ms));
    assert_int_equal(json_array_size(outliers), 1);
    assert_int_equal(json_integer_value(json_array_get(outliers, 0)), 3);
    merged_free(&merged);
}

static struct merged random_story(uint64_t seed)
{
    int now_ms[5] = {0};
    struct built_run *built = story_begin(COUNT_OF(now_ms));
    for (int step = 0; step < 120; step++) {
        uint32_t from = (uint32_t)random_below(&seed, 5);
        uint32_t to = (from + 1 + (uint32_t)random_below(&seed, 4)) % 5;
        int sent_ms = now_ms[from] + 1 + (int)random_below(&seed, 9);
        int received_ms = MAX(sent_ms, now_ms[to]) + 1;
        story_work(built, from, 1 + random_below(&seed, 3), now_ms[from], sent_ms);
        story_call(built, from, CALL_SEND, (int32_t)to, sent_ms, sent_ms + 1);
        story_call(built, to, CALL_RECV, (int32_t)from, now_ms[to], received_ms);
        now_ms[from] = sent_ms + 1;
        now_ms[to] = received_ms;
    }
    return story_end(built);
}

TEST(blame_sums_to_the_wait_and_the_path_is_as_long_as_the_run)
{
    for (uint64_t seed = 1; seed <= 6; seed++) {
        struct merged merged = random_story(seed);
        int64_t wait_ns = ns_of(&merged, "waits", "", NULL, "time_s");
        assert_true(wait_ns > 0);
        assert_int_equal(BLAME(NULL), wait_ns);
        assert_int_equal(ns_of(&merged, "ranks", "", NULL, "wait_s"), wait_ns);
        assert_int_equal(ns_at(json_of(&merged), "critical_path.length_s"),
                         ns_at(json_of(&merged), "run.wall_s"));
        assert_int_equal(ON_PATH("[waiting]") + BLAME("[waiting]"), 0);
        merged_free(&merged);
    }
}

TEST(a_finding_points_at_the_longest_wait_that_its_function_caused)
{
    struct built_run *built = story_begin(3);
    const struct {
        uint32_t late;
        int from_ms, to_ms;
    } steps[] = {{0, 0, 30}, {1, 30, 90}, {0, 90, 140}};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        story_work(built, steps[i].late, 0x10 + steps[i].late, steps[i].from_ms, steps[i].to_ms);
        for (uint32_t rank = 0; rank < 3; rank++)
            story_call(built, rank, CALL_BARRIER, PEER_NONE,
                       rank == steps[i].late ? steps[i].to_ms : steps[i].from_ms, steps[i].to_ms);
    }
    struct merged merged = story_end(built);
    assert_string_equal(json_text_at(FIRST("findings"), "name"), "app+0x10");
    assert_int_equal(count_at(FIRST("findings"), "worst.rank"), 1);
    assert_int_equal(ns_at(FIRST("findings"), "worst.start_s"), MS(90));
    assert_int_equal(ns_at(FIRST("findings"), "worst.end_s"), MS(140));
    merged_free(&merged);
}

TEST(a_socket_that_is_slower_in_everything_is_named)
{
    struct built_run *built = story_begin(4);
    for (uint32_t rank = 0; rank < 4; rank++) {
        const int ms = rank < 2 ? 25 : 50;
        put_record(&built->ranks[rank], &placement_layout,
                   &(struct placement_record){.packages = rank < 2 ? "0" : "1"});
        story_work(built, rank, 0x10, 0, ms);
        story_work(built, rank, 0x20, ms, 2 * ms);
        story_call(built, rank, CALL_BARRIER, PEER_NONE, 2 * ms, 100);
    }
    struct merged merged = story_end(built);
    assert_contains(json_text_at(FIRST("findings"), "text"),
                    "The ranks on socket 1 of node cause 100%");
    merged_free(&merged);
}

/* In "solve" the ranks compute for 60 and 20 ms of 80. They run two programs. */
TEST(regions_and_executables_have_efficiencies_of_their_own)
{
    struct built_run *built = story_begin(2);
    built->ranks[1].process.program = "ocean";
    for (uint32_t rank = 0; rank < 2; rank++) {
        story_mark(main_thread(built, rank), EVENT_BEGIN, "solve", 0, 20, 20);
        story_call(built, rank, CALL_BARRIER, PEER_NONE, rank ? 40 : 80, 100);
        story_mark(main_thread(built, rank), EVENT_END, "solve", 0, 100, 100);
    }
    struct merged merged = story_end(built);
    const json_t *solve = row_named(json_of(&merged), "efficiency.regions", "solve");
    assert_float_equal(json_number_at(solve, "load_balance"), 40.0 / 60, 1e-6);
    assert_float_equal(json_number_at(solve, "communication"), 60.0 / 80, 1e-6);
    assert_float_equal(
        json_number_at(row_named(json_of(&merged), "efficiency.executables", "ocean"), "parallel"),
        0.4, 1e-6);
    assert_float_equal(json_number_at(json_of(&merged), "efficiency.parallel"), 0.6, 1e-6);
    merged_free(&merged);
}

TEST(a_function_with_few_samples_is_not_named)
{
    struct built_run *built = story_begin(2);
    story_work(built, 0, 0x10, 0, 5);
    story_call(built, 0, CALL_BARRIER, PEER_NONE, 5, 5);
    story_call(built, 1, CALL_BARRIER, PEER_NONE, 0, 5);
    struct merged merged = story_end(built);
    assert_contains(json_text_at(FIRST("findings"), "text"), "too few samples to be named");
    merged_free(&merged);
}

/* One message in one direction bounds nothing. */
TEST(no_cause_is_named_while_the_clocks_are_in_doubt)
{
    struct built_run *built = story_begin(2);
    built->ranks[1].process.clock_domain = 1;
    story_work(built, 0, 0x10, 0, 50);
    story_call(built, 0, CALL_SEND, 1, 50, 51);
    story_call(built, 1, CALL_RECV, 0, 0, 52);
    struct merged merged = story_end(built);
    assert_contains(json_text_at(FIRST("findings"), "text"),
                    "clocks is not known, so no cause is named");
    merged_free(&merged);
}

/* Ranks 1 and 2 work equally long, in other functions. Rank 1 is late only because it waited. */
TEST(work_that_differs_but_takes_no_longer_is_not_blamed)
{
    struct built_run *built = story_begin(3);
    story_work(built, 0, 0x10, 0, 60);
    story_call(built, 0, CALL_SEND, 1, 60, 60);
    story_work(built, 1, 0x20, 0, 30);
    story_call(built, 1, CALL_RECV, 0, 30, 60);
    story_call(built, 1, CALL_SEND, 2, 60, 60);
    story_work(built, 2, 0x30, 0, 30);
    story_call(built, 2, CALL_RECV, 1, 30, 60);
    struct merged merged = story_end(built);
    assert_int_equal(BLAME("app+0x10"), MS(60));
    assert_int_equal(BLAME(NULL), MS(60));
    merged_free(&merged);
}

/* Each works for 50 ms while the other waits. There is nothing to balance. */
TEST(work_by_turns_is_not_called_an_imbalance)
{
    struct built_run *built = story_begin(2);
    for (uint32_t rank = 0; rank < 2; rank++) {
        const int from_ms = 50 * (int)rank;
        story_work(built, rank, 0x10, from_ms, from_ms + 50);
        story_call(built, rank, CALL_SEND, (int32_t)!rank, from_ms + 50, from_ms + 50);
        story_call(built, !rank, CALL_RECV, (int32_t)rank, from_ms, from_ms + 50);
    }
    struct merged merged = story_end(built);
    const char *text = json_text_at(FIRST("findings"), "text");
    assert_contains(text, "They wait for each other in MPI_Recv");
    assert_contains(text, "work by turns");
    assert_contains(text, "at most 50.0 ms");
    assert_null(strstr(text, "Balancing"));
    merged_free(&merged);
}

/* Both ranks work for 20 ms, and then spend 80 ms in a call without the CPU. */
static struct merged slow_call(int queued_ms)
{
    struct built_run *built = story_begin(2);
    for (uint32_t rank = 0; rank < 2; rank++) {
        put_record(&built->ranks[rank], &queueing_layout,
                   &(struct queueing_record){0, MS(queued_ms)});
        story_work(built, rank, 0x10, 0, 20);
        story_call(built, rank, CALL_BARRIER, PEER_NONE, 20, 100);
    }
    return story_end(built);
}

TEST(a_call_is_not_blamed_for_time_without_a_core)
{
    struct merged merged = slow_call(60);
    assert_contains(json_text_at(FIRST("findings"), "text"), "without a core for 60% of the time");
    assert_int_equal(json_array_size(json_at(json_of(&merged), "findings")), 1);
    merged_free(&merged);
    merged = slow_call(1);
    assert_contains(json_text_at(FIRST("findings"), "text"), "Fewer or cheaper calls");
    assert_contains(json_text_at(FIRST("findings"), "text"), "has 2 calls");
    merged_free(&merged);
}

TEST(opening_a_file_is_advised_against_only_if_it_is_slow_or_frequent)
{
    const struct {
        int opens, each_ms;
        bool is_advised;
    } cases[] = {{1, 30, false}, {1, 120, true}, {15, 2, true}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct built_run *built = story_begin(1);
        const struct call_record open = {50, CLASS_FILE, "MPI_File_open"};
        put_record(built->ranks, &call_layout, &open);
        for (int ms = 0; ms < cases[i].opens * cases[i].each_ms; ms += cases[i].each_ms)
            put_event(main_thread(built, 0), (struct signature){.call = (uint16_t)open.id}, AT(ms),
                      AT(ms + cases[i].each_ms));
        story_work(built, 0, 0x10, cases[i].opens * cases[i].each_ms, 200);
        struct merged merged = story_end(built);
        assert_string_equal(json_text_at(FIRST("findings"), "name"),
                            cases[i].is_advised ? open.name : "");
        merged_free(&merged);
    }
}

TEST(workers_that_shuffle_in_two_hops_find_the_same)
{
    const uint32_t ranks = MAX_DIRECT_WORKERS + 3;
    uint64_t seed = 7;
    struct built_run *built = story_begin(ranks);
    for (int start_ms = 0; start_ms < 30; start_ms += 10) {
        for (uint32_t rank = 0; rank < ranks; rank++) {
            const int sent_ms = start_ms + 1 + (int)random_below(&seed, 5);
            story_work(built, rank, 0x10, start_ms, sent_ms);
            story_call(built, rank, CALL_SEND, (int32_t)((rank + 13) % ranks), sent_ms, sent_ms);
            story_call(built, rank, CALL_RECV, (int32_t)((rank + ranks - 13) % ranks), sent_ms,
                       start_ms + 6);
            story_call(built, rank, CALL_BARRIER, PEER_NONE,
                       start_ms + 6 + (int)random_below(&seed, 4), start_ms + 10);
        }
    }
    struct merged merged = story_end(built);
    assert_int_equal(count_at(json_of(&merged), "messages.linked"), 3 * ranks);
    assert_true(BLAME("app+0x10") > 0);
    merged_free(&merged);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_work_after_the_unequal_is_not_blamed),
        cmocka_unit_test(a_host_that_is_slower_in_everything_is_named),
        cmocka_unit_test(a_rank_with_more_of_everything_is_named_as_a_whole),
        cmocka_unit_test(a_healthy_run_is_told_so),
        cmocka_unit_test(blame_travels_down_a_pipeline),
        cmocka_unit_test(latency_is_not_called_an_imbalance),
        cmocka_unit_test(a_rank_that_strays_from_its_cluster_is_an_outlier),
        cmocka_unit_test(blame_sums_to_the_wait_and_the_path_is_as_long_as_the_run),
        cmocka_unit_test(a_finding_points_at_the_longest_wait_that_its_function_caused),
        cmocka_unit_test(a_socket_that_is_slower_in_everything_is_named),
        cmocka_unit_test(regions_and_executables_have_efficiencies_of_their_own),
        cmocka_unit_test(a_function_with_few_samples_is_not_named),
        cmocka_unit_test(no_cause_is_named_while_the_clocks_are_in_doubt),
        cmocka_unit_test(work_that_differs_but_takes_no_longer_is_not_blamed),
        cmocka_unit_test(work_by_turns_is_not_called_an_imbalance),
        cmocka_unit_test(a_call_is_not_blamed_for_time_without_a_core),
        cmocka_unit_test(opening_a_file_is_advised_against_only_if_it_is_slow_or_frequent),
        cmocka_unit_test(workers_that_shuffle_in_two_hops_find_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
