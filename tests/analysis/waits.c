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
                                  location_of(1, (uint64_t)caller)};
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_send_waits_only_for_a_post_before_its_return),
        cmocka_unit_test(a_transfer_waits_for_the_sender_to_come_back),
        cmocka_unit_test(polls_wait_through_sleep_but_not_through_work),
        cmocka_unit_test(a_member_waits_for_the_latest_that_entered_before_it_left),
        cmocka_unit_test(a_non_blocking_collective_waits_where_it_is_completed),
        cmocka_unit_test(two_callers_of_one_helper_are_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
