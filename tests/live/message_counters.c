/* The cases that the model of tests/live/hang.c does not play: threads, cancels and limits. */

#include "trace/message_counters.h"

#include <string.h>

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

static const struct channel_record *channel(const struct message_counters *message_counters,
                                            uint64_t kind, int64_t peer, int64_t tag)
{
    const struct channel_record key = channel_key(kind, WORLD, peer, tag);
    return table_find(&message_counters->channels, &key);
}

TEST(another_thread_may_complete_a_request_before_its_post_is_added)
{
    struct message_counters message_counters;
    message_counters_init(&message_counters);
    begin_chunk(1, 0);
    put(EVENT_COMPLETE, FLAG_FOREIGN, event_id(0, 0), 4, 9);
    assert_int_equal(message_counters_add_chunk(&message_counters, &chunk), 1);
    assert_null(message_counters_request(&message_counters, event_id(0, 0)));
    begin_chunk(0, 0);
    put(EVENT_POST, FLAG_REQUEST, WORLD, PEER_ANY, TAG_ANY);
    put(EVENT_POLL, FLAG_POLLING, 0, PEER_NONE, TAG_NONE);
    put(EVENT_SEND, 0, WORLD, 4, 9);
    assert_int_equal(message_counters_add_chunk(&message_counters, &chunk), 2);
    assert_int_equal(channel(&message_counters, EVENT_RECEIVE, 4, 9)->count, 1);
    assert_int_equal(message_counters.requests.entries.count, 0);
    assert_false(channel(&message_counters, EVENT_SEND, 4, 9)->disordered);

    begin_chunk(1, 1);
    put(EVENT_SEND, 0, WORLD, 4, 9);
    message_counters_add_chunk(&message_counters, &chunk);
    assert_int_equal(channel(&message_counters, EVENT_SEND, 4, 9)->count, 2);
    assert_true(channel(&message_counters, EVENT_SEND, 4, 9)->disordered);
    message_counters_free(&message_counters);
}

TEST(a_cancelled_operation_never_was_and_a_freed_receive_stays_open)
{
    struct message_counters message_counters;
    message_counters_init(&message_counters);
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
    message_counters_add_chunk(&message_counters, &chunk);
    assert_true(message_counters_request(&message_counters, 1)->cancelling);
    begin_chunk(0, 9);
    put(EVENT_COMPLETE, FLAG_CANCELLED, 8, 1, 5);
    message_counters_add_chunk(&message_counters, &chunk);
    assert_int_equal(channel(&message_counters, EVENT_SEND, 1, 5)->count, 0);
    assert_int_equal(channel(&message_counters, EVENT_RECEIVE, 1, 5)->count, 0);
    assert_int_equal(channel(&message_counters, EVENT_SEND, 1, 6)->count, 1);
    assert_int_equal(message_counters.requests.entries.count, 1);
    assert_int_equal(message_counters_request(&message_counters, 2)->tag, 6);
    message_counters_free(&message_counters);
}

static uint64_t flags_after_many(struct message_counters *message_counters, uint32_t flags,
                                 bool new_peers, bool in_full)
{
    for (int32_t i = 0; i < 100000; i++) {
        if (i % 1000 == 0)
            begin_chunk(0, (uint64_t)i);
        put(EVENT_SEND, flags, WORLD, new_peers && i % 2 ? i : 0, new_peers ? 0 : i);
        if (i % 1000 == 999)
            message_counters_add_chunk(message_counters, &chunk);
    }
    struct buffer records = {0};
    const uint64_t written = message_counters_write(message_counters, in_full, &records);
    buffer_free(&records);
    return written;
}

TEST(memory_is_bounded_and_the_heartbeat_says_what_is_missing)
{
    struct message_counters message_counters;
    message_counters_init(&message_counters);
    assert_int_equal(flags_after_many(&message_counters, 0, false, false),
                     HEARTBEAT_COLLECTIVES | HEARTBEAT_MESSAGES);
    assert_int_equal(message_counters.channels.entries.count, TAG_BUCKETS);
    message_counters_free(&message_counters);

    message_counters_init(&message_counters);
    assert_int_equal(flags_after_many(&message_counters, 0, true, false),
                     HEARTBEAT_COLLECTIVES | HEARTBEAT_CROWDED);
    assert_int_equal(message_counters.channels.entries.count, 32768);
    assert_int_equal(channel(&message_counters, EVENT_SEND, 0, 0)->count, 50000);
    message_counters_free(&message_counters);

    message_counters_init(&message_counters);
    assert_int_equal(flags_after_many(&message_counters, FLAG_REQUEST, false, true), 0);
    assert_int_equal(message_counters.requests.entries.count, 0);
    message_counters_free(&message_counters);
}

enum {
    PLAYED_EVENTS = 600,
    PLAYED_TAGS = 3
};

/* What a thread has done, as the test itself counts it. */
struct play {
    uint64_t sends[PLAYED_TAGS], receives[PLAYED_TAGS];
    uint64_t open[PLAYED_EVENTS], open_count;
    struct {
        bool sends;
        int32_t tag;
        uint64_t ordinal;
    } posted[PLAYED_EVENTS];
};

static void share_last_signature(void)
{
    const uint32_t last = chunk.signature_count - 1;
    for (uint32_t i = 0; i < last; i++) {
        if (memcmp(&chunk.signatures[i], &chunk.signatures[last], sizeof *chunk.signatures) == 0) {
            chunk.rows[chunk.row_count - 1] = row_of(i, 1, 1);
            chunk.signature_count--;
            return;
        }
    }
}

static void play_event(struct play *play, uint64_t event, uint64_t max_open, uint64_t *seed)
{
    const int32_t tag = (int32_t)random_below(seed, PLAYED_TAGS);
    const bool sends = random_below(seed, 2);
    if (random_below(seed, 4) == 0) {
        put(sends ? EVENT_SEND : EVENT_RECEIVE, 0, WORLD, 1, tag);
        (sends ? play->sends : play->receives)[tag]++;
    } else if (random_below(seed, max_open) < play->open_count) {
        uint64_t *place = &play->open[random_below(seed, play->open_count)];
        put(EVENT_COMPLETE, 0, event - *place, 1, play->posted[*place].tag);
        play->receives[play->posted[*place].tag] += !play->posted[*place].sends;
        *place = play->open[--play->open_count];
    } else {
        put(sends ? EVENT_SEND : EVENT_POST, FLAG_REQUEST, WORLD, 1, tag);
        play->open[play->open_count++] = event;
        play->posted[event].sends = sends;
        play->posted[event].tag = tag;
        play->posted[event].ordinal = play->sends[tag] += sends;
    }
    share_last_signature();
}

static void assert_agrees(const struct message_counters *message_counters, const struct play *play)
{
    for (int32_t tag = 0; tag < PLAYED_TAGS; tag++) {
        const struct channel_record *sent = channel(message_counters, EVENT_SEND, 1, tag);
        const struct channel_record *received = channel(message_counters, EVENT_RECEIVE, 1, tag);
        assert_int_equal(sent ? sent->count : 0, play->sends[tag]);
        assert_int_equal(received ? received->count : 0, play->receives[tag]);
    }
    assert_int_equal(message_counters->requests.entries.count, play->open_count);
    for (uint64_t i = 0; i < play->open_count; i++) {
        const struct request_record *request =
            message_counters_request(message_counters, play->open[i]);
        assert_non_null(request);
        if (play->posted[play->open[i]].sends)
            assert_int_equal(request->ordinal, play->posted[play->open[i]].ordinal);
    }
}

TEST(counts_and_open_requests_are_right_wherever_a_chunk_ends)
{
    for (uint64_t game = 1; game <= 200; game++) {
        uint64_t seed = game;
        struct play play = {0};
        struct message_counters message_counters;
        message_counters_init(&message_counters);
        begin_chunk(0, 0);
        for (uint64_t event = 0; event < PLAYED_EVENTS; event++) {
            play_event(&play, event, 1 + game % 9, &seed);
            if (random_below(&seed, 1 + game % 50) == 0) {
                assert_int_equal(message_counters_add_chunk(&message_counters, &chunk),
                                 chunk.row_count);
                assert_agrees(&message_counters, &play);
                begin_chunk(0, event + 1);
            }
        }
        message_counters_free(&message_counters);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(another_thread_may_complete_a_request_before_its_post_is_added),
        cmocka_unit_test(a_cancelled_operation_never_was_and_a_freed_receive_stays_open),
        cmocka_unit_test(counts_and_open_requests_are_right_wherever_a_chunk_ends),
        cmocka_unit_test(memory_is_bounded_and_the_heartbeat_says_what_is_missing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
