/* Pairs, flows, relays, phases and pauses, on runs with exact times. */

#include "support/story.h"

#define REGION(name, key) ns_of(&merged, "regions", "name", name, key)

static void instant(struct built_run *built, uint32_t rank, enum event_kind kind, uint64_t id,
                    int ms)
{
    story_mark(main_thread(built, rank), kind, "job", id, ms, ms);
}

TEST(a_name_may_be_both_a_region_and_a_pair)
{
    struct built_run *built = story_begin(3);
    instant(built, 0, EVENT_BEGIN, 0, 0);
    instant(built, 0, EVENT_END, 0, 5);
    instant(built, 0, EVENT_PAIR_BEGIN, 1, 10);
    instant(built, 2, EVENT_PAIR_END, 1, 40);
    struct merged merged = story_end(built);
    const json_t *row = row_named(json_of(&merged), "regions", "job");
    assert_int_equal(count_at(row, "calls"), 2);
    assert_int_equal(ns_at(row, "total_s"), MS(35));
    assert_int_equal(ns_at(row, "per_rank.max_s"), MS(35));
    assert_int_equal(ns_at(row, "per_rank.min_s"), 0);
    merged_free(&merged);
}

/* Ranks 0 and 1 use id 1 for queues of their own. Then it goes to rank 2 and back. */
TEST(an_id_stays_on_its_rank_if_it_can)
{
    struct built_run *built = story_begin(3);
    instant(built, 0, EVENT_HAND_OFF, 1, 0);
    instant(built, 1, EVENT_HAND_OFF, 1, 5);
    instant(built, 1, EVENT_PICK_UP, 1, 6);
    instant(built, 0, EVENT_PICK_UP, 1, 20);
    instant(built, 0, EVENT_HAND_OFF, 1, 30);
    instant(built, 2, EVENT_PICK_UP, 1, 32);
    instant(built, 2, EVENT_HAND_OFF, 1, 70);
    instant(built, 0, EVENT_PICK_UP, 1, 75);
    struct merged merged = story_end(built);
    const json_t *row = row_named(json_of(&merged), "flows", "job");
    assert_int_equal(count_at(row, "linked"), 4);
    assert_int_equal(ns_at(row, "max_delay_s"), MS(20));
    assert_int_equal(ns_at(row, "mean_delay_s"), MS(1 + 20 + 2 + 5) / 4);
    assert_false(has_warning(json_of(&merged), "job"));
    merged_free(&merged);
}

TEST(random_pairs_add_up_to_the_sum_of_their_lengths)
{
    for (uint64_t seed = 1; seed <= 4; seed++) {
        uint64_t random = seed;
        int begun_ms[8] = {0};
        int64_t total_ms = 0;
        int64_t calls = 0;
        struct built_run *built = story_begin(5);
        for (int ms = 1; ms <= 408; ms++) {
            const uint64_t id = ms <= 400 ? random_below(&random, 8) : (uint64_t)ms % 8;
            if (ms > 400 && !begun_ms[id])
                continue;
            instant(built, (uint32_t)random_below(&random, 5),
                    begun_ms[id] ? EVENT_PAIR_END : EVENT_PAIR_BEGIN, id, ms);
            total_ms += begun_ms[id] ? ms - begun_ms[id] : 0;
            calls += !begun_ms[id];
            begun_ms[id] = begun_ms[id] ? 0 : ms;
        }
        struct merged merged = story_end(built);
        assert_int_equal(count_at(row_named(json_of(&merged), "regions", "job"), "calls"), calls);
        assert_int_equal(REGION("job", "total_s"), MS(total_ms));
        assert_false(has_warning(json_of(&merged), "job"));
        merged_free(&merged);
    }
}

/* Rank 2 waits 70 ms for the relay: 60 for rank 0's work, and 10 for the relay's. */
TEST(blame_passes_through_a_relay_whose_idle_time_is_no_wait)
{
    struct built_run *built = story_begin(3);
    put_record(&built->ranks[1], &relay_layout, &(struct relay_record){EVERY_THREAD});
    story_work(built, 0, 0x10, 0, 60);
    instant(built, 0, EVENT_HAND_OFF, 1, 60);
    story_work(built, 0, 0x30, 60, 70);
    story_mark(main_thread(built, 1), EVENT_PICK_UP, "job", 1, 0, 60);
    story_work(built, 1, 0x20, 60, 70);
    story_call(built, 1, CALL_SEND, 2, 70, 70);
    story_call(built, 2, CALL_RECV, 1, 0, 70);
    struct merged merged = story_end(built);
    assert_int_equal(ns_of(&merged, "waits", "", NULL, "time_s"), MS(70));
    assert_int_equal(ns_of(&merged, "blame", "function", "app+0x10", "caused_wait_s"), MS(60));
    assert_int_equal(ns_of(&merged, "blame", "function", "app+0x20", "caused_wait_s"), MS(10));
    assert_float_equal(json_number_at(json_of(&merged), "efficiency.load_balance"), 0.5, 1e-6);
    merged_free(&merged);
}

TEST(a_phase_has_its_iterations_calls_and_waits)
{
    struct built_run *built = story_begin(2);
    for (uint32_t rank = 0; rank < 2; rank++) {
        instant(built, rank, EVENT_PHASE, 0, 0);
        story_call(built, rank, CALL_BARRIER, PEER_NONE, rank ? 10 : 25, 30);
        instant(built, rank, EVENT_PHASE, 0, 30);
        story_mark(main_thread(built, rank), EVENT_PHASE, "output", 0, 80, 80);
        story_work(built, rank, 0x10, 80, 100);
    }
    struct merged merged = story_end(built);
    const json_t *row = row_named(json_of(&merged), "phases", "job");
    assert_int_equal(count_at(row, "iterations"), 4);
    assert_int_equal(ns_at(row, "total_s"), MS(160));
    assert_int_equal(ns_at(row, "min_s"), MS(30));
    assert_int_equal(ns_at(row, "max_s"), MS(50));
    assert_int_equal(ns_at(row, "mpi_s"), MS(25));
    assert_int_equal(ns_at(row, "wait_s"), MS(15));
    assert_int_equal(ns_of(&merged, "phase_activities", "name", "app+0x10", "time_s"), MS(40));
    assert_int_equal(ns_of(&merged, "phase_activities", "phase", "output", "time_s"), MS(40));
    merged_free(&merged);
}

/* The first send falls into the sender's pause, so the second receive waits for the second. */
TEST(a_pause_is_left_out_and_its_messages_keep_their_places)
{
    struct built_run *built = story_begin(2);
    story_pause(built, 0, 10, 40);
    instant(built, 0, EVENT_BEGIN, 0, 5);
    instant(built, 0, EVENT_PAIR_BEGIN, 1, 5);
    story_mark(main_thread(built, 0), EVENT_BEGIN, "unseen", 0, 15, 15);
    story_call(built, 0, CALL_SEND, 1, 20, 21);
    story_mark(main_thread(built, 0), EVENT_END, "unseen", 0, 25, 25);
    story_call(built, 0, CALL_SEND, 1, 60, 61);
    instant(built, 0, EVENT_END, 0, 61);
    instant(built, 1, EVENT_PAIR_END, 1, 6);
    story_call(built, 1, CALL_RECV, 0, 7, 21);
    story_call(built, 1, CALL_RECV, 0, 50, 61);
    struct merged merged = story_end(built);
    assert_int_equal(json_array_size(json_at(json_of(&merged), "regions")), 1);
    assert_int_equal(REGION("job", "total_s"), MS(56 - 30 + 1));
    assert_int_equal(count_at(row_named(json_of(&merged), "calls", "MPI_Send"), "calls"), 1);
    assert_int_equal(count_at(json_of(&merged), "messages.linked"), 1);
    assert_int_equal(count_at(json_of(&merged), "messages.half_traced"), 1);
    assert_int_equal(ns_of(&merged, "waits", "kind", "late_sender", "time_s"), MS(10));
    assert_int_equal(ns_of(&merged, "ranks", "", NULL, "paused_s"), MS(30));
    merged_free(&merged);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_may_be_both_a_region_and_a_pair),
        cmocka_unit_test(an_id_stays_on_its_rank_if_it_can),
        cmocka_unit_test(random_pairs_add_up_to_the_sum_of_their_lengths),
        cmocka_unit_test(blame_passes_through_a_relay_whose_idle_time_is_no_wait),
        cmocka_unit_test(a_phase_has_its_iterations_calls_and_waits),
        cmocka_unit_test(a_pause_is_left_out_and_its_messages_keep_their_places),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
