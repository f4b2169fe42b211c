#include <stdlib.h>

#include "merge/pruned_copy.h"
#include "query/scenes.h"
#include "support/story.h"

static char *pruned_table(struct scene *scene, struct window window, const char *table)
{
    struct run copy = {run_file(&scene->built->run, table), scene->built->run.ranks};
    struct selection selection = select_all(&scene->built->run, &scene->merged, window);
    struct buffer description = {0};
    prune_copy(&selection, copy.folder.text, &description, &scene->error);
    assert_string_equal(scene->error.text, "");
    array_free(&selection.ranks);
    buffer_free(&description);
    return dump_text(&copy, &scene->merged, table);
}

static size_t rows_of(const char *table)
{
    size_t lines = 0;
    for (; *table; table++)
        lines += *table == '\n';
    return lines - 1;
}

/* Valid until the next call. */
static const char *line_with(const char *table, const char *text)
{
    static char line[256];
    const char *start = strstr(table, text);
    assert_non_null(start);
    while (start[-1] != '\n')
        start--;
    snprintf(line, sizeof line, "%.*s", (int)strcspn(start, "\n"), start);
    return line;
}

/* By counting alone, the receive of the first message would get the second send. */
TEST(what_the_window_cuts_shifts_no_later_link)
{
    struct scene scene = {built_create(2)};
    scene.built->ranks[0].rows_per_chunk = scene.built->ranks[1].rows_per_chunk = 2;
    call(&scene, 0, CALL_SEND, 1, 10, 11);
    call(&scene, 0, CALL_BCAST, 0, 20, 21);
    call(&scene, 0, CALL_SEND, 1, 110, 111);
    call(&scene, 0, CALL_BCAST, 0, 120, 121);
    call(&scene, 0, CALL_SEND, 1, 190, 191);
    call(&scene, 1, CALL_RECV, 0, 101, 102);
    call(&scene, 1, CALL_BCAST, 0, 103, 104);
    call(&scene, 1, CALL_RECV, 0, 130, 131);
    call(&scene, 1, CALL_BCAST, 0, 140, 141);
    call(&scene, 1, CALL_RECV, 0, 195, 201);
    scene_finish(&scene);
    char *messages = pruned_table(&scene, (struct window){100, 200}, "messages");
    assert_int_equal(rows_of(messages), 1);
    assert_contains(messages, ",110,130,131,r0t0e2,r1t0e2,false");
    char *collectives = pruned_table(&scene, (struct window){100, 200}, "collectives");
    assert_int_equal(rows_of(collectives), 1);
    assert_contains(collectives, ",120,140,141,1,r1t0e3");
    free(messages);
    free(collectives);
    scene_close(&scene);
}

/* Each tag is sent twice and only the first is received in time, which doubles the signatures. */
TEST(a_chunk_that_outgrows_its_signatures_is_split)
{
    const uint64_t tags = CHUNK_SIGNATURES - 100;
    struct scene scene = {built_create(2)};
    scene.built->ranks[0].rows_per_chunk = CHUNK_ROWS;
    for (uint64_t i = 0; i < 2 * tags; i++) {
        int32_t tag = (int32_t)(i % tags);
        put(&scene, 0, call_of(CALL_SEND, 1, tag, 8), 1 + i, 1 + i);
        put(&scene, 1, call_of(CALL_RECV, 0, tag, 8), 10000 + i, 10000 + i);
    }
    scene_finish(&scene);
    struct window window = {0, 10000 + (int64_t)tags - 1};
    char *messages = pruned_table(&scene, window, "messages");
    char *events = pruned_table(&scene, window, "events");
    assert_int_equal(rows_of(messages), tags);
    assert_int_equal(rows_of(events), 3 * tags);
    free(messages);
    free(events);
    scene_close(&scene);
}

TEST(the_kept_time_stays_in_range_whatever_the_summary_says)
{
    const struct run_summary *summary = &(struct run_summary){.run.pruned = {true, 1.25, 1e300}};
    assert_int_equal(prune_kept_time(summary).from_ns, 1250 * NS_PER_MS);
    assert_int_equal(prune_kept_time(summary).to_ns, INT64_C(1) << 60);
}

/* By the order alone, the first probe would be taken to have found the second message. */
TEST(a_probe_keeps_its_link_only_with_its_message)
{
    struct scene scene = {built_create(2)};
    call(&scene, 0, CALL_SEND, 1, 10, 11);
    call(&scene, 0, CALL_SEND, 1, 130, 131);
    probe(&scene, 1, 0, 101, 102);
    call(&scene, 1, CALL_RECV, 0, 103, 104);
    probe(&scene, 1, 0, 105, 135);
    call(&scene, 1, CALL_RECV, 0, 140, 141);
    scene_finish(&scene);
    char *events = pruned_table(&scene, (struct window){100, 200}, "events");
    assert_contains(line_with(events, "r1t0e0"), "outside");
    assert_null(strstr(line_with(events, "r1t0e2"), "outside"));
    free(events);
    scene_close(&scene);
}

/* Rank 1 picks up in the window what was handed off before it, and rank 2 what was in it. */
TEST(a_flow_that_began_earlier_takes_no_other_hand_off)
{
    struct scene scene = {built_create(3)};
    story_mark(main_thread(scene.built, 0), EVENT_HAND_OFF, "work", 7, 1, 1);
    story_mark(main_thread(scene.built, 0), EVENT_HAND_OFF, "work", 7, 11, 11);
    story_mark(main_thread(scene.built, 1), EVENT_PICK_UP, "work", 7, 12, 12);
    story_mark(main_thread(scene.built, 2), EVENT_PICK_UP, "work", 7, 13, 13);
    scene_finish(&scene);
    char *spans = pruned_table(&scene, (struct window){MS(10), MS(20)}, "spans");
    assert_int_equal(rows_of(spans), 1);
    assert_contains(spans, "r0t0e1,13000000,2,node,r2t0e0");
    free(spans);
    scene_close(&scene);
}

TEST(phases_keep_the_numbers_of_their_iterations)
{
    struct scene scene = {built_create(1)};
    const char *const names[] = {"solve", "solve", "write", "solve", "solve", "write"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        mark(&scene, 0, EVENT_PHASE, names[i], 10 * (i + 1));
    scene_finish(&scene);
    char *spans = pruned_table(&scene, (struct window){35, 100}, "spans");
    assert_int_equal(rows_of(spans), 3);
    assert_contains(spans, "solve,phase,2,40,");
    assert_contains(spans, "solve,phase,3,50,");
    assert_contains(spans, "write,phase,1,60,");
    free(spans);
    scene_close(&scene);
}

/* Without it, a rank that is blocked there would seem to be at work. */
TEST(the_call_that_is_open_at_the_end_is_kept)
{
    struct scene scene = {built_create(2)};
    call(&scene, 0, CALL_RECV, 1, 10, 500);
    call(&scene, 0, CALL_SEND, 1, 510, 511);
    call(&scene, 1, CALL_SEND, 0, 490, 491);
    call(&scene, 1, CALL_RECV, 0, 495, 520);
    scene_finish(&scene);
    char *events = pruned_table(&scene, (struct window){100, 200}, "events");
    assert_int_equal(rows_of(events), 1);
    assert_contains(line_with(events, "r0t0e0"), "outside");
    free(events);
    scene_close(&scene);
}

TEST(a_secret_that_an_earlier_version_stored_reaches_no_summary_or_copy)
{
    struct scene scene = {built_create(1)};
    scene.built->ranks[0].process.command = "./app --token hunter2 'a b'";
    call(&scene, 0, CALL_BCAST, 0, 20, 21);
    scene_finish(&scene);
    assert_string_equal(json_text_at(json_of(&scene.merged), "run.command"),
                        "./app --token REDACTED 'a b'");
    free(pruned_table(&scene, WHOLE_TIME, "events"));
    struct reader *reader =
        reader_open(&(struct run){run_file(&scene.built->run, "events"), 1}, 0, &scene.error);
    assert_non_null(reader_next(reader));
    const struct cursor first = reader_payload(reader);
    assert_non_null(memmem(first.next, first.left, "--token", strlen("--token")));
    assert_null(memmem(first.next, first.left, "hunter2", strlen("hunter2")));
    reader_close(reader);
    scene_close(&scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_the_window_cuts_shifts_no_later_link),
        cmocka_unit_test(a_chunk_that_outgrows_its_signatures_is_split),
        cmocka_unit_test(the_kept_time_stays_in_range_whatever_the_summary_says),
        cmocka_unit_test(a_probe_keeps_its_link_only_with_its_message),
        cmocka_unit_test(a_flow_that_began_earlier_takes_no_other_hand_off),
        cmocka_unit_test(phases_keep_the_numbers_of_their_iterations),
        cmocka_unit_test(the_call_that_is_open_at_the_end_is_kept),
        cmocka_unit_test(a_secret_that_an_earlier_version_stored_reaches_no_summary_or_copy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
