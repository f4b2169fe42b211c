/* Each kind of wait, against the value worked out from its definition. */

#include "support/story.h"

static void assert_waits(struct built_run *built, const char *kind, const char *call, int ms)
{
    struct merged merged = story_end(built);
    assert_int_equal(ns_of(&merged, "waits", "kind", kind, "time_s"), MS(ms));
    assert_int_equal(ns_of(&merged, "calls", "name", call, "wait_s"), MS(ms));
    assert_int_equal(ns_of(&merged, "sites", "call", call, "wait_s"), MS(ms));
    merged_free(&merged);
}

TEST(a_send_waits_only_for_a_post_before_its_return)
{
    struct built_run *built = story_begin(2);
    story_call(built, 0, CALL_SEND, 1, 10, 45);
    story_call(built, 1, CALL_RECV, 0, 40, 45);
    story_call(built, 0, CALL_SEND, 1, 50, 55);
    story_call(built, 1, CALL_RECV, 0, 60, 61);
    assert_waits(built, "late_receiver", "MPI_Send", 30);
}

TEST(a_transfer_waits_for_the_sender_to_come_back)
{
    struct built_run *built = story_begin(2);
    uint64_t request = story_call(built, 0, CALL_ISEND, 1, 1, 2);
    put_follow_up(main_thread(built, 0), request, call_of(CALL_WAIT, 1, 0, 8), AT(50), AT(53));
    story_call(built, 1, CALL_RECV, 0, 10, 53);
    assert_waits(built, "late_progress", "MPI_Recv", 40);
}

TEST(polls_wait_through_sleep_but_not_through_work)
{
    for (int works = 0; works < 2; works++) {
        struct built_run *built = story_begin(2);
        struct signature poll = call_of(CALL_TEST, PEER_NONE, TAG_NONE, 0);
        poll.flags |= FLAG_POLLING;
        uint64_t request = story_call(built, 1, CALL_IRECV, 0, 1, 2);
        for (int ms = 10; ms < 60; ms += 10)
            put_event(main_thread(built, 1), poll, AT(ms), AT(ms) + 100);
        story_work(built, 1, 0x10, 10, works ? 60 : 10);
        put_follow_up(main_thread(built, 1), request, call_of(CALL_WAIT, 0, 0, 8), AT(60), AT(61));
        story_call(built, 0, CALL_SEND, 1, 55, 56);
        assert_waits(built, "late_sender", "MPI_Wait", works ? 0 : 45);
    }
}

TEST(a_member_waits_for_the_latest_that_entered_before_it_left)
{
    struct built_run *built = story_begin(3);
    story_call(built, 0, CALL_BCAST, 0, 20, 21);
    story_call(built, 1, CALL_BCAST, 0, 5, 22);
    story_call(built, 2, CALL_BCAST, 0, 70, 71);
    assert_waits(built, "collective", "MPI_Bcast", 15);
}

TEST(a_non_blocking_collective_waits_where_it_is_completed)
{
    struct built_run *built = story_begin(2);
    for (uint32_t rank = 0; rank < 2; rank++) {
        int ms = rank ? 50 : 1;
        uint64_t request = story_call(built, rank, CALL_IBARRIER, PEER_NONE, ms, ms + 1);
        put_follow_up(main_thread(built, rank), request, call_of(CALL_WAIT, PEER_NONE, 0, 0),
                      AT(rank ? 51 : 30), AT(52));
    }
    assert_waits(built, "collective", "MPI_Wait", 20);
}

TEST(two_callers_of_one_helper_are_told_apart)
{
    struct built_run *built = story_begin(2);
    for (int caller = 1; caller <= 2; caller++) {
        const uint64_t stack[] = {call_of(CALL_RECV, 0, 0, 0).site,
                                  code_address_of(1, (uint64_t)caller)};
        story_call(built, 0, CALL_SEND, 1, 110 * caller, 110 * caller);
        story_call(built, 1, CALL_RECV, 0, 100 * caller, 110 * caller);
        put_event_with(main_thread(built, 1),
                       (struct signature){.kind = EVENT_STACK, .flags = FLAG_PART},
                       AT(110 * caller), AT(110 * caller), stack, COUNT_OF(stack));
    }
    struct merged merged = story_end(built);
    assert_int_equal(ns_of(&merged, "wait_paths", "callers", "app+0x1", "wait_s"), MS(10));
    assert_int_equal(ns_of(&merged, "wait_paths", "callers", "app+0x2", "wait_s"), MS(20));
    merged_free(&merged);
}

TEST(a_transfer_also_goes_on_in_a_call_that_does_not_complete_it)
{
    struct built_run *built = story_begin(2);
    uint64_t request = story_call(built, 0, CALL_ISEND, 1, 1, 2);
    story_call(built, 0, CALL_SEND, PEER_NONE, 30, 33);
    put_follow_up(main_thread(built, 0), request, call_of(CALL_WAIT, 1, 0, 8), AT(90), AT(91));
    story_call(built, 1, CALL_RECV, 0, 10, 33);
    assert_waits(built, "late_progress", "MPI_Recv", 20);
}

TEST(a_matched_probe_waits_for_the_send)
{
    struct built_run *built = story_begin(2);
    uint64_t message = story_call(built, 1, CALL_MPROBE, 0, 5, 31);
    put_follow_up(main_thread(built, 1), message, call_of(CALL_WAIT, 0, 0, 8), AT(40), AT(41));
    story_call(built, 0, CALL_SEND, 1, 30, 31);
    assert_waits(built, "late_sender", "MPI_Mprobe", 25);
}

TEST(a_fence_waits_for_the_last_member)
{
    struct built_run *built = story_begin(3);
    for (uint32_t rank = 0; rank < 3; rank++)
        story_call(built, rank, CALL_FENCE, PEER_NONE, 10 * (int)rank, 21);
    assert_waits(built, "one_sided", "MPI_Win_fence", 20 + 10);
}

/* Rank 0's only neighbour is rank 1. Rank 2 enters later, but before rank 0 leaves. */
TEST(a_neighbourhood_collective_waits_for_neighbours_only)
{
    struct built_run *built = story_begin(3);
    const int enter_ms[] = {0, 10, 25};
    for (uint32_t rank = 0; rank < 3; rank++) {
        for (uint64_t peer = 0; peer < 3; peer++)
            if (peer + 1 == rank || peer == rank + 1U)
                put_record(&built->ranks[rank], &neighbour_layout,
                           &(struct neighbour_record){COMMUNICATOR_WORLD, peer});
        story_call(built, rank, CALL_NEIGHBOR_ALLTOALL, PEER_NONE, enter_ms[rank], 30);
    }
    assert_waits(built, "neighbourhood", "MPI_Neighbor_alltoall", 10 + 15);
}

static void open_group(struct built_run *built, uint32_t rank, enum built_call call, int32_t peer,
                       int from_ms, int to_ms)
{
    struct signature member = call_of(call, peer, 0, 0);
    member.flags |= FLAG_PART;
    story_call(built, rank, call, PEER_NONE, from_ms, to_ms);
    put_event(main_thread(built, rank), member, AT(to_ms), AT(to_ms));
}

/* The first post is early, and must not be taken for the second. */
TEST(the_kth_start_waits_for_the_kth_post)
{
    struct built_run *built = story_begin(2);
    open_group(built, 1, CALL_POST, 0, 1, 2);
    open_group(built, 0, CALL_START, 1, 5, 6);
    open_group(built, 0, CALL_START, 1, 10, 51);
    open_group(built, 1, CALL_POST, 0, 50, 51);
    assert_waits(built, "one_sided", "MPI_Win_start", 40);
}

static void hold_lock(struct built_run *built, uint32_t rank, int32_t target, bool exclusive,
                      const int ms[4])
{
    struct signature lock = call_of(CALL_LOCK, target, 0, 0);
    lock.flags |= exclusive ? FLAG_EXCLUSIVE : 0;
    put_event(main_thread(built, rank), lock, AT(ms[0]), AT(ms[1]));
    story_call(built, rank, CALL_UNLOCK, target, ms[2], ms[3]);
}

TEST(a_lock_waits_only_for_one_that_it_conflicts_with)
{
    const struct {
        bool first_exclusive, second_exclusive;
        int32_t first_target;
        int wait_ms;
    } cases[] = {{true, false, 1, 30},
                 {false, true, 1, 30},
                 {false, false, 1, 0},
                 {true, true, 0, 0},
                 {false, true, PEER_ANY, 30}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct built_run *built = story_begin(2);
        hold_lock(built, 0, cases[i].first_target, cases[i].first_exclusive, (int[]){1, 2, 40, 41});
        hold_lock(built, 1, 1, cases[i].second_exclusive, (int[]){10, 42, 50, 51});
        assert_waits(built, "lock", "MPI_Win_lock", cases[i].wait_ms);
    }
}

TEST(a_lock_that_is_put_off_is_waited_for_in_the_unlock)
{
    struct built_run *built = story_begin(2);
    hold_lock(built, 0, 1, true, (int[]){1, 2, 40, 41});
    hold_lock(built, 1, 1, true, (int[]){10, 11, 15, 42});
    assert_waits(built, "lock", "MPI_Win_unlock", 25);
}

TEST(each_thread_has_waits_of_its_own)
{
    struct built_run *built = story_begin(2);
    for (int32_t tag = 0; tag < 2; tag++) {
        put_event(&built->ranks[1].threads[tag], call_of(CALL_RECV, 0, tag, 8), AT(5),
                  AT(31 + 20 * tag));
        put_event(main_thread(built, 0), call_of(CALL_SEND, 1, tag, 8), AT(30 + 20 * tag),
                  AT(31 + 20 * tag));
    }
    assert_waits(built, "late_sender", "MPI_Recv", 25 + 45);
}

/* Each fold of 1 ms has 0.6 ms in its calls. Half of them may be followed by a send, or by a
 * test from another site that succeeds at once. */
TEST(a_loop_that_is_often_left_is_not_waiting)
{
    for (int way = 0; way < 3; way++) {
        struct built_run *built = story_begin(2);
        struct signature poll = call_of(CALL_TEST, PEER_NONE, TAG_NONE, 0);
        const uint64_t values[FOLD_VALUES] = {10000, MS(6) / 10, 60, 60};
        poll.flags |= FLAG_POLLING;
        struct signature other = poll;
        other.site++;
        put_event(main_thread(built, 1), other, AT(0), AT(0));
        other.flags = 0;
        other.kind = way == 1 ? EVENT_SEND : EVENT_READ;
        other.site += way == 1;
        for (int ms = 0; ms < 80; ms += 2) {
            uint64_t request = story_call(built, 1, CALL_IRECV, 0, ms, ms);
            put_event_with(main_thread(built, 1), poll, AT(ms), AT(ms + 1), values, FOLD_VALUES);
            if (way && ms % 4)
                put_event(main_thread(built, 1), other, AT(ms + 1), AT(ms + 1));
            put_follow_up(main_thread(built, 1), request, call_of(CALL_WAIT, 0, 0, 8), AT(ms + 1),
                          AT(ms + 2));
            story_call(built, 0, CALL_SEND, 1, ms + 1, ms + 2);
        }
        struct merged merged = story_end(built);
        assert_int_equal(ns_of(&merged, "waits", "kind", "late_sender", "time_s"),
                         way ? 0 : MS(40));
        assert_int_equal(ns_of(&merged, "ranks", "", NULL, "polling_s"), way ? 0 : MS(16));
        assert_int_equal(ns_of(&merged, "utilization", "activity", "[MPI]", "time_s"),
                         MS(way ? 80 + 24 : 80));
        merged_free(&merged);
    }
}

/* The root comes after 100 ms, and moving the data takes 10. Rank 2 comes during that, or so late
 * that rank 1 can only have been waiting for it. */
TEST(a_member_that_is_not_needed_counts_only_if_the_call_stood_still)
{
    for (int holds_up = 0; holds_up < 2; holds_up++) {
        struct built_run *built = story_begin(3);
        const int enter_ms = holds_up ? 150 : 107;
        story_work(built, 0, 0x10, 0, 100);
        story_work(built, 2, 0x20, 0, enter_ms);
        story_call(built, 0, CALL_BCAST, 0, 100, 100);
        story_call(built, 1, CALL_BCAST, 0, 0, holds_up ? 160 : 110);
        story_call(built, 2, CALL_BCAST, 0, enter_ms, enter_ms + 10);
        struct merged merged = story_end(built);
        assert_int_equal(ns_of(&merged, "calls", "name", "MPI_Bcast", "wait_s"),
                         MS(holds_up ? 150 : 100));
        assert_int_equal(ns_of(&merged, "blame", "function", "app+0x10", "caused_wait_s") >=
                             (int64_t)MS(100),
                         !holds_up);
        merged_free(&merged);
    }
}

/* The receive is posted while the message is copied, or while the buffer is drained. */
TEST(a_buffered_send_waits_only_where_its_buffer_is_drained)
{
    for (int post_ms = 5; post_ms < 60; post_ms += 45) {
        struct built_run *built = story_begin(2);
        struct signature send = call_of(CALL_SEND, 1, 0, 1 << 20);
        struct signature drain = call_of(CALL_REQUEST_FREE, PEER_NONE, TAG_NONE, 0);
        send.flags |= FLAG_BUFFERED;
        drain.kind = EVENT_DRAIN;
        put_event(main_thread(built, 0), send, AT(0), AT(10));
        put_event(main_thread(built, 0), drain, AT(20), AT(51));
        story_call(built, 1, CALL_RECV, 0, post_ms, 51);
        assert_waits(built, "late_receiver", "MPI_Request_free", post_ms == 5 ? 0 : 30);
    }
}

TEST(a_call_from_a_callback_has_its_own_wait)
{
    struct built_run *built = story_begin(2);
    struct signature inner = call_of(CALL_RECV, 0, 0, 8);
    inner.flags |= FLAG_NESTED;
    put_event(main_thread(built, 1), inner, AT(10), AT(41));
    story_call(built, 1, CALL_SEND, PEER_NONE, 5, 45);
    story_call(built, 0, CALL_SEND, 1, 40, 45);
    assert_waits(built, "late_sender", "MPI_Recv", 30);
}

/* The send returns when the receiver calls MPI for something else, just before it posts. */
TEST(a_small_send_may_wait_for_any_call_of_its_receiver)
{
    struct built_run *built = story_begin(2);
    story_call(built, 0, CALL_SEND, 1, 10, 41);
    story_call(built, 1, CALL_SEND, PEER_NONE, 40, 42);
    const uint64_t request = story_call(built, 1, CALL_IRECV, 0, 42, 42);
    put_follow_up(main_thread(built, 1), request, call_of(CALL_WAIT, 0, 0, 8), AT(42), AT(43));
    assert_waits(built, "late_progress", "MPI_Send", 30);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_send_waits_only_for_a_post_before_its_return),
        cmocka_unit_test(a_transfer_waits_for_the_sender_to_come_back),
        cmocka_unit_test(polls_wait_through_sleep_but_not_through_work),
        cmocka_unit_test(a_member_waits_for_the_latest_that_entered_before_it_left),
        cmocka_unit_test(a_non_blocking_collective_waits_where_it_is_completed),
        cmocka_unit_test(two_callers_of_one_helper_are_told_apart),
        cmocka_unit_test(a_transfer_also_goes_on_in_a_call_that_does_not_complete_it),
        cmocka_unit_test(a_matched_probe_waits_for_the_send),
        cmocka_unit_test(a_fence_waits_for_the_last_member),
        cmocka_unit_test(a_neighbourhood_collective_waits_for_neighbours_only),
        cmocka_unit_test(the_kth_start_waits_for_the_kth_post),
        cmocka_unit_test(a_lock_waits_only_for_one_that_it_conflicts_with),
        cmocka_unit_test(a_lock_that_is_put_off_is_waited_for_in_the_unlock),
        cmocka_unit_test(each_thread_has_waits_of_its_own),
        cmocka_unit_test(a_loop_that_is_often_left_is_not_waiting),
        cmocka_unit_test(a_member_that_is_not_needed_counts_only_if_the_call_stood_still),
        cmocka_unit_test(a_buffered_send_waits_only_where_its_buffer_is_drained),
        cmocka_unit_test(a_call_from_a_callback_has_its_own_wait),
        cmocka_unit_test(a_small_send_may_wait_for_any_call_of_its_receiver),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
