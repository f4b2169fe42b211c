#include <stdlib.h>

#include "analysis/engine/pages.h"
#include "output/answers/answers.h"
#include "query/scenes.h"
#include "support/story.h"

/* `expected` is the chain's events, and then why it ends. */
static void check_chain(struct scene *scene, const char *event, uint64_t hops, const char *expected)
{
    struct backtrace_request request = {.max_hops = hops};
    assert_true(backtrace_parse_event(event, &request));
    FILE *file = tmpfile();
    assert_int_equal(report_backtrace(&scene->trace, &request, true, file), 0);
    rewind(file);
    json_t *answer = json_loadf(file, 0, NULL);
    struct buffer chain = {0};
    const json_t *hop;
    for (size_t i = 0; (hop = json_array_get(json_at(answer, "hops"), i)); i++)
        buffer_format(&chain, "%s ", json_text_at(hop, "event"));
    buffer_format(&chain, "%s", json_text_at(answer, "end"));
    assert_string_equal(buffer_text(&chain), expected);
    buffer_free(&chain);
    json_decref(answer);
    fclose(file);
}

TEST(passes_through_a_forwarding_rank_and_stops_for_the_true_reason)
{
    struct scene scene = {built_create(3)};
    call(&scene, 0, CALL_SEND, 1, 100, 110);
    probe(&scene, 1, 0, 10, 115);
    call(&scene, 1, CALL_RECV, 0, 116, 120);
    call(&scene, 1, CALL_SEND, 2, 200, 210);
    call(&scene, 2, CALL_RECV, 1, 10, 220);
    scene_finish(&scene);
    check_chain(&scene, "r2t0e0", 3, "r2t0e0 r1t0e2 r1t0e1 r0t0e0 start of run");
    check_chain(&scene, "r2t0e0", 2, "r2t0e0 r1t0e2 r1t0e1 hop limit");
    check_chain(&scene, "r1t0e0", 9, "r1t0e0 r0t0e0 start of run");
    scene_close(&scene);
}

TEST(a_collective_leads_to_the_last_to_arrive_and_a_broadcast_to_its_root)
{
    struct scene scene = {built_create(3)};
    call(&scene, 0, CALL_BCAST, 1, 30, 40);
    call(&scene, 1, CALL_BCAST, 1, 10, 15);
    call(&scene, 2, CALL_BCAST, 1, 20, 25);
    call(&scene, 0, CALL_BARRIER, PEER_NONE, 90, 100);
    call(&scene, 1, CALL_BARRIER, PEER_NONE, 50, 100);
    call(&scene, 2, CALL_BARRIER, PEER_NONE, 60, 100);
    scene_finish(&scene);
    check_chain(&scene, "r2t0e1", 9, "r2t0e1 r0t0e1 r0t0e0 r1t0e0 start of run");
    check_chain(&scene, "r0t0e1", 9, "r0t0e1 r0t0e0 r1t0e0 start of run");
    scene_close(&scene);
}

TEST(of_several_receives_in_a_call_the_latest_is_the_cause)
{
    struct scene scene = {built_create(3)};
    uint64_t first = call(&scene, 0, CALL_IRECV, 1, 1, 2);
    uint64_t second = call(&scene, 0, CALL_IRECV, 2, 3, 4);
    complete(&scene, 0, first, 1, 0, 5, 100);
    complete(&scene, 0, second, 2, FLAG_PART, 100, 100);
    mark(&scene, 0, EVENT_BEGIN, "outer", 110);
    region(&scene, 0, "earlier", 112, 114);
    region(&scene, 0, "inner", 120, 130);
    call(&scene, 1, CALL_SEND, 0, 90, 91);
    call(&scene, 2, CALL_SEND, 0, 20, 21);
    scene_finish(&scene);
    check_chain(&scene, "r0t0e7", 9, "r0t0e7 r0t0e4 r0t0e2 r1t0e0 start of run");
    check_chain(&scene, "r0t0e3", 9, "r0t0e3 r2t0e0 start of run");
    scene_close(&scene);
}

TEST(passes_through_a_thread_that_only_sends)
{
    struct scene scene = {built_create(3)};
    call(&scene, 0, CALL_SEND, 1, 10, 11);
    call(&scene, 0, CALL_SEND, 1, 70, 71);
    call(&scene, 1, CALL_RECV, 0, 5, 20);
    call(&scene, 1, CALL_RECV, 0, 25, 80);
    put_event(&scene.built->ranks[1].threads[1], call_of(CALL_SEND, 2, 0, 8), START_TICKS + 50,
              START_TICKS + 51);
    call(&scene, 2, CALL_RECV, 1, 5, 60);
    scene_finish(&scene);
    check_chain(&scene, "r2t0e0", 9, "r2t0e0 r1t1e0 r1t0e0 r0t0e0 start of run");
    scene_close(&scene);
}

TEST(tells_a_cut_stream_from_an_unmatched_receive)
{
    for (int killed = 0; killed < 2; killed++) {
        struct scene scene = {built_create(2)};
        call(&scene, 0, CALL_RECV, 1, 5, 20);
        call(&scene, 0, CALL_SEND, 1, 30, 31);
        call(&scene, 0, CALL_RECV, PEER_OUTSIDE, 40, 50);
        if (killed)
            built_kill(scene.built);
        else
            built_finalize(scene.built, 0);
        scene_open(&scene);
        check_chain(&scene, "r0t0e1", 9,
                    killed ? "r0t0e1 r0t0e0 stream cut" : "r0t0e1 r0t0e0 unmatched");
        check_chain(&scene, "r0t0e2", 9, "r0t0e2 other job");
        scene_close(&scene);
    }
}

TEST(links_that_form_a_circle_end_the_chain)
{
    struct scene scene = {built_create(2)};
    for (uint32_t rank = 0; rank < 2; rank++) {
        call(&scene, rank, CALL_RECV, !rank, 10, 20);
        call(&scene, rank, CALL_SEND, !rank, 30, 40);
    }
    scene_finish(&scene);
    check_chain(&scene, "r0t0e0", UINT64_MAX,
                "r0t0e0 r1t0e1 r1t0e0 r0t0e1 r0t0e0 r1t0e1 r1t0e0 r0t0e1 r0t0e0 circle");
    scene_close(&scene);
}

TEST(pages_keep_more_than_their_cache_holds)
{
    struct scene scene = {built_create(1)};
    struct pages pages;
    pages_open(&pages, &scene.built->run, 1, &scene.error);
    for (uint64_t place = 0; place < 3000000; place += 100)
        pages_set_number(&pages, place, -(int64_t)place);
    for (uint64_t place = 0; place < 4000000; place += 50)
        assert_int_equal(pages_number(&pages, place),
                         place % 100 || place >= 3000000 ? 0 : -(int64_t)place);
    assert_string_equal(scene.error.text, "");
    pages_close(&pages);
    built_destroy(scene.built);
}

/* The communicator has the ranks in reverse, so that rank 0 needs both others, and rank 2 none. */
TEST(a_scan_follows_the_order_of_its_communicator)
{
    const uint64_t reversed = 77;
    const uint64_t enter_ns[] = {10, 20, 90};
    struct scene scene = {built_create(3)};
    for (uint32_t rank = 0; rank < 3; rank++) {
        struct built_rank *built = &scene.built->ranks[rank];
        put_record(built, &call_layout, &(struct call_record){CALL_SCAN, CLASS_PREFIX, "MPI_Scan"});
        put_record(built, &communicator_layout,
                   &(struct communicator_record){reversed, .rank = 2 - rank, .members = 3});
        struct signature scan = call_of(CALL_ALLREDUCE, PEER_NONE, 0, 8);
        scan.call = CALL_SCAN;
        scan.object = reversed;
        put(&scene, rank, scan, enter_ns[rank], 100);
    }
    scene_finish(&scene);
    check_chain(&scene, "r0t0e0", 9, "r0t0e0 r2t0e0 start of run");
    check_chain(&scene, "r1t0e0", 9, "r1t0e0 r2t0e0 start of run");
    check_chain(&scene, "r2t0e0", 9, "r2t0e0 start of run");
    scene_close(&scene);
}

TEST(a_call_of_which_one_receive_has_no_send_is_not_blamed_on_another)
{
    struct scene scene = {built_create(3)};
    uint64_t sent = call(&scene, 0, CALL_ISEND, 1, 1, 2);
    uint64_t linked = call(&scene, 0, CALL_IRECV, 1, 3, 4);
    uint64_t lone = call(&scene, 0, CALL_IRECV, 2, 5, 6);
    complete(&scene, 0, sent, PEER_NONE, 0, 7, 100);
    complete(&scene, 0, linked, 1, FLAG_PART, 100, 100);
    complete(&scene, 0, lone, 2, FLAG_PART, 100, 100);
    call(&scene, 1, CALL_SEND, 0, 20, 21);
    scene_finish(&scene);
    check_chain(&scene, "r0t0e3", 9, "r0t0e3 unmatched");
    scene_close(&scene);
}

TEST(a_probe_of_what_was_sent_in_a_pause_says_so)
{
    struct scene scene = {built_create(2)};
    story_pause(scene.built, 0, 1, 3);
    call(&scene, 0, CALL_SEND, 1, MS(2), MS(2) + 1);
    call(&scene, 0, CALL_SEND, PEER_NONE, MS(6), MS(7));
    probe(&scene, 1, 0, 10, MS(4));
    call(&scene, 1, CALL_RECV, 0, MS(4), MS(5));
    scene_finish(&scene);
    check_chain(&scene, "r1t0e0", 9, "r1t0e0 recording paused");
    scene_close(&scene);
}

/* The second receive is made by a callback of the first send, so it came after that began. */
TEST(a_kept_search_does_not_answer_for_an_earlier_time)
{
    struct scene scene = {built_create(2)};
    struct signature nested = call_of(CALL_RECV, 1, 0, 8);
    nested.flags |= FLAG_NESTED;
    call(&scene, 1, CALL_SEND, 0, 1, 2);
    call(&scene, 1, CALL_SEND, 0, 3, 4);
    call(&scene, 0, CALL_RECV, 1, 10, 20);
    put(&scene, 0, nested, 40, 50);
    call(&scene, 0, CALL_SEND, PEER_NONE, 30, 60);
    call(&scene, 0, CALL_SEND, PEER_NONE, 70, 80);
    scene_finish(&scene);
    struct causes causes = {&scene.trace};
    struct chain_end end;
    for (uint64_t position = 3; position >= 2; position--) {
        struct hop hop = {position, RELATION_START};
        assert_true(cause_of(&causes, &hop, &end));
        assert_int_equal(hop.position, position - 2);
    }
    scene_close(&scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(passes_through_a_forwarding_rank_and_stops_for_the_true_reason),
        cmocka_unit_test(a_collective_leads_to_the_last_to_arrive_and_a_broadcast_to_its_root),
        cmocka_unit_test(of_several_receives_in_a_call_the_latest_is_the_cause),
        cmocka_unit_test(passes_through_a_thread_that_only_sends),
        cmocka_unit_test(tells_a_cut_stream_from_an_unmatched_receive),
        cmocka_unit_test(links_that_form_a_circle_end_the_chain),
        cmocka_unit_test(pages_keep_more_than_their_cache_holds),
        cmocka_unit_test(a_scan_follows_the_order_of_its_communicator),
        cmocka_unit_test(a_call_of_which_one_receive_has_no_send_is_not_blamed_on_another),
        cmocka_unit_test(a_probe_of_what_was_sent_in_a_pause_says_so),
        cmocka_unit_test(a_kept_search_does_not_answer_for_an_earlier_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
