/* The rules of what a call depends on, as the waits and a replay both see them. */

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "query/replay/whatif.h"
#include "query/scenes.h"

#define TAIL_NS 1000000 /* Work that makes its rank the last to end. */

static int64_t waited_ns(const struct scene *scene, uint32_t rank)
{
    return ns_at(json_array_get(json_at(json_of(&scene->merged), "ranks"), rank), "wait_s");
}

static int64_t waits_of_kind(const struct scene *scene, const char *kind)
{
    size_t index;
    const json_t *row;
    json_array_foreach (json_at(json_of(&scene->merged), "waits"), index, row)
        if (strcmp(json_text_at(row, "kind"), kind) == 0)
            return ns_at(row, "time_s");
    return 0;
}

static int64_t with_speedup(struct scene *scene, const char *name, double factor)
{
    struct whatif_answer answer;
    whatif_predict(&scene->trace, scene->merged.summary,
                   &(struct whatif_question){WHATIF_SPEEDUP, name, factor}, &answer);
    assert_string_equal(scene->error.text, "");
    return answer.trial.times.predicted_ns;
}

/* On a communicator of four, whose places run against the ranks. */
static void scan(struct scene *scene, uint32_t place, const char *work, uint64_t enter_ns,
                 uint64_t exit_ns)
{
    const uint32_t rank = 3 - place;
    struct signature signature = call_of(CALL_ALLREDUCE, PEER_NONE, 0, 8);
    signature.call = CALL_SCAN;
    signature.object = 77;
    put_record(&scene->built->ranks[rank], &call_layout,
               &(struct call_record){CALL_SCAN, CLASS_PREFIX, "MPI_Scan"});
    put_record(&scene->built->ranks[rank], &communicator_layout,
               &(struct communicator_record){signature.object, .rank = place, .members = 4});
    region(scene, rank, work, 0, enter_ns);
    put(scene, rank, signature, enter_ns, exit_ns);
}

TEST(a_member_of_a_scan_waits_only_for_those_before_it)
{
    const uint64_t enter_ns[] = {300, 100, 500, 200};
    const int64_t waits_ns[] = {0, 200, 0, 300};
    struct scene scene = {built_create(4)};
    for (uint32_t place = 0; place < 4; place++)
        scan(&scene, place, "work", enter_ns[place], 600);
    scene_finish(&scene);
    for (uint32_t place = 0; place < 4; place++)
        assert_int_equal(waited_ns(&scene, 3 - place), waits_ns[place]);
    scene_close(&scene);
}

/* The third leaves before the first enters. It saw the second enter, and then the fourth. */
TEST(a_member_that_leaves_a_scan_early_also_waits_only_for_those_before_it)
{
    struct scene scene = {built_create(4)};
    scan(&scene, 0, "work", 400, 600);
    scan(&scene, 1, "work", 200, 600);
    scan(&scene, 2, "work", 100, 300);
    scan(&scene, 3, "work", 250, 600);
    scene_finish(&scene);
    assert_int_equal(waits_of_kind(&scene, "collective"), 0 + 200 + 100 + 150);
    scene_close(&scene);
}

/* The third member comes at 1000 or at 100, for 500. In the second case the first is the last. */
TEST(a_replayed_scan_holds_up_only_the_members_after_a_late_one)
{
    const uint64_t enter_ns[] = {300, 100, 500, 200};
    for (uint32_t watched = 0; watched < 4; watched++) {
        struct scene scene = {built_create(4)};
        for (uint32_t place = 0; place < 4; place++)
            scan(&scene, place, place == 2 ? "changed" : "work", enter_ns[place], 600);
        region(&scene, 3 - watched, "tail", 600, 600 + TAIL_NS);
        scene_finish(&scene);
        assert_int_equal(with_speedup(&scene, "changed", 0.5),
                         TAIL_NS + (watched < 2 ? 600 : 1100));
        assert_int_equal(with_speedup(&scene, "changed", 5), TAIL_NS + (watched < 2 ? 600 : 400));
        scene_close(&scene);
    }
}

/* The root leaves at once. Of the others, one came before it and one after. */
TEST(a_replayed_broadcast_holds_up_its_members_but_not_its_root)
{
    const uint64_t times_ns[][2] = {{100, 350}, {300, 310}, {500, 520}};
    for (uint32_t watched = 0; watched < 3; watched++) {
        struct scene scene = {built_create(3)};
        for (uint32_t rank = 0; rank < 3; rank++) {
            region(&scene, rank, rank == 1 ? "root" : "other", 0, times_ns[rank][0]);
            call(&scene, rank, CALL_BCAST, 1, times_ns[rank][0], times_ns[rank][1]);
        }
        region(&scene, watched, "tail", times_ns[watched][1], times_ns[watched][1] + TAIL_NS);
        scene_finish(&scene);
        assert_int_equal(with_speedup(&scene, "root", 0.5) - TAIL_NS,
                         ((int64_t[]){650, 610, 620}[watched]));
        assert_int_equal(with_speedup(&scene, "other", 0.25) - TAIL_NS,
                         ((int64_t[]){450, 310, 2020}[watched]));
        scene_close(&scene);
    }
}

/* The send begins at 1000, the receive `late_ns` after it, and both end 1000 after that. */
static void send_to_late_receiver(struct scene *scene, uint64_t bytes, uint64_t late_ns)
{
    const uint64_t end_ns = 2000 + late_ns;
    put(scene, 0, call_of(CALL_SEND, 1, 0, bytes), 1000, end_ns);
    region(scene, 0, "tail", end_ns, end_ns + TAIL_NS);
    region(scene, 1, "before", 0, 1000 + late_ns);
    put(scene, 1, call_of(CALL_RECV, 0, 0, bytes), 1000 + late_ns, end_ns);
    scene_finish(scene);
}

TEST(a_send_of_up_to_256_bytes_waits_only_once_it_has_lasted_20_microseconds)
{
    const struct {
        uint64_t bytes, late_ns;
        bool waits;
    } cases[] = {{256, 19990, false}, {256, 20010, true}, {0, 500, false}, {257, 500, true}};
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        const int64_t late_ns = (int64_t)cases[i / 2].late_ns;
        const bool waits = cases[i / 2].waits;
        struct scene scene = {built_create(2)};
        scene.built->ranks[1].process.clock_domain = i % 2;
        send_to_late_receiver(&scene, cases[i / 2].bytes, cases[i / 2].late_ns);
        assert_int_equal(waits_of_kind(&scene, "late_receiver"), waits ? late_ns : 0);
        assert_int_equal(with_speedup(&scene, "before", 0.5),
                         TAIL_NS + 2000 + late_ns + (waits ? 1000 + late_ns : 0));
        scene_close(&scene);
    }
}

static struct anchor read_fast_counter(const void *clock, uint64_t ticks)
{
    (void)clock;
    const int64_t ns = (int64_t)(ticks + 3) / 4;
    return (struct anchor){4 * (uint64_t)ns, ns, ns};
}

/* Here the scene's times are ticks, of which four make a nanosecond. */
TEST(those_20_microseconds_do_not_depend_on_the_counters_rate)
{
    for (uint64_t late_ns = 19900; late_ns <= 20100; late_ns += 200) {
        struct scene scene = {built_create(2)};
        scene.built->ranks[0].read_clocks = scene.built->ranks[1].read_clocks = read_fast_counter;
        send_to_late_receiver(&scene, 8, 4 * late_ns);
        assert_int_equal(waits_of_kind(&scene, "late_receiver"), late_ns > 20000 ? late_ns : 0);
        scene_close(&scene);
    }
}

/* The receive came first. It is then put off until 1500, and the send took 20. */
TEST(a_send_needs_a_receiver_that_was_early_only_from_64_kib)
{
    for (uint64_t bytes = 65535; bytes <= 65536; bytes++) {
        struct scene scene = {built_create(2)};
        put(&scene, 0, call_of(CALL_SEND, 1, 0, bytes), 200, 220);
        region(&scene, 0, "tail", 220, 220 + TAIL_NS);
        region(&scene, 1, "before", 0, 150);
        put(&scene, 1, call_of(CALL_RECV, 0, 0, bytes), 150, 230);
        scene_finish(&scene);
        assert_int_equal(with_speedup(&scene, "before", 0.1),
                         TAIL_NS + (bytes == 65536 ? 1520 : 220));
        scene_close(&scene);
    }
}

/* In each lap, every rank receives what its neighbour sends only later. */
TEST(a_replay_breaks_each_circle_of_wrong_links_and_plays_what_follows)
{
    struct scene scene = {built_create(3)};
    for (uint32_t rank = 0; rank < 3; rank++) {
        for (uint64_t ns = 0; ns < 5000; ns += 1000) {
            region(&scene, rank, "work", ns, ns + 100);
            call(&scene, rank, CALL_RECV, (int32_t)(rank + 2) % 3, ns + 100, ns + 200);
            call(&scene, rank, CALL_SEND, (int32_t)(rank + 1) % 3, ns + 300, ns + 1000);
        }
    }
    scene_finish(&scene);
    assert_int_equal(with_speedup(&scene, "work", 2), 5000 - 5 * 50);
    assert_int_equal(with_speedup(&scene, "work", 0.5), 5000 + 5 * 100);
    scene_close(&scene);
}

TEST(a_replay_breaks_a_circle_through_a_collective)
{
    for (uint32_t sender = 0; sender < 2; sender++) {
        struct scene scene = {built_create(2)};
        for (uint32_t rank = 0; rank < 2; rank++)
            region(&scene, rank, "work", 0, 100);
        call(&scene, sender, CALL_BARRIER, PEER_NONE, 100, 400);
        call(&scene, sender, CALL_SEND, !sender, 500, 600);
        call(&scene, !sender, CALL_RECV, (int32_t)sender, 100, sender ? 200 : 700);
        call(&scene, !sender, CALL_BARRIER, PEER_NONE, sender ? 300 : 800, sender ? 400 : 900);
        for (uint32_t rank = 0; rank < 2; rank++)
            region(&scene, rank, "work", 1000, 1200);
        scene_finish(&scene);
        assert_int_equal(with_speedup(&scene, "work", 2), 1200 - 50 - 100);
        scene_close(&scene);
    }
}

/* To rank 2. */
static void reduce(struct scene *scene, uint32_t rank, uint64_t enter_ns, uint64_t exit_ns)
{
    struct signature signature = call_of(CALL_BCAST, 2, 0, 8);
    signature.call = CALL_SCAN + 1;
    put_record(&scene->built->ranks[rank], &call_layout,
               &(struct call_record){signature.call, CLASS_ALL_TO_ONE, "MPI_Reduce"});
    put(scene, rank, signature, enter_ns, exit_ns);
}

TEST(only_the_root_of_a_reduction_needs_the_others)
{
    struct scene scene = {built_create(3)};
    region(&scene, 2, "root", 0, 100);
    reduce(&scene, 2, 100, 520);
    reduce(&scene, 1, 200, 210);
    reduce(&scene, 0, 500, 510);
    region(&scene, 0, "tail", 510, 510 + TAIL_NS);
    scene_finish(&scene);
    assert_int_equal(waits_of_kind(&scene, "collective"), 400);
    assert_int_equal(with_speedup(&scene, "root", 0.1), 510 + TAIL_NS);
    scene_close(&scene);
}

TEST(in_each_reduction_a_contributor_waits_for_one_that_came_while_it_was_there)
{
    struct scene scene = {built_create(3)};
    for (uint64_t ns = 0; ns < 300; ns += 100) {
        reduce(&scene, 0, ns + 5, ns + 22);
        reduce(&scene, 1, ns + 20, ns + 21);
        reduce(&scene, 2, ns + 70, ns + 71);
    }
    scene_finish(&scene);
    assert_int_equal(waits_of_kind(&scene, "collective"), 3 * 15);
    scene_close(&scene);
}

/* The clocks put the send after the end of the receive, which is then put off until 250. */
TEST(a_replayed_receive_does_not_end_before_it_begins)
{
    struct scene scene = {built_create(2)};
    region(&scene, 1, "before", 0, 100);
    call(&scene, 1, CALL_RECV, 0, 100, 200);
    region(&scene, 1, "tail", 200, 200 + TAIL_NS);
    call(&scene, 0, CALL_SEND, 1, 300, 310);
    scene_finish(&scene);
    assert_in_range(with_speedup(&scene, "before", 0.4), 249 + TAIL_NS, 250 + TAIL_NS);
    scene_close(&scene);
}

static int64_t on_ideal_network(struct scene *scene)
{
    struct whatif_answer answer;
    whatif_predict(&scene->trace, scene->merged.summary,
                   &(struct whatif_question){WHATIF_IDEAL_NETWORK}, &answer);
    return answer.trial.times.predicted_ns;
}

TEST(an_ideal_network_needs_no_sender_to_come_back)
{
    struct scene scene = {built_create(2)};
    const uint64_t request = call(&scene, 0, CALL_ISEND, 1, 10, 20);
    complete(&scene, 0, request, 1, 0, 50000, 50030);
    call(&scene, 1, CALL_RECV, 0, 100, 50030);
    region(&scene, 1, "tail", 50030, 50030 + TAIL_NS);
    scene_finish(&scene);
    assert_int_equal(waits_of_kind(&scene, "late_progress"), 50000 - 100);
    assert_int_equal(on_ideal_network(&scene), 100 + TAIL_NS);
    scene_close(&scene);
}

TEST(a_replay_counts_a_region_within_itself_once)
{
    struct scene scene = {built_create(1)};
    mark(&scene, 0, EVENT_BEGIN, "work", 0);
    region(&scene, 0, "work", 100, 200);
    mark(&scene, 0, EVENT_END, "work", 300);
    scene_finish(&scene);
    assert_int_equal(with_speedup(&scene, "work", 2), 150);
    scene_close(&scene);
}

/* Of 100, the outer call takes 60. Its time before the inner one may count as work. */
TEST(an_ideal_network_saves_the_time_of_a_callbacks_call_once)
{
    struct scene scene = {built_create(1)};
    struct signature inner = call_of(CALL_SEND, PEER_NONE, 0, 8);
    inner.flags |= FLAG_NESTED;
    put(&scene, 0, inner, 15, 40);
    call(&scene, 0, CALL_SEND, PEER_NONE, 10, 70);
    region(&scene, 0, "tail", 70, 100);
    scene_finish(&scene);
    assert_in_range(on_ideal_network(&scene), 40, 45);
    scene_close(&scene);
}

TEST(a_hand_over_needs_timed_ends_and_outranks_the_clocks_only_with_data)
{
    for (uint64_t kind = HANDOVER_POST; kind <= HANDOVER_FLOW; kind++) {
        const struct party timed = {kind};
        const struct party untimed = {kind, .flags = PARTY_UNTIMED};
        struct dependency found;
        assert_false(handover_dependency(&(struct handover){&untimed, &timed}, &found));
        assert_false(handover_dependency(&(struct handover){&timed, &untimed}, &found));
        assert_true(handover_dependency(&(struct handover){&timed, &timed}, &found));
        assert_int_equal(found.tie == TIE_NEEDED, kind == HANDOVER_COMPLETE ||
                                                      kind == HANDOVER_FLAG ||
                                                      kind == HANDOVER_FLOW);
    }
}

TEST(a_copy_without_the_first_events_links_no_epochs)
{
    struct scene scene = {built_create(2)};
    for (uint32_t rank = 0; rank < 2; rank++) {
        struct signature member = call_of(rank ? CALL_POST : CALL_START, !rank, 0, 0);
        member.flags |= FLAG_PART;
        call(&scene, rank, rank ? CALL_POST : CALL_START, PEER_NONE, rank ? 50 : 10, 51);
        put(&scene, rank, member, 51, 51);
    }
    scene_finish(&scene);
    struct analysed_source source = scene.trace.source;
    source.is_to_store = false;
    assert_int_equal(unlink(run_file(source.run, RUN_ANALYSED).text), 0);
    for (source.pruning = PRUNED; source.pruning <= PRUNED_START; source.pruning++) {
        analysed_close(&scene.trace);
        assert_int_equal(analysed_open(&scene.trace, source, &scene.error), 0);
        const struct node start = analysed_node(&scene.trace, 0);
        const struct node part = analysed_node(&scene.trace, 1);
        assert_int_equal(node_edge_of(&start, WAIT_ONE_SIDED) ||
                             node_edge_of(&part, WAIT_ONE_SIDED),
                         source.pruning == PRUNED);
    }
    scene_close(&scene);
}

TEST(a_link_between_racing_threads_is_listed_as_ambiguous)
{
    struct scene scene = {built_create(2)};
    for (uint64_t i = 0; i < 2; i++) {
        put_event(&scene.built->ranks[0].threads[i], call_of(CALL_SEND, 1, 0, 8),
                  START_TICKS + 10 + i, START_TICKS + 20);
        call(&scene, 1, CALL_RECV, 0, 30 + 10 * i, 35 + 10 * i);
    }
    scene_finish(&scene);
    char *messages = dump_text(&scene.built->run, &scene.merged, "messages");
    assert_contains(messages, "r0t0e0,r1t0e0,true");
    free(messages);
    scene_close(&scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_member_of_a_scan_waits_only_for_those_before_it),
        cmocka_unit_test(a_member_that_leaves_a_scan_early_also_waits_only_for_those_before_it),
        cmocka_unit_test(a_replayed_scan_holds_up_only_the_members_after_a_late_one),
        cmocka_unit_test(a_replayed_broadcast_holds_up_its_members_but_not_its_root),
        cmocka_unit_test(a_send_of_up_to_256_bytes_waits_only_once_it_has_lasted_20_microseconds),
        cmocka_unit_test(those_20_microseconds_do_not_depend_on_the_counters_rate),
        cmocka_unit_test(a_send_needs_a_receiver_that_was_early_only_from_64_kib),
        cmocka_unit_test(a_replay_breaks_each_circle_of_wrong_links_and_plays_what_follows),
        cmocka_unit_test(a_replay_breaks_a_circle_through_a_collective),
        cmocka_unit_test(only_the_root_of_a_reduction_needs_the_others),
        cmocka_unit_test(
            in_each_reduction_a_contributor_waits_for_one_that_came_while_it_was_there),
        cmocka_unit_test(a_replayed_receive_does_not_end_before_it_begins),
        cmocka_unit_test(an_ideal_network_needs_no_sender_to_come_back),
        cmocka_unit_test(a_replay_counts_a_region_within_itself_once),
        cmocka_unit_test(an_ideal_network_saves_the_time_of_a_callbacks_call_once),
        cmocka_unit_test(a_hand_over_needs_timed_ends_and_outranks_the_clocks_only_with_data),
        cmocka_unit_test(a_copy_without_the_first_events_links_no_epochs),
        cmocka_unit_test(a_link_between_racing_threads_is_listed_as_ambiguous),
    };
    alarm(120); /* For a replay that never ends. */
    return cmocka_run_group_tests(tests, NULL, NULL);
}
