/* Shares, means and findings where pauses, relays, polls or lost streams leave gaps in a run. */

#include <unistd.h>

#include "analysis/summary/run_shares.h"
#include "output/report/text.h"
#include "support/story.h"
#include "util/text.h"

#define FIRST(list) json_array_get(json_at(json_of(&merged), list), 0)

/* Rank 1 works for 80 ms, and rank 0 for 20 before it waits. Any further ranks are relays. */
static struct built_run *uneven_pair(uint32_t ranks)
{
    struct built_run *built = story_begin(ranks);
    story_work(built, 0, 0x10, 0, 20);
    story_call(built, 0, CALL_RECV, 1, 20, 80);
    story_work(built, 1, 0x10, 0, 80);
    story_call(built, 1, CALL_SEND, 0, 80, 80);
    for (uint32_t rank = 2; rank < ranks; rank++)
        put_record(&built->ranks[rank], &relay_layout, &(struct relay_record){EVERY_THREAD});
    return built;
}

static int64_t imbalance_ns(const struct merged *merged, const char *name)
{
    return ns_at(row_named(json_of(merged), "critical_path.functions", name), "imbalance_s");
}

static void assert_report_has(const struct merged *merged, const char *part)
{
    struct buffer text = {0};
    report_full(merged->summary, &text);
    assert_contains(buffer_text(&text), part);
    buffer_free(&text);
}

TEST(relays_count_in_no_mean)
{
    struct merged merged = story_end(uneven_pair(4));
    assert_int_equal(imbalance_ns(&merged, "app+0x10"), MS(30));
    assert_contains(json_text_at(FIRST("findings"), "text"), "60.0 ms more than the others");
    assert_report_has(&merged, "38% of the run is spent waiting");
    assert_report_has(&merged, "late_sender     0.0600      37.5");
    merged_free(&merged);
}

TEST(a_call_is_not_blamed_for_a_rank_that_is_missing)
{
    struct built_run *built = uneven_pair(2);
    built_finalize(built, 0);
    assert_int_equal(unlink(run_rank_file(&built->run, 1, RANK_STREAM).text), 0);
    struct merged merged = merge_with(&built->run, 1, 0);
    assert_int_equal(json_array_size(json_at(json_of(&merged), "findings")), 1);
    assert_contains(json_text_at(FIRST("findings"), "text"), "whose trace ends sooner");
    assert_int_equal(ns_at(FIRST("critical_path.calls"), "imbalance_s"), 0);
    const json_t *diff = json_of_diff(merged.summary, merged.summary, NO_NUMBER);
    assert_int_equal(ns_at(row_named(diff, "calls", "MPI_Recv"), "before_s"), MS(60));

    merged_free(&merged);
    built_destroy(built);
}

/* The traces end after 100 ms. Rank 0 ends at 200, and then waits unseen for rank 1, to 500. */
TEST(shares_of_a_cut_trace_leave_out_what_it_cannot_show)
{
    struct built_run *built = uneven_pair(2);
    for (uint32_t rank = 0; rank < 2; rank++) {
        close_chunk(main_thread(built, rank));
        put_record(&built->ranks[rank], &limit_layout, &(struct limit_record){AT(100)});
        built->ranks[rank].latest_ticks = AT(rank ? 500 : 200);
    }
    struct merged merged = story_end(built);
    assert_float_equal(summary_wait_share(merged.summary), 60.0 / 200, 1e-6);
    assert_report_has(&merged, "The trace covers 20% of the run");
    merged_free(&merged);
}

TEST(a_pause_of_all_ranks_is_no_imbalance)
{
    struct built_run *built = uneven_pair(2);
    for (uint32_t rank = 0; rank < 2; rank++) {
        story_pause(built, rank, 90, 190);
        story_call(built, rank, CALL_BARRIER, PEER_NONE, 200, 200);
    }
    struct merged merged = story_end(built);
    assert_int_equal(imbalance_ns(&merged, "[not traced]"), 0);
    assert_float_equal(summary_paused_share(merged.summary), 0.5, 1e-6);
    merged_free(&merged);
}

TEST(a_run_that_was_paused_throughout_has_no_share_of_waiting)
{
    struct built_run *built = story_begin(1);
    story_pause(built, 0, 0, 100);
    built->ranks[0].latest_ticks = AT(100);
    struct merged merged = story_end(built);
    assert_true(summary_wait_share(merged.summary) < 0);
    assert_string_equal(json_text_at(FIRST("findings"), "text"), "Next to nothing was recorded.");
    merged_free(&merged);
}

/* Rank 1 sleeps between polls for the 95 ms that rank 0 works, and for 5 more. */
TEST(sleep_between_polls_is_no_load)
{
    struct built_run *built = story_begin(2);
    struct signature poll = call_of(CALL_TEST, PEER_NONE, TAG_NONE, 0);
    poll.flags |= FLAG_POLLING;
    const uint64_t request = story_call(built, 1, CALL_IRECV, 0, 0, 0);
    for (int ms = 0; ms < 100; ms += 10)
        put_event(main_thread(built, 1), poll, AT(ms), AT(ms));
    put_follow_up(main_thread(built, 1), request, call_of(CALL_WAIT, 0, 0, 8), AT(100), AT(100));
    story_work(built, 0, 0x10, 0, 95);
    story_call(built, 0, CALL_SEND, 1, 95, 100);
    struct merged merged = story_end(built);
    assert_float_equal(json_number_at(json_of(&merged), "efficiency.parallel"), 0.5, 1e-6);
    assert_contains(json_text_at(FIRST("findings"), "text"), "Balancing it");
    merged_free(&merged);
}

/* A fold of readings lasts 100 ms, of which 70 are inside the calls. */
TEST(readings_of_the_clock_are_time_in_mpi_throughout)
{
    struct built_run *built = story_begin(1);
    put_event_with(main_thread(built, 0), call_of(CALL_TEST, PEER_NONE, TAG_NONE, 0), AT(0),
                   AT(100), (uint64_t[]){70, MS(70), MS(1), MS(1)}, FOLD_VALUES);
    struct merged merged = story_end(built);
    assert_int_equal(ns_at(FIRST("ranks"), "mpi_s"), MS(70));
    assert_int_equal(ns_of(&merged, "utilization", "activity", "[MPI]", "time_s"), MS(70));
    merged_free(&merged);
}

TEST(a_call_that_never_returned_is_time_in_mpi_and_no_finding)
{
    struct built_run *built = story_begin(1);
    story_call(built, 0, CALL_BARRIER, PEER_NONE, 10, 10);
    put_record(&built->ranks[0], &current_layout,
               &(struct current_record){0, CALL_RECV, .enter_ticks = AT(20)});
    built->ranks[0].latest_ticks = AT(100);
    built_kill(built);
    struct merged merged = merge_with(&built->run, 1, 0);
    assert_int_equal(ns_of(&merged, "utilization", "activity", "[MPI]", "time_s"), MS(80));
    assert_string_equal(json_text_at(FIRST("critical_path.calls"), "name"),
                        "[call that has not returned]");
    assert_int_equal(json_array_size(json_at(json_of(&merged), "findings")), 1);
    merged_free(&merged);
    built_destroy(built);
}

TEST(the_tables_give_way_to_keep_the_brief_report_on_one_screen)
{
    struct built_run *built = uneven_pair(2);
    for (int i = 0; i < 6; i++) {
        const struct path name = path_format("stage %d", i);
        const int ms = 80 + 20 * i;
        for (uint32_t rank = 0; rank < 2; rank++) {
            story_mark(main_thread(built, rank), EVENT_PHASE, name.text, 0, ms, ms);
            story_mark(main_thread(built, rank), EVENT_BEGIN, name.text, 0, ms, ms);
            story_mark(main_thread(built, rank), EVENT_MARK, name.text, 0, ms, ms);
            story_work(built, rank, 0x20 + (uint64_t)i, ms, ms + 20);
            story_mark(main_thread(built, rank), EVENT_END, name.text, 0, ms + 20, ms + 20);
        }
    }
    struct merged merged = story_end(built);
    struct buffer text = {0};
    report_brief(merged.summary, "run", &text);
    assert_in_range(text_lines(&text, 0), 45, 49);
    assert_contains(buffer_text(&text), "more: mpiprof dump RUN regions");
    buffer_free(&text);
    merged_free(&merged);
}

/* The ranks work for 50 and 150 ms, and pause. Then they finalize, at once or after a barrier. */
TEST(a_pause_at_the_end_hides_no_imbalance)
{
    for (int meets = 0; meets < 2; meets++) {
        struct built_run *built = story_begin(2);
        for (uint32_t rank = 0; rank < 2; rank++) {
            const int done_ms = 50 + 100 * (int)rank;
            story_work(built, rank, 0x10, 0, done_ms);
            story_pause(built, rank, done_ms, 1000);
            if (meets)
                story_call(built, rank, CALL_BARRIER, PEER_NONE, done_ms, 150);
            built->ranks[rank].latest_ticks++;
        }
        struct merged merged = story_end(built);
        assert_float_equal(json_number_at(json_of(&merged), "efficiency.load_balance"), 2.0 / 3,
                           1e-6);
        assert_contains(json_text_at(FIRST("findings"), "text"),
                        meets ? "load balance of 67%" : "Rank 1 causes");
        assert_int_equal(ns_of(&merged, "waits", "kind", "finalize", "time_s"),
                         meets ? 0 : MS(100) - 1);
        merged_free(&merged);
    }
}

TEST(a_wait_that_outlasts_the_trace_is_no_more_than_all_of_it)
{
    struct built_run *built = story_begin(2);
    story_call(built, 0, CALL_RECV, 1, 0, 80);
    story_call(built, 1, CALL_SEND, 0, 80, 80);
    struct merged merged = story_end(built);
    merged.summary->ranks.rows[0].traced_s = merged.summary->ranks.rows[1].traced_s = 0.001;
    assert_float_equal(summary_wait_share(merged.summary), 1, 1e-9);
    merged_free(&merged);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(relays_count_in_no_mean),
        cmocka_unit_test(a_call_is_not_blamed_for_a_rank_that_is_missing),
        cmocka_unit_test(shares_of_a_cut_trace_leave_out_what_it_cannot_show),
        cmocka_unit_test(a_pause_of_all_ranks_is_no_imbalance),
        cmocka_unit_test(a_run_that_was_paused_throughout_has_no_share_of_waiting),
        cmocka_unit_test(sleep_between_polls_is_no_load),
        cmocka_unit_test(readings_of_the_clock_are_time_in_mpi_throughout),
        cmocka_unit_test(a_call_that_never_returned_is_time_in_mpi_and_no_finding),
        cmocka_unit_test(the_tables_give_way_to_keep_the_brief_report_on_one_screen),
        cmocka_unit_test(a_pause_at_the_end_hides_no_imbalance),
        cmocka_unit_test(a_wait_that_outlasts_the_trace_is_no_more_than_all_of_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
