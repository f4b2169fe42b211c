#include <math.h>

#include "merge/replays.h"
#include "output/answers/answers.h"
#include "query/replay/whatif.h"
#include "query/scenes.h"
#include "support/story.h"

enum {
    CALL_REDUCE = 50,
    CALL_PACK,
};

static struct replay_result predict(struct scene *scene, enum whatif_change change,
                                    const char *name, double factor)
{
    struct whatif_answer answer;
    whatif_predict(&scene->trace, scene->merged.summary,
                   &(struct whatif_question){change, name, factor}, &answer);
    assert_string_equal(scene->error.text, "");
    return answer.trial.times;
}

static int64_t with_speedup(struct scene *scene, const char *name, double factor)
{
    return predict(scene, WHATIF_SPEEDUP, name, factor).predicted_ns;
}

TEST(the_saving_ends_where_another_rank_becomes_critical)
{
    struct scene scene = {built_create(2)};
    region(&scene, 0, "long", 0, 1000);
    region(&scene, 1, "short", 0, 600);
    call(&scene, 0, CALL_BARRIER, PEER_NONE, 1000, 1010);
    call(&scene, 1, CALL_BARRIER, PEER_NONE, 600, 1010);
    scene_finish(&scene);
    assert_int_equal(with_speedup(&scene, "long", 1.25), 810);
    assert_int_equal(with_speedup(&scene, "long", 10), 610);
    assert_int_equal(with_speedup(&scene, "short", 10), 1010);
    assert_int_equal(with_speedup(&scene, "short", 0.5), 1210);
    assert_int_equal(predict(&scene, WHATIF_BALANCE, "long", 0).predicted_ns, 600 + 500 + 10);
    scene_close(&scene);
}

TEST(balance_helps_ranks_that_take_turns)
{
    struct scene scene = {built_create(2)};
    for (uint64_t step = 0; step < 4; step++) {
        for (uint32_t rank = 0; rank < 2; rank++) {
            uint64_t done_ns = step * 310 + (rank == step % 2 ? 300 : 100);
            region(&scene, rank, "work", step * 310, done_ns);
            call(&scene, rank, CALL_ALLREDUCE, PEER_NONE, done_ns, step * 310 + 310);
        }
    }
    scene_finish(&scene);
    assert_int_equal(predict(&scene, WHATIF_BALANCE, "work", 0).predicted_ns, 4 * 210);
    scene_close(&scene);
}

TEST(balance_gives_a_relay_no_work)
{
    struct scene scene = {built_create(3)};
    put_record(&scene.built->ranks[2], &relay_layout, &(struct relay_record){EVERY_THREAD});
    for (uint32_t rank = 0; rank < 3; rank++) {
        const uint64_t done_ns = (uint64_t[]){100, 500, 0}[rank];
        if (done_ns)
            region(&scene, rank, "work", 0, done_ns);
        call(&scene, rank, CALL_ALLREDUCE, PEER_NONE, done_ns, 510);
    }
    scene_finish(&scene);
    assert_int_equal(predict(&scene, WHATIF_BALANCE, "work", 0).predicted_ns, 310);
    scene_close(&scene);
}

TEST(an_ideal_network_leaves_the_serial_work)
{
    struct scene scene = {built_create(2)};
    call(&scene, 0, CALL_SEND, 1, 300, 320);
    probe(&scene, 1, 0, 0, 450);
    call(&scene, 1, CALL_RECV, 0, 500, 550);
    put(&scene, 1, (struct signature){.kind = EVENT_OVERHEAD}, 550, 600);
    region(&scene, 1, "after", 600, 1000);
    scene_finish(&scene);
    struct whatif_question question = {WHATIF_IDEAL_NETWORK};
    struct whatif_answer answer;
    whatif_predict(&scene.trace, scene.merged.summary, &question, &answer);
    struct buffer text = {0};
    report_prediction(scene.merged.summary, &question, &answer, true, &text);
    const json_t *json = json_parsed(&text);
    assert_int_equal(ns_at(json, "predicted_s"), 300 + 50 + 450);
    assert_true(fabs(json_number_at(json, "serialisation") - 500.0 / 800) < 1e-12);
    assert_true(fabs(json_number_at(json, "transfer") - 800.0 / 1000) < 1e-12);

    scene_close(&scene);
}

TEST(only_a_large_send_waits_for_its_receiver)
{
    for (uint64_t bytes = 8; bytes <= 8 << 20; bytes <<= 20) {
        struct scene scene = {built_create(2)};
        put(&scene, 0, call_of(CALL_SEND, 1, 0, bytes), 200, 220);
        region(&scene, 0, "after", 220, 1220);
        region(&scene, 1, "before", 0, 100);
        put(&scene, 1, call_of(CALL_RECV, 0, 0, bytes), 100, 230);
        scene_finish(&scene);
        assert_int_equal(with_speedup(&scene, "before", 0.2), bytes == 8 ? 1220 : 1520);
        scene_close(&scene);
    }
}

static void add_samples(struct scene *scene, uint32_t rank, uint64_t code_address, uint64_t from_ms,
                        uint64_t to_ms)
{
    for (uint64_t ms = from_ms; ms < to_ms; ms++)
        put_sample(&scene->built->ranks[rank],
                   &(struct sample){.ticks = START_TICKS + MS(ms) + MS(1) / 2,
                                    .cpu_ns = MS(1),
                                    .depth = 1,
                                    .frames = {code_address}});
}

TEST(polls_and_sleep_stretch_and_shrink_but_work_between_them_does_not)
{
    for (int works = 0; works < 2; works++) {
        struct scene scene = {built_create(2)};
        scene.built->ranks[1].process.sample_period_ns = MS(1);
        region(&scene, 0, "make", 0, MS(98));
        call(&scene, 0, CALL_SEND, 1, MS(98), MS(98));
        uint64_t request = call(&scene, 1, CALL_IRECV, 0, 0, 0);
        struct signature test = call_of(CALL_TEST, PEER_NONE, TAG_NONE, 0);
        test.flags |= FLAG_POLLING;
        test.site = call_of(CALL_WAIT, 0, 0, 0).site;
        for (uint64_t ms = 0; ms < 100; ms += 10)
            put_event_with(main_thread(scene.built, 1), test, START_TICKS + MS(ms),
                           START_TICKS + MS(ms) + 100, (uint64_t[]){2, 20, 10, 10}, FOLD_VALUES);
        complete(&scene, 1, request, 0, 0, MS(100), MS(100));
        add_samples(&scene, 1, 0x5000, 0, works ? 100 : 0);
        scene_finish(&scene);
        assert_int_equal(with_speedup(&scene, "make", 2), MS(works ? 100 : 51));
        assert_int_equal(with_speedup(&scene, "make", 0.5), MS(works ? 196 : 198));
        scene_close(&scene);
    }
}

TEST(samples_divide_an_interval_and_leave_the_rest_off_the_cpu)
{
    struct scene scene = {built_create(1)};
    struct built_rank *rank = scene.built->ranks;
    rank->process.sample_period_ns = MS(1);
    uint64_t solve = code_address_of(MODULE_SCRIPT, 1);
    put_record(rank, &script_layout, &(struct script_record){solve, 0, 1, "solve(int)", "a.py"});
    put_sample(rank, &(struct sample){.kind = SAMPLE_START, .ticks = START_TICKS});
    add_samples(&scene, 0, solve, 0, 60);
    add_samples(&scene, 0, 0x5000, 60, 80);
    call(&scene, 0, CALL_BARRIER, PEER_NONE, MS(100), MS(100));
    put_sample(rank, &(struct sample){.kind = SAMPLE_STOP, .ticks = START_TICKS + MS(100)});
    scene_finish(&scene);
    assert_int_equal(with_speedup(&scene, "solve", 3), MS(60));
    assert_int_equal(with_speedup(&scene, "[off-CPU]", 2), MS(90));
    struct whatif_answer answer;
    whatif_predict(&scene.trace, scene.merged.summary,
                   &(struct whatif_question){WHATIF_SPEEDUP, "solve", 3}, &answer);
    assert_int_equal(answer.trial.sleep_ns, MS(20) * 60 / 80);
    scene_close(&scene);
}

TEST(a_function_takes_the_sleep_that_was_seen_in_it_and_no_other)
{
    struct scene scene = {built_create(1)};
    struct built_rank *rank = scene.built->ranks;
    rank->process.sample_period_ns = MS(1);
    const uint64_t save = code_address_of(MODULE_SCRIPT, 1);
    put_record(rank, &script_layout, &(struct script_record){save, 0, 1, "save", "a.py"});
    put_sample(rank, &(struct sample){.kind = SAMPLE_START, .ticks = START_TICKS});
    add_samples(&scene, 0, save, 0, 10);
    struct sample blocked = {.ticks = AT(30),
                             .blocked_ns = MS(50),
                             .kind = SAMPLE_BLOCKED,
                             .depth = 2,
                             .frames = {0x5000, save}};
    put_sample(rank, &blocked);
    blocked.ticks = AT(70), blocked.blocked_ns = MS(20), blocked.depth = 1;
    put_sample(rank, &blocked);
    add_samples(&scene, 0, 0x5000, 80, 100);
    call(&scene, 0, CALL_BARRIER, PEER_NONE, MS(100), MS(100));
    put_sample(rank, &(struct sample){.kind = SAMPLE_STOP, .ticks = START_TICKS + MS(100)});
    scene_finish(&scene);
    assert_int_equal(with_speedup(&scene, "save", 3), MS(60));
    assert_int_equal(with_speedup(&scene, "[off-CPU]", 2), MS(65));
    assert_int_equal(with_speedup(&scene, "[on-CPU]", 2), MS(85));
    struct whatif_answer answer;
    whatif_predict(&scene.trace, scene.merged.summary,
                   &(struct whatif_question){WHATIF_SPEEDUP, "save", 3}, &answer);
    assert_int_equal(answer.trial.sleep_ns, 0);
    scene_close(&scene);
}

static void reduce(struct scene *scene, uint32_t rank, uint64_t enter_ns, uint64_t exit_ns)
{
    put_record(&scene->built->ranks[rank], &call_layout,
               &(struct call_record){CALL_REDUCE, CLASS_ALL_TO_ONE, "MPI_Reduce"});
    struct signature signature = call_of(CALL_BCAST, 0, 0, 8);
    signature.call = CALL_REDUCE;
    put(scene, rank, signature, enter_ns, exit_ns);
}

/* mpi4py reduces objects with messages, and then broadcasts the result. */
TEST(work_that_one_rank_does_alone_is_halved_whatever_calls_follow)
{
    for (int calls = 0; calls < 3; calls++) {
        struct scene scene = {built_create(2)};
        for (uint64_t ns = 0; ns < 3000; ns += 1000) {
            region(&scene, 0, "alone", ns, ns + 1000);
            if (calls == 0) {
                reduce(&scene, 0, ns + 1000, ns + 1000);
                reduce(&scene, 1, ns, ns);
            } else {
                call(&scene, 0, CALL_RECV, 1, ns + 1000, ns + 1000);
                call(&scene, 1, CALL_SEND, 0, ns, ns);
            }
            call(&scene, 0, calls < 2 ? CALL_BCAST : CALL_SEND, calls < 2 ? 0 : 1, ns + 1000,
                 ns + 1000);
            call(&scene, 1, calls < 2 ? CALL_BCAST : CALL_RECV, 0, ns, ns + 1000);
            for (uint32_t rank = 0; rank < 2 && calls == 0; rank++)
                call(&scene, rank, CALL_BARRIER, PEER_NONE, ns + 1000, ns + 1000);
        }
        scene_finish(&scene);
        assert_int_equal(predict(&scene, WHATIF_BALANCE, "alone", 0).predicted_ns, 1500);
        assert_int_equal(predict(&scene, WHATIF_TRIM, "alone", 0).predicted_ns, 0);
        scene_close(&scene);
    }
}

TEST(each_step_is_levelled_without_a_collective_to_mark_it)
{
    struct scene scene = {built_create(2)};
    for (uint64_t step = 0; step < 4; step++) {
        for (uint32_t rank = 0; rank < 2; rank++) {
            const uint64_t done_ns = step * 300 + (rank == step % 2 ? 300 : 100);
            region(&scene, rank, "work", step * 300, done_ns);
            call(&scene, rank, CALL_SEND, !rank, done_ns, done_ns);
            call(&scene, rank, CALL_RECV, !rank, done_ns, step * 300 + 300);
        }
    }
    scene_finish(&scene);
    assert_int_equal(predict(&scene, WHATIF_BALANCE, "work", 0).predicted_ns, 4 * 200);
    assert_int_equal(predict(&scene, WHATIF_TRIM, "work", 0).predicted_ns, 4 * 100);
    scene_close(&scene);
}

/* The calls are 120 us apart, and taking a sample adds 20 us. */
TEST(intervals_that_a_sample_has_lengthened_leave_no_sleep_behind)
{
    struct scene scene = {story_begin(1)};
    struct sample sample = {.depth = 1, .frames = {code_address_of(1, 0x10)}};
    uint64_t ns = 0;
    call(&scene, 0, CALL_BARRIER, PEER_NONE, 0, 0);
    for (int step = 1; step <= 800; step++) {
        ns += step % 8 ? 120000 : 140000;
        call(&scene, 0, CALL_BARRIER, PEER_NONE, ns, ns);
        sample.ticks = START_TICKS + ns - 1000;
        sample.cpu_ns = 7 * 120000 + 140000;
        if (step % 8 == 0)
            put_sample(scene.built->ranks, &sample);
    }
    story_finalize(scene.built);
    scene_open(&scene);
    struct whatif_answer answer;
    whatif_predict(&scene.trace, scene.merged.summary,
                   &(struct whatif_question){WHATIF_SPEEDUP, "app+0x10", 2}, &answer);
    assert_int_equal(answer.trial.named_ns, ns);
    assert_int_equal(answer.trial.times.predicted_ns, ns / 2);
    assert_int_equal(answer.trial.sleep_ns, 0);
    scene_close(&scene);
}

/* Each has 40 ms of work, and rank 1 waits as long again for its core. */
TEST(waiting_for_a_core_is_no_work_to_balance)
{
    struct scene scene = {story_begin(2)};
    put_record(&scene.built->ranks[1], &queueing_layout, &(struct queueing_record){0, MS(40)});
    for (uint32_t rank = 0; rank < 2; rank++) {
        story_work(scene.built, rank, 0x10, 0, 40);
        story_call(scene.built, rank, CALL_BARRIER, PEER_NONE, rank ? 80 : 40, 80);
    }
    story_finalize(scene.built);
    scene_open(&scene);
    assert_int_equal(with_speedup(&scene, "app+0x10", 2), MS(40));
    const struct whatif_question question = {WHATIF_BALANCE, "app+0x10"};
    struct whatif_answer answer;
    whatif_predict(&scene.trace, scene.merged.summary, &question, &answer);
    assert_int_equal(answer.trial.times.predicted_ns, MS(80));
    struct buffer text = {0};
    report_prediction(scene.merged.summary, &question, &answer, true, &text);
    assert_contains(json_text_at(json_parsed(&text), "doubt"), "no core for 33%");
    scene_close(&scene);
}

/* Both take 80 ms, but rank 0's samples have all missed the function. */
TEST(no_slower_run_is_predicted_from_ranks_without_cores)
{
    struct scene scene = {story_begin(2)};
    for (uint32_t rank = 0; rank < 2; rank++) {
        put_record(&scene.built->ranks[rank], &queueing_layout,
                   &(struct queueing_record){0, MS(40)});
        story_work(scene.built, rank, rank ? 0x10 : 0x20, 0, 40);
        story_call(scene.built, rank, CALL_BARRIER, PEER_NONE, 80, 80);
    }
    story_finalize(scene.built);
    scene_open(&scene);
    const struct whatif_question question = {WHATIF_BALANCE, "app+0x10"};
    struct whatif_answer answer;
    struct buffer text = {0};
    whatif_predict(&scene.trace, scene.merged.summary, &question, &answer);
    report_prediction(scene.merged.summary, &question, &answer, false, &text);
    assert_contains(buffer_text(&text), "That cannot be predicted: the ranks had no core for 50%");
    buffer_free(&text);
    scene_close(&scene);
}

/* Rank 1 loses its core for 4 ms, in the 1 ms that it computes. */
TEST(one_mishap_does_not_make_an_idle_rank_slow)
{
    struct scene scene = {story_begin(2)};
    put_record(&scene.built->ranks[1], &queueing_layout, &(struct queueing_record){0, MS(4)});
    story_work(scene.built, 0, 0x10, 0, 400);
    story_work(scene.built, 1, 0x20, 0, 1);
    for (uint32_t rank = 0; rank < 2; rank++)
        story_call(scene.built, rank, CALL_BARRIER, PEER_NONE, rank ? 5 : 400, 400);
    story_finalize(scene.built);
    scene_open(&scene);
    assert_in_range(predict(&scene, WHATIF_BALANCE, "app+0x10", 0).predicted_ns, MS(205), MS(215));
    scene_close(&scene);
}

/* Rank 0 works for 20 ms on each side of a pause of 50. */
TEST(only_a_pause_that_holds_communication_prevents_a_replay)
{
    for (int communicates = 0; communicates < 2; communicates++) {
        struct scene scene = {story_begin(2)};
        story_pause(scene.built, 0, 20, 70);
        story_work(scene.built, 0, 0x10, 0, 20);
        put_sample(scene.built->ranks,
                   &(struct sample){.kind = SAMPLE_PAUSED, .ticks = AT(69), .cpu_ns = MS(50)});
        story_work(scene.built, 0, 0x10, 70, 90);
        for (uint32_t rank = 0; rank < 2; rank++) {
            if (communicates)
                story_call(scene.built, rank, CALL_BARRIER, PEER_NONE, 30, 31);
            story_call(scene.built, rank, CALL_BARRIER, PEER_NONE, rank ? 40 : 90, 90);
        }
        story_finalize(scene.built);
        scene_open(&scene);
        struct whatif_answer answer;
        whatif_predict(&scene.trace, scene.merged.summary,
                       &(struct whatif_question){WHATIF_SPEEDUP, "app+0x10", 2}, &answer);
        if (communicates)
            assert_contains(scene.error.text, "paused while it communicated");
        else
            assert_int_equal(answer.trial.times.predicted_ns, MS(70));
        assert_int_equal(replay_in_merge(&scene.built->run, &scene.merged), !communicates);
        scene_close(&scene);
    }
}

/* Both ranks spend 600 ns in a local call, and 200 in a fold of readings of the clock. */
TEST(local_calls_lower_transfer_and_survive_an_ideal_network)
{
    struct scene scene = {built_create(2)};
    for (uint32_t rank = 0; rank < 2; rank++) {
        put_record(&scene.built->ranks[rank], &call_layout,
                   &(struct call_record){CALL_PACK, CLASS_LOCAL, "MPI_Pack"});
        put_event_with(main_thread(scene.built, rank), call_of(CALL_TEST, PEER_NONE, TAG_NONE, 0),
                       START_TICKS + 50, START_TICKS + 350, (uint64_t[]){10, 200, 20, 20},
                       FOLD_VALUES);
        put(&scene, rank, (struct signature){0x10, .peer = PEER_NONE, .call = CALL_PACK}, 400,
            1000);
    }
    scene_finish(&scene);
    struct whatif_answer answer;
    whatif_predict(&scene.trace, scene.merged.summary,
                   &(struct whatif_question){WHATIF_IDEAL_NETWORK}, &answer);
    assert_int_equal(answer.trial.times.predicted_ns, 1000);
    assert_int_equal(answer.trial.ideal.predicted_ns, 200);
    assert_true(replay_in_merge(&scene.built->run, &scene.merged));
    assert_float_equal(json_number_at(json_of(&scene.merged), "efficiency.serialisation"), 1, 1e-6);
    assert_float_equal(json_number_at(json_of(&scene.merged), "efficiency.transfer"), 0.2, 1e-6);
    scene_close(&scene);
}

TEST(links_that_form_a_circle_do_not_hang_the_replay)
{
    struct scene scene = {built_create(2)};
    for (uint32_t rank = 0; rank < 2; rank++) {
        region(&scene, rank, "a", 0, 100);
        call(&scene, rank, CALL_RECV, !rank, 100, 200);
        call(&scene, rank, CALL_SEND, !rank, 300, 400);
    }
    scene_finish(&scene);
    assert_int_equal(with_speedup(&scene, "a", 1), 400);
    scene_close(&scene);
}

/* Rank 1 tests two requests by turns, of which one is long done. Its other thread listens to the
 * end, and is told to stop through memory. */
TEST(a_wait_shrinks_whatever_its_loop_calls_and_whoever_listens)
{
    struct scene scene = {built_create(2)};
    struct signature poll = call_of(CALL_TEST, PEER_NONE, TAG_NONE, 0);
    const struct signature done = {poll.site, .call = CALL_TEST};
    poll.flags |= FLAG_POLLING;
    region(&scene, 0, "work", 0, 100000);
    call(&scene, 0, CALL_SEND, 1, 100000, 100000);
    const uint64_t request = call(&scene, 1, CALL_IRECV, 0, 0, 0);
    for (uint64_t ns = 0; ns <= 100000; ns += 100) {
        put(&scene, 1, poll, ns, ns + 40);
        put(&scene, 1, done, ns + 50, ns + 90);
    }
    complete(&scene, 1, request, 0, 0, 100100, 100200);
    put_record(&scene.built->ranks[1], &relay_layout, &(struct relay_record){1});
    put_event(&scene.built->ranks[1].threads[1], poll, START_TICKS, START_TICKS + 100200);
    scene_finish(&scene);
    struct whatif_answer answer;
    whatif_predict(&scene.trace, scene.merged.summary,
                   &(struct whatif_question){WHATIF_SPEEDUP, "work", 2}, &answer);
    assert_int_equal(answer.trial.times.predicted_ns, 50200);
    scene_close(&scene);
}

/* Rank 1 waits for rank 0's work in a receive, and both then meet in a barrier. */
TEST(a_rank_without_work_gets_its_share_before_the_call_that_waited)
{
    struct scene scene = {built_create(2)};
    const uint64_t request = call(&scene, 0, CALL_ISEND, 1, 0, 0);
    region(&scene, 0, "work", 0, 100000);
    call(&scene, 0, CALL_BARRIER, PEER_NONE, 100000, 100100);
    complete(&scene, 0, request, 1, 0, 100100, 100100);
    call(&scene, 1, CALL_RECV, 0, 0, 100050);
    call(&scene, 1, CALL_BARRIER, PEER_NONE, 100050, 100100);
    scene_finish(&scene);
    struct whatif_answer answer;
    whatif_predict(&scene.trace, scene.merged.summary,
                   &(struct whatif_question){WHATIF_BALANCE, "work"}, &answer);
    assert_int_equal(answer.trial.times.predicted_ns, 50100);
    scene_close(&scene);
}

/* Rank 1 waits for rank 0 to come back to its send. Balancing would keep that away for longer. */
TEST(a_slower_balance_that_hinges_on_progress_is_no_prediction)
{
    struct scene scene = {built_create(2)};
    const uint64_t request = call(&scene, 0, CALL_ISEND, 1, 0, 0);
    region(&scene, 0, "work", 0, 40000);
    complete(&scene, 0, request, 1, 0, 40000, 40000);
    region(&scene, 0, "other", 40000, 140000);
    call(&scene, 1, CALL_RECV, 0, 0, 40000);
    region(&scene, 1, "work", 40000, 140000);
    scene_finish(&scene);
    struct whatif_answer answer;
    whatif_predict(&scene.trace, scene.merged.summary,
                   &(struct whatif_question){WHATIF_BALANCE, "work"}, &answer);
    assert_true(answer.hinges_on_progress && answer.is_void);
    scene_close(&scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_saving_ends_where_another_rank_becomes_critical),
        cmocka_unit_test(balance_helps_ranks_that_take_turns),
        cmocka_unit_test(balance_gives_a_relay_no_work),
        cmocka_unit_test(an_ideal_network_leaves_the_serial_work),
        cmocka_unit_test(only_a_large_send_waits_for_its_receiver),
        cmocka_unit_test(polls_and_sleep_stretch_and_shrink_but_work_between_them_does_not),
        cmocka_unit_test(samples_divide_an_interval_and_leave_the_rest_off_the_cpu),
        cmocka_unit_test(work_that_one_rank_does_alone_is_halved_whatever_calls_follow),
        cmocka_unit_test(each_step_is_levelled_without_a_collective_to_mark_it),
        cmocka_unit_test(a_function_takes_the_sleep_that_was_seen_in_it_and_no_other),
        cmocka_unit_test(intervals_that_a_sample_has_lengthened_leave_no_sleep_behind),
        cmocka_unit_test(waiting_for_a_core_is_no_work_to_balance),
        cmocka_unit_test(no_slower_run_is_predicted_from_ranks_without_cores),
        cmocka_unit_test(one_mishap_does_not_make_an_idle_rank_slow),
        cmocka_unit_test(only_a_pause_that_holds_communication_prevents_a_replay),
        cmocka_unit_test(local_calls_lower_transfer_and_survive_an_ideal_network),
        cmocka_unit_test(links_that_form_a_circle_do_not_hang_the_replay),
        cmocka_unit_test(a_wait_shrinks_whatever_its_loop_calls_and_whoever_listens),
        cmocka_unit_test(a_rank_without_work_gets_its_share_before_the_call_that_waited),
        cmocka_unit_test(a_slower_balance_that_hinges_on_progress_is_no_prediction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
