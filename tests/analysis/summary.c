/* The whole analysis, from built streams to the summary. */

#include <stdlib.h>
#include <unistd.h>

#include "support/builder.h"
#include "support/merging.h"
#include "support/testing.h"

#define RANKS 9
#define STEPS 600

static void put_region(struct built_rank *rank, uint64_t number, uint64_t from, uint64_t to)
{
    put_record(rank, &region_layout,
               &(struct region_record){number, path_format("stage %d", (int)number).text});
    put_event(rank->threads, (struct signature){.object = number, .kind = EVENT_BEGIN}, from, from);
    put_event(rank->threads, (struct signature){.object = number, .kind = EVENT_END}, to, to);
}

/* Times and sizes come from few values, so that many rows of the summary tie. */
static struct built_run *build_at_random(uint64_t seed, int64_t *messages)
{
    struct built_run *built = built_create(RANKS);
    uint64_t now = START_TICKS;
    *messages = 0;
    for (int step = 0; step < STEPS; step++, now += 100) {
        uint32_t from = (uint32_t)random_below(&seed, RANKS);
        uint32_t to = (uint32_t)random_below(&seed, RANKS);
        int32_t tag = (int32_t)random_below(&seed, 3);
        uint64_t bytes = 8 << random_below(&seed, 2);
        uint64_t kind = random_below(&seed, 10);
        if (kind < 2) {
            for (uint32_t rank = 0; rank < RANKS; rank++)
                put_event(main_thread(built, rank), call_of(CALL_ALLREDUCE, PEER_NONE, TAG_NONE, 8),
                          now + 10 * random_below(&seed, 3), now + 50);
        } else if (kind < 4) {
            put_region(&built->ranks[from], 1 + random_below(&seed, 40), now, now + 20);
        } else {
            put_event(main_thread(built, from), call_of(CALL_SEND, (int32_t)to, tag, bytes), now,
                      now + 10);
            put_event(main_thread(built, to), call_of(CALL_RECV, (int32_t)from, tag, bytes),
                      now + 20, now + 30);
            ++*messages;
        }
    }
    built_finalize(built, now);
    return built;
}

TEST(the_summary_does_not_depend_on_the_workers)
{
    for (uint64_t seed = 1; seed <= 4; seed++) {
        int64_t messages;
        struct built_run *built = build_at_random(seed, &messages);
        struct merged alone = merge_with(&built->run, 1, 0);
        assert_int_equal(count_at(json_of(&alone), "messages.linked"), messages);
        assert_int_equal(count_at(json_of(&alone), "collectives.incomplete"), 0);
        assert_int_equal(ns_at(json_of(&alone), "run.wall_s"), STEPS * 100);
        char *expected = json_dumps(json_of(&alone), 0);
        for (uint32_t workers = 2; workers <= RANKS + 2; workers++) {
            struct merged merged = merge_with(&built->run, workers, 0);
            char *text = json_dumps(json_of(&merged), 0);
            assert_string_equal(text, expected);
            free(text);
            merged_free(&merged);
        }
        free(expected);
        merged_free(&alone);
        built_destroy(built);
    }
}

/* Rank r sends 8 bytes to the next one, which takes it 10 * (r + 1) ns. */
static struct built_run *build_ring(void)
{
    struct built_run *built = built_create(3);
    for (int32_t rank = 0; rank < 3; rank++) {
        struct built_thread *thread = main_thread(built, (uint32_t)rank);
        put_event(thread, call_of(CALL_SEND, (rank + 1) % 3, 0, 8), 2000,
                  2010 + 10 * (uint64_t)rank);
        put_event(thread, call_of(CALL_RECV, (rank + 2) % 3, 0, 8), 3000, 3100);
    }
    return built;
}

static void assert_totals_of_ring(const json_t *summary)
{
    const json_t *sends = row_named(summary, "calls", "MPI_Send");
    assert_int_equal(count_at(sends, "calls"), 3);
    assert_int_equal(count_at(sends, "bytes"), 24);
    assert_int_equal(ns_at(sends, "total_s"), 60);
    assert_int_equal(ns_at(sends, "min_s"), 10);
    assert_int_equal(ns_at(sends, "per_rank.mean_s"), 20);
    assert_int_equal(count_at(sends, "per_rank.max_rank"), 2);
}

TEST(a_killed_run_has_the_totals_of_a_finished_one)
{
    for (int killed = 0; killed < 2; killed++) {
        struct built_run *built = build_ring();
        if (killed)
            built_kill(built);
        else
            built_finalize(built, 5000);
        struct merged merged = merge_with(&built->run, 2, 0);
        assert_totals_of_ring(json_of(&merged));
        assert_int_equal(count_at(json_of(&merged), "messages.linked"), 3);
        assert_int_equal(ns_at(json_of(&merged), "clock.max_error_s"), 0);
        assert_int_equal(json_is_true(json_at(json_of(&merged), "run.complete")), !killed);
        assert_int_equal(has_warning(json_of(&merged), "before MPI_Finalize"), killed);
        merged_free(&merged);
        built_destroy(built);
    }
}

TEST(a_missing_stream_is_named_and_the_rest_is_used)
{
    for (uint32_t missing = 0; missing < 3; missing++) {
        struct built_run *built = build_ring();
        built_finalize(built, 5000);
        assert_int_equal(unlink(run_rank_file(&built->run, missing, RANK_STREAM).text), 0);
        struct merged merged = merge_with(&built->run, 3, 0);
        assert_true(has_warning(json_of(&merged), path_format("Rank %u: no stream", missing).text));
        assert_true(json_is_false(json_at(json_of(&merged), "run.complete")));
        assert_int_equal(count_at(json_of(&merged), "messages.linked"), 1);
        assert_int_equal(count_at(json_of(&merged), "messages.unmatched_sends"), 1);
        assert_int_equal(count_at(json_of(&merged), "messages.unmatched_receives"), 1);
        merged_free(&merged);
        built_destroy(built);
    }
}

/* A negative budget has run out before the merge begins. */
TEST(a_merge_out_of_time_keeps_the_totals)
{
    struct built_run *built = build_ring();
    built_finalize(built, 5000);
    for (uint32_t workers = 1; workers <= 3; workers++) {
        struct merged merged = merge_with(&built->run, workers, -1);
        json_t *stored = json_load_file(run_file(&built->run, RUN_SUMMARY_JSON).text, 0, NULL);
        assert_totals_of_ring(stored);
        assert_null(json_at(stored, "messages"));
        assert_true(has_warning(stored, "time ran out"));
        json_decref(stored);
        merged_free(&merged);
    }
    built_destroy(built);
}

TEST(an_early_arrival_on_one_node_is_clamped_and_counted)
{
    struct built_run *built = built_create(2);
    put_event(main_thread(built, 0), call_of(CALL_SEND, 1, 7, 8), 2040, 2050);
    put_event(main_thread(built, 1), call_of(CALL_RECV, 0, 7, 8), 1500, 2000);
    built_finalize(built, 5000);
    struct merged merged = merge_with(&built->run, 2, 0);
    assert_int_equal(count_at(json_of(&merged), "clock.repaired"), 1);
    assert_int_equal(ns_at(json_of(&merged), "clock.max_error_s"), 40);
    char *text = dump_text(&built->run, &merged, "messages");
    assert_contains(text, "\n0,1,MPI_COMM_WORLD,7,8,1040,500,1040,r0t0e0,r1t0e0");
    free(text);
    merged_free(&merged);
    built_destroy(built);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_summary_does_not_depend_on_the_workers),
        cmocka_unit_test(a_killed_run_has_the_totals_of_a_finished_one),
        cmocka_unit_test(a_missing_stream_is_named_and_the_rest_is_used),
        cmocka_unit_test(a_merge_out_of_time_keeps_the_totals),
        cmocka_unit_test(an_early_arrival_on_one_node_is_clamped_and_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
