/* Each test runs with chunks of every small size, so that parts fall into the next chunk. */

#include "support/builder.h"
#include "support/testing.h"

#define MAX_ROWS 6

static void with_each_chunk_size(void (*put)(struct built_thread *),
                                 void (*check)(const struct totals *))
{
    for (uint32_t rows = 1; rows <= MAX_ROWS; rows++) {
        struct built_run *built = built_create(1);
        built->ranks[0].rows_per_chunk = rows;
        put(main_thread(built, 0));
        close_chunk(main_thread(built, 0));
        check(&main_thread(built, 0)->totals);
        built_destroy(built);
    }
}

static struct signature flagged(struct signature signature, uint32_t flags)
{
    signature.flags |= flags;
    return signature;
}

static void assert_site(const struct totals *totals, struct site_total expected)
{
    if (!expected.site)
        expected.site = call_of((enum built_call)expected.call, 0, 0, 0).site;
    const struct site_total *site = table_find(&totals->sites, &expected);
    assert_non_null(site);
    assert_memory_equal(site, &expected, sizeof expected);
}

static void put_sends(struct built_thread *thread)
{
    put_event(thread, call_of(CALL_SEND, 1, 0, 4), 100, 130);
    put_event(thread, call_of(CALL_SEND, 1, 0, 7), 200, 210);
    put_event(thread, flagged(call_of(CALL_SEND, 2, 0, 8), FLAG_PART), 210, 210);
    put_event(thread, call_of(CALL_RECV, 1, 0, 1000), 300, 500);
    put_event(thread, call_of(CALL_SEND, 1, 0, 0), 600, 650);
}

static void check_sends(const struct totals *totals)
{
    assert_site(totals, (struct site_total){CALL_SEND, .calls = 3, 19, 90, 10, 50});
    assert_site(totals, (struct site_total){CALL_RECV, .calls = 1, 0, 200, 200, 200});
    const struct size_total sizes[] = {{0, 1, 0}, {3, 2, 11}, {4, 1, 8}};
    assert_int_equal(totals->sizes.entries.count, COUNT_OF(sizes));
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        assert_memory_equal(table_find(&totals->sizes, &sizes[i]), &sizes[i], sizeof sizes[i]);
    assert_int_equal(totals->thread.calls, 4);
    assert_int_equal(totals->thread.events, 5);
    assert_int_equal(totals->thread.mpi_ticks, 290);
    assert_int_equal(totals->thread.first_ticks, 100);
    assert_int_equal(totals->thread.last_ticks, 650);
}

TEST(a_part_adds_its_message_but_no_call)
{
    with_each_chunk_size(put_sends, check_sends);
}

static void put_polls(struct built_thread *thread)
{
    struct signature poll = flagged(call_of(CALL_TEST, PEER_NONE, TAG_NONE, 0), FLAG_POLLING);
    struct signature other = flagged(poll, FLAG_PART);
    other.site = 0xb;
    put_event(thread, poll, 10, 13);
    put_event_with(thread, poll, 100, 1100, (uint64_t[]){10, 300, 20, 70}, FOLD_VALUES);
    put_event_with(thread, other, 1100, 1100, (uint64_t[]){9, 200, 15, 60}, FOLD_VALUES);
}

static void check_polls(const struct totals *totals)
{
    assert_site(totals, (struct site_total){CALL_TEST, .calls = 11, 0, 303, 3, 70});
    assert_site(totals, (struct site_total){CALL_TEST, 0xb, 9, 0, 200, 15, 60});
    assert_int_equal(totals->thread.mpi_ticks, 503);
    assert_int_equal(totals->thread.poll_gap_ticks, 500);
}

TEST(a_fold_counts_each_poll_and_the_gaps)
{
    with_each_chunk_size(put_polls, check_polls);
}

static void put_nested(struct built_thread *thread)
{
    put_event(thread, flagged(call_of(CALL_SEND, 1, 0, 0), FLAG_NESTED), 120, 150);
    put_event(thread, call_of(CALL_BARRIER, PEER_NONE, TAG_NONE, 0), 100, 200);
    put_event_with(thread, (struct signature){.kind = EVENT_STACK, .flags = FLAG_PART}, 200, 200,
                   (uint64_t[]){0xa, 0xb, 0xa}, 3);
    put_event(thread, (struct signature){.kind = EVENT_OVERHEAD}, 200, 270);
}

static void check_nested(const struct totals *totals)
{
    assert_site(totals, (struct site_total){CALL_SEND, .calls = 1, 0, 30, 30, 30});
    assert_int_equal(totals->thread.calls, 2);
    assert_int_equal(totals->thread.mpi_ticks, 100);
    assert_int_equal(totals->thread.overhead_ticks, 70);
    assert_int_equal(totals->frames.entries.count, 2);
}

TEST(nested_calls_stacks_and_overhead_add_no_mpi_time)
{
    with_each_chunk_size(put_nested, check_nested);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_part_adds_its_message_but_no_call),
        cmocka_unit_test(a_fold_counts_each_poll_and_the_gaps),
        cmocka_unit_test(nested_calls_stacks_and_overhead_add_no_mpi_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
