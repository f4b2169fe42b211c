/* What becomes of a polling loop, by how it ends and by what its samples show. */

#include "support/story.h"

#define PROGRAM(offset) code_address_of(1, offset)
#define IN_BINDING code_address_of(2, 0x10)
#define IN_CLOCK code_address_of(3, 0x10)
#define LOOP_MS 100

enum ending {
    ANSWERED,
    THEN_WAITS,  /* Another call completes the request. */
    THEN_SENDS,  /* And it completes the request after that. */
    KEEPS_GOING, /* The loop goes on testing after the answer. */
};

struct loop {
    enum ending ending;
    uint64_t gap_ns;      /* Beside each poll of 50 ns. */
    uint64_t sampled[2];  /* Where the samples of the gaps fall, by turns. Zero is the recorder. */
    uint8_t clock_tenths; /* Of the samples, which instead show it reading the clock. */
    bool runs_elsewhere;
    enum poll_verdict expected;
};

static struct signature poll_signature(void)
{
    struct signature poll = call_of(CALL_TEST, PEER_NONE, TAG_NONE, 0);
    poll.flags |= FLAG_POLLING;
    poll.object = 0;
    return poll;
}

static void put_polls(struct built_thread *thread, uint64_t gap_ns)
{
    const uint64_t polls = MS(LOOP_MS) / (gap_ns + 50);
    if (gap_ns <= FOLD_GAP_NS)
        put_event_with(thread, poll_signature(), AT(0), AT(LOOP_MS),
                       (uint64_t[]){polls, 50 * polls, 50, 50}, FOLD_VALUES);
    for (uint64_t i = 0; gap_ns > FOLD_GAP_NS && i <= polls; i++) {
        const uint64_t ticks = MIN(AT(0) + i * (gap_ns + 50), AT(LOOP_MS) - 50);
        put_event(thread, poll_signature(), ticks, i == polls ? AT(LOOP_MS) : ticks + 50);
    }
}

/* Rank 1 polls for a message that rank 0 sends after 100 ms of work. */
static struct merged merge_loop(const struct loop *loop)
{
    struct built_run *built = story_begin(2);
    struct built_thread *thread = main_thread(built, 1);
    put_record(thread->rank, &module_layout, &(struct module_record){2, "/none/libmpi_mpifh.so"});
    put_record(thread->rank, &module_layout, &(struct module_record){3, "linux-vdso.so.1"});
    story_work(built, 0, 0x10, 0, LOOP_MS);
    story_call(built, 0, CALL_SEND, 1, LOOP_MS, LOOP_MS + 1);
    const uint64_t request = story_call(built, 1, CALL_IRECV, 0, 0, 0);
    put_polls(thread, loop->gap_ns);
    for (uint64_t ms = 0; ms < LOOP_MS * loop->gap_ns / (loop->gap_ns + 50); ms++) {
        const uint64_t code = ms % 10 < loop->clock_tenths ? IN_CLOCK : loop->sampled[ms % 2];
        put_sample(thread->rank,
                   &(struct sample){.ticks = AT(ms) + 500,
                                    .cpu_ns = MS(1),
                                    .kind = code ? SAMPLE_APPLICATION : SAMPLE_PROFILER,
                                    .poll_site = poll_signature().site,
                                    .depth = code != 0,
                                    .frames = {code}});
    }
    if (loop->ending == THEN_SENDS)
        story_call(built, 1, CALL_SEND, PEER_NONE, LOOP_MS, LOOP_MS);
    struct signature done = call_of(CALL_WAIT, 0, 0, 8);
    done.site =
        loop->ending == ANSWERED || loop->ending == KEEPS_GOING ? poll_signature().site : done.site;
    put_follow_up(thread, request, done, AT(LOOP_MS), AT(LOOP_MS));
    for (int i = 0; loop->ending == KEEPS_GOING && i < 2000; i++)
        put_event(thread, (struct signature){done.site, .call = CALL_TEST}, AT(LOOP_MS),
                  AT(LOOP_MS));
    if (loop->runs_elsewhere)
        story_work(built, 1, code_address_offset(loop->sampled[0]), LOOP_MS, LOOP_MS + 1);
    return story_end(built);
}

TEST(a_loop_is_judged_by_its_ending_and_its_samples)
{
    const uint64_t one = PROGRAM(0x100);
    const uint64_t far = PROGRAM(0x900);
    const struct loop loops[] = {
        {ANSWERED, 30, {0, 0}, .expected = POLLS_WAIT},
        {ANSWERED, 600, {IN_BINDING, 0}, .expected = POLLS_WAIT},
        {THEN_WAITS, 30, {0, 0}, .expected = POLLS_WAIT},
        {THEN_WAITS, 60, {one, one}, .expected = POLLS_WORK},
        {THEN_WAITS, 200, {one, one}, .expected = POLLS_WORK},
        {THEN_SENDS, 30, {0, 0}, .expected = POLLS_WORK},
        {KEEPS_GOING, 30, {0, 0}, .expected = POLLS_WORK},
        {ANSWERED, 200, {one, one}, .runs_elsewhere = true, POLLS_WORK},
        {ANSWERED, 200, {one, one}, .expected = POLLS_UNCLEAR},
        {ANSWERED, 2000, {one, far}, .expected = POLLS_UNCLEAR},
        {ANSWERED, 20000, {one, one + 4}, .expected = POLLS_UNCLEAR},
        {ANSWERED, 20000, {one, far}, .expected = POLLS_WORK},
        {ANSWERED, 200000, {one, one}, .expected = POLLS_WORK},
        {ANSWERED, 200000, {one, far}, .expected = POLLS_WAIT, .clock_tenths = 7},
        {ANSWERED, 200000, {one, far}, .expected = POLLS_WORK, .clock_tenths = 5},
    };
    for (const struct loop *loop = loops; loop < loops + COUNT_OF(loops); loop++) {
        struct merged merged = merge_loop(loop);
        const int64_t unclear_ns = loop->expected == POLLS_UNCLEAR ? MS(LOOP_MS) : 0;
        print_message("loop %td\n", loop - loops);
        assert_int_equal(ns_of(&merged, "waits", "kind", "late_sender", "time_s") / NS_PER_MS,
                         loop->expected == POLLS_WAIT ? LOOP_MS : 0);
        assert_int_equal(ns_of(&merged, "unclear_polls", "call", NULL, "total_s"), unclear_ns);
        assert_int_equal(ns_of(&merged, "utilization", "activity", "[polling]", "time_s"),
                         unclear_ns);
        merged_free(&merged);
    }
}

/* Rank 1 polls once, and then sleeps for 50 ms before a barrier that rank 0 enters after 40. */
TEST(a_collective_does_not_wait_in_the_polls_before_it)
{
    struct built_run *built = story_begin(2);
    put_event(main_thread(built, 1), poll_signature(), AT(0), AT(0));
    story_call(built, 1, CALL_BARRIER, PEER_NONE, 50, 50);
    story_call(built, 0, CALL_BARRIER, PEER_NONE, 40, 50);
    struct merged merged = story_end(built);
    assert_int_equal(ns_of(&merged, "waits", "kind", "collective", "time_s"), MS(10));
    merged_free(&merged);
}

/* Each rank's second thread stands by until its first sends it word. Those work for 50 and 100 ms,
 * or sleep, and then meet. */
static struct merged merge_listeners(bool polls, bool works, int barriers)
{
    struct built_run *built = story_begin(2);
    for (uint32_t rank = 0; rank < 2; rank++) {
        struct built_thread *listener = &built->ranks[rank].threads[1];
        put_sample(listener->rank, &(struct sample){1, .kind = SAMPLE_START, .ticks = AT(0)});
        for (int ms = 0; polls && ms <= 100; ms++)
            put_event(listener, poll_signature(), AT(ms), AT(ms));
        if (polls)
            put_event(listener,
                      (struct signature){poll_signature().site, COMMUNICATOR_WORLD, 8,
                                         (int32_t)rank, 0, CALL_TEST, EVENT_PROBE},
                      AT(100), AT(100));
        put_event(listener, call_of(CALL_RECV, (int32_t)rank, 0, 8), AT(polls ? 100 : 0), AT(100));
        put_sample(listener->rank, &(struct sample){1, .kind = SAMPLE_STOP, .ticks = AT(100)});
        story_work(built, rank, 0x10, 0, works ? 50 + 50 * (int)rank : 0);
        for (int i = 0; i < barriers; i++)
            story_call(built, rank, CALL_BARRIER, PEER_NONE, i ? 100 : 50 + 50 * (int)rank, 100);
        story_call(built, rank, CALL_SEND, (int32_t)rank, 100, 100);
    }
    return story_end(built);
}

TEST(a_thread_that_only_listens_loses_no_time)
{
    for (int way = 0; way < 4; way++) {
        struct merged merged = merge_listeners(way & 1, way & 2, 2);
        assert_int_equal(ns_of(&merged, "waits", "kind", NULL, "time_s"), MS(50));
        assert_int_equal(ns_of(&merged, "waits", "kind", "collective", "time_s"), MS(50));
        assert_float_equal(json_number_at(json_of(&merged), "efficiency.load_balance"), 0.75, 1e-6);
        merged_free(&merged);
    }
}

TEST(a_thread_whose_rank_sleeps_and_leaves_the_messages_to_it_does)
{
    struct merged merged = merge_listeners(false, false, 0);
    assert_int_equal(ns_of(&merged, "waits", "kind", "late_sender", "time_s"), MS(200));
    merged_free(&merged);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_loop_is_judged_by_its_ending_and_its_samples),
        cmocka_unit_test(a_collective_does_not_wait_in_the_polls_before_it),
        cmocka_unit_test(a_thread_that_only_listens_loses_no_time),
        cmocka_unit_test(a_thread_whose_rank_sleeps_and_leaves_the_messages_to_it_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
