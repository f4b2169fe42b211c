/* One-sided accesses that wait for their target, or poll a flag. */

#include "support/story.h"

#define WINDOW 55
#define US(count) ((uint64_t)(count)*NS_PER_US)

static struct built_run *with_window(uint32_t ranks)
{
    struct built_run *built = story_begin(ranks);
    for (uint32_t rank = 0; rank < ranks; rank++)
        put_record(
            &built->ranks[rank], &communicator_layout,
            &(struct communicator_record){WINDOW, .flags = COMMUNICATOR_WINDOW, rank, ranks});
    return built;
}

static void access_at(struct built_run *built, uint32_t rank, enum event_kind kind, int32_t target,
                      uint32_t flags, uint64_t enter_ticks, uint64_t exit_ticks)
{
    put_event(
        main_thread(built, rank),
        (struct signature){0x2000 + kind, WINDOW, 4, target, TAG_NONE, CALL_UNLOCK, kind, flags},
        enter_ticks, exit_ticks);
}

static void assert_waits(struct built_run *built, const char *kind, uint64_t ns)
{
    struct merged merged = story_end(built);
    assert_int_equal(ns_of(&merged, "waits", "kind", kind, "time_s"), ns);
    merged_free(&merged);
}

/* The flush lasts from 10 to 91 ms, and the target calls MPI once. */
TEST(an_access_waits_for_its_target_only_if_it_then_ends_promptly)
{
    const struct {
        int32_t flushed;
        int back_ms, accesses, wait_ms;
    } cases[] = {{1, 90, 1, 80}, {PEER_ANY, 90, 1, 80}, {1, 60, 1, 50},
                 {1, 40, 1, 0},  {1, 5, 1, 0},          {1, 95, 1, 0},
                 {2, 90, 1, 0},  {1, 90, 20000, 80},    {1, 60, 20000, 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct built_run *built = with_window(3);
        for (int access = 0; access < cases[i].accesses; access++)
            access_at(built, 0, EVENT_GET, 1, 0, AT(9), AT(9));
        access_at(built, 0, EVENT_FLUSH, cases[i].flushed, 0, AT(10), AT(91));
        story_call(built, 1, CALL_SEND, PEER_NONE, cases[i].back_ms, cases[i].back_ms);
        assert_waits(built, "late_progress", MS(cases[i].wait_ms));
    }
}

TEST(a_lock_of_all_targets_waits_for_the_last_of_them)
{
    struct built_run *built = with_window(3);
    access_at(built, 0, EVENT_EPOCH_OPEN, PEER_ANY, 0, AT(10), AT(91));
    story_call(built, 1, CALL_SEND, PEER_NONE, 60, 60);
    story_call(built, 2, CALL_SEND, PEER_NONE, 90, 90);
    assert_waits(built, "late_progress", MS(80));
}

static void spin(struct built_run *built, int from_ms, int to_ms)
{
    for (uint64_t ticks = AT(from_ms); ticks < AT(to_ms); ticks += US(4)) {
        access_at(built, 0, EVENT_GET, 0, FLAG_POLLING, ticks, ticks + US(2));
        access_at(built, 0, EVENT_FLUSH, 0, FLAG_POLLING, ticks + US(2), ticks + US(4));
    }
}

static void set_flag(struct built_run *built, int32_t target, uint64_t put_ticks, int flush_ms)
{
    access_at(built, 1, EVENT_PUT, target, 0, put_ticks, put_ticks);
    access_at(built, 1, EVENT_FLUSH, target, 0, AT(flush_ms) - US(1), AT(flush_ms));
}

/* Rank 0 spins for 10 ms, works for 2, and spins for 8 more. Each flush comes 1 us before the end,
 * and the second put 2 us before the end of a burst. */
TEST(a_spin_on_a_flag_waits_for_the_write_and_not_through_work)
{
    for (int32_t target = 0; target < 2; target++) {
        struct built_run *built = with_window(2);
        spin(built, 0, 10);
        story_work(built, 0, 0x10, 10, 12);
        spin(built, 12, 20);
        set_flag(built, target, AT(10) - US(2), 10);
        set_flag(built, target, AT(15), 20);
        assert_waits(built, "one_sided", target ? 0 : MS(18) - US(4));
    }
}

/* The spin goes on after the first write, and is interrupted before the second. */
TEST(spins_that_follow_each_other_lose_next_to_nothing_between_them)
{
    struct built_run *built = with_window(2);
    spin(built, 0, 15);
    spin(built, 16, 20);
    set_flag(built, 0, AT(5), 5 + 1);
    set_flag(built, 0, AT(19), 20);
    struct merged merged = story_end(built);
    assert_in_range(ns_of(&merged, "waits", "kind", "one_sided", "time_s"), MS(20) - US(320),
                    MS(20));
    merged_free(&merged);
}

/* The rank loses its core while the recorder stores its events, and reads once more after that. */
TEST(a_spin_that_is_held_up_in_the_recorder_waits_until_the_write)
{
    struct built_run *built = with_window(2);
    spin(built, 0, 10);
    put_event(main_thread(built, 0), (struct signature){.kind = EVENT_OVERHEAD}, AT(10), AT(110));
    access_at(built, 0, EVENT_GET, 0, FLAG_POLLING, AT(110), AT(110) + US(2));
    access_at(built, 0, EVENT_FLUSH, 0, FLAG_POLLING, AT(110) + US(2), AT(110) + US(4));
    set_flag(built, 0, AT(69), 70);
    assert_waits(built, "one_sided", MS(70) - US(1));
}

TEST(a_write_before_the_spin_does_not_end_it)
{
    struct built_run *built = with_window(2);
    set_flag(built, 0, AT(1), 2);
    spin(built, 5, 6);
    assert_waits(built, "one_sided", 0);
}

/* The recorder may hold the last one up for a millisecond. */
TEST(a_write_just_after_the_last_refresh_ends_the_spin)
{
    for (int held_ms = 0; held_ms < 2; held_ms++) {
        struct built_run *built = with_window(2);
        for (uint64_t ticks = AT(0); ticks < AT(1); ticks += US(2))
            access_at(built, 0, EVENT_CALL, 0, FLAG_POLLING, ticks, ticks + US(2));
        put_event(main_thread(built, 0), (struct signature){.kind = EVENT_OVERHEAD}, AT(1),
                  AT(1 + held_ms));
        set_flag(built, 0, AT(1 + held_ms) + US(5), 3);
        assert_waits(built, "one_sided", MS(1));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_access_waits_for_its_target_only_if_it_then_ends_promptly),
        cmocka_unit_test(a_spin_on_a_flag_waits_for_the_write_and_not_through_work),
        cmocka_unit_test(a_spin_that_is_held_up_in_the_recorder_waits_until_the_write),
        cmocka_unit_test(a_write_before_the_spin_does_not_end_it),
        cmocka_unit_test(a_write_just_after_the_last_refresh_ends_the_spin),
        cmocka_unit_test(a_lock_of_all_targets_waits_for_the_last_of_them),
        cmocka_unit_test(spins_that_follow_each_other_lose_next_to_nothing_between_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
