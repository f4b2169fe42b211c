/* The cases that the model of tests/live/hang.c does not play: threads, cancels and limits. */

#include "trace/ledger.h"

#include "support/testing.h"

#define WORLD COMMUNICATOR_WORLD

static struct chunk chunk;

static void begin_chunk(uint32_t thread, uint64_t index)
{
    chunk.first_event = event_id(thread, index);
    chunk.row_count = chunk.signature_count = 0;
}

static void put(enum event_kind kind, uint32_t flags, uint64_t object, int32_t peer, int32_t tag)
{
    chunk.signatures[chunk.signature_count] =
        (struct signature){0, object, 8, peer, tag, 0, (uint16_t)kind, flags};
    chunk.rows[chunk.row_count++] = row_of(chunk.signature_count++, 1, 1);
}

static const struct channel_record *channel(const struct ledger *ledger, uint64_t kind,
                                            int64_t peer, int64_t tag)
{
    const struct channel_record key = channel_key(kind, WORLD, peer, tag);
    return table_find(&ledger->channels, &key);
}

TEST(another_thread_may_complete_a_request_before_its_post_is_added)
{
    struct ledger ledger;
    ledger_init(&ledger);
    begin_chunk(1, 0);
    put(EVENT_COMPLETE, FLAG_FOREIGN, event_id(0, 0), 4, 9);
    assert_int_equal(ledger_add_chunk(&ledger, &chunk), 1);
    assert_null(ledger_request(&ledger, event_id(0, 0)));
    begin_chunk(0, 0);
    put(EVENT_POST, FLAG_REQUEST, WORLD, PEER_ANY, TAG_ANY);
    put(EVENT_POLL, FLAG_POLLING, 0, PEER_NONE, TAG_NONE);
    put(EVENT_SEND, 0, WORLD, 4, 9);
    assert_int_equal(ledger_add_chunk(&ledger, &chunk), 2);
    assert_int_equal(channel(&ledger, EVENT_RECEIVE, 4, 9)->count, 1);
    assert_int_equal(ledger.requests.entries.count, 0);
    assert_false(channel(&ledger, EVENT_SEND, 4, 9)->disordered);

    begin_chunk(1, 1);
    put(EVENT_SEND, 0, WORLD, 4, 9);
    ledger_add_chunk(&ledger, &chunk);
    assert_int_equal(channel(&ledger, EVENT_SEND, 4, 9)->count, 2);
    assert_true(channel(&ledger, EVENT_SEND, 4, 9)->disordered);
    ledger_free(&ledger);
}

TEST(a_cancelled_operation_never_was_and_a_freed_receive_stays_open)
{
    struct ledger ledger;
    ledger_init(&ledger);
    begin_chunk(0, 0);
    put(EVENT_SEND, FLAG_REQUEST, WORLD, 1, 5);
    put(EVENT_POST, FLAG_REQUEST, WORLD, 1, 5);
    put(EVENT_POST, FLAG_REQUEST, WORLD, 1, 6);
    put(EVENT_SEND, FLAG_REQUEST, WORLD, 1, 6);
    put(EVENT_CANCEL, 0, 4, PEER_NONE, TAG_NONE);
    put(EVENT_CANCEL, 0, 4, PEER_NONE, TAG_NONE);
    put(EVENT_RELEASE, 0, 4, PEER_NONE, TAG_NONE);
    put(EVENT_RELEASE, 0, 4, PEER_NONE, TAG_NONE);
    put(EVENT_COMPLETE, FLAG_CANCELLED, 8, 1, 5);
    ledger_add_chunk(&ledger, &chunk);
    assert_true(ledger_request(&ledger, 1)->cancelling);
    begin_chunk(0, 9);
    put(EVENT_COMPLETE, FLAG_CANCELLED, 8, 1, 5);
    ledger_add_chunk(&ledger, &chunk);
    assert_int_equal(channel(&ledger, EVENT_SEND, 1, 5)->count, 0);
    assert_int_equal(channel(&ledger, EVENT_RECEIVE, 1, 5)->count, 0);
    assert_int_equal(channel(&ledger, EVENT_SEND, 1, 6)->count, 1);
    assert_int_equal(ledger.requests.entries.count, 1);
    assert_int_equal(ledger_request(&ledger, 2)->tag, 6);
    ledger_free(&ledger);
}

static uint64_t flags_after_many(struct ledger *ledger, uint32_t flags, bool new_peers,
                                 bool in_full)
{
    for (int32_t i = 0; i < 100000; i++) {
        if (i % 1000 == 0)
            begin_chunk(0, (uint64_t)i);
        put(EVENT_SEND, flags, WORLD, new_peers && i % 2 ? i : 0, new_peers ? 0 : i);
        if (i % 1000 == 999)
            ledger_add_chunk(ledger, &chunk);
    }
    struct buffer records = {0};
    const uint64_t written = ledger_write(ledger, in_full, &records);
    buffer_free(&records);
    return written;
}

TEST(memory_is_bounded_and_the_pulse_says_what_is_missing)
{
    struct ledger ledger;
    ledger_init(&ledger);
    assert_int_equal(flags_after_many(&ledger, 0, false, false),
                     PULSE_COLLECTIVES | PULSE_MESSAGES);
    assert_int_equal(ledger.channels.entries.count, TAG_BUCKETS);
    ledger_free(&ledger);

    ledger_init(&ledger);
    assert_int_equal(flags_after_many(&ledger, 0, true, false), PULSE_COLLECTIVES | PULSE_CROWDED);
    assert_int_equal(ledger.channels.entries.count, 32768);
    assert_int_equal(channel(&ledger, EVENT_SEND, 0, 0)->count, 50000);
    ledger_free(&ledger);

    ledger_init(&ledger);
    assert_int_equal(flags_after_many(&ledger, FLAG_REQUEST, false, true), 0);
    assert_int_equal(ledger.requests.entries.count, 0);
    ledger_free(&ledger);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(another_thread_may_complete_a_request_before_its_post_is_added),
        cmocka_unit_test(a_cancelled_operation_never_was_and_a_freed_receive_stays_open),
        cmocka_unit_test(memory_is_bounded_and_the_pulse_says_what_is_missing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
