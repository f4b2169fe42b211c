/* Rank 0 sends and rank 1 receives. A call is known by when it was entered. */

#include "analysis/match/linking.h"

#include "analysis/engine/exchange_threads.h"
#include "support/builder.h"
#include "support/testing.h"

#define CALL_TICKS 5

struct result {
    const struct run *run;
    struct buffer links;
    struct message_counts counts;
};

static void describe(void *context, const struct link_batch *batch)
{
    struct buffer *links = &((struct result *)context)->links;
    for (size_t i = 0; i < batch->count; i++)
        buffer_format(links, "%s%d>%d-%d%s", links->size ? " " : "",
                      (int)END_FIELD(batch->sends[i], posted.enter_ticks),
                      (int)END_FIELD(batch->receives[i], posted.enter_ticks),
                      (int)END_FIELD(batch->receives[i], completed.enter_ticks),
                      batch->ambiguous[i] ? "?" : "");
}

static void link_all(struct exchange *exchange, void *context)
{
    struct result *result = context;
    struct worker worker = worker_for(result->run, exchange, 0);
    struct warnings warnings;
    warnings_init(&warnings);
    result->counts =
        linking_run(&worker, &(struct link_visitor){describe, .context = result}, &warnings)
            .messages;
    warnings_free(&warnings);
}

/* Links are "send>post-completion", with "?" if ambiguous, in the order of sender and tag. This
 * ends the run. */
static void assert_links(struct built_run *built, const char *links, uint64_t unmatched_sends,
                         uint64_t unmatched_receives)
{
    struct result result = {&built->run};
    built_finalize(built, 10000);
    exchange_run_threads(1, link_all, &result);
    built_destroy(built);
    assert_string_equal(buffer_text(&result.links), links);
    assert_int_equal(result.counts.unmatched_sends, unmatched_sends);
    assert_int_equal(result.counts.unmatched_receives, unmatched_receives);
    buffer_free(&result.links);
}

static uint64_t call(struct built_thread *thread, enum built_call id, int32_t peer, int32_t tag,
                     uint64_t at)
{
    return put_event(thread, call_of(id, peer, tag, 8), at, at + CALL_TICKS);
}

static void send_at(struct built_run *built, int32_t tag, uint64_t at)
{
    call(main_thread(built, 0), CALL_SEND, 1, tag, at);
}

static void receive_at(struct built_run *built, int32_t tag, uint64_t at)
{
    call(main_thread(built, 1), CALL_RECV, 0, tag, at);
}

static uint64_t post_at(struct built_run *built, int32_t peer, int32_t tag, uint64_t at)
{
    return call(main_thread(built, 1), CALL_IRECV, peer, tag, at);
}

static void complete(struct built_thread *thread, uint64_t request, int32_t peer, int32_t tag,
                     uint64_t at)
{
    put_follow_up(thread, request, call_of(CALL_WAIT, peer, tag, 8), at, at + CALL_TICKS);
}

static void act_on(struct built_thread *thread, enum built_call id, uint64_t request,
                   uint32_t flags, uint64_t at)
{
    struct signature signature = call_of(id, PEER_NONE, TAG_NONE, 0);
    signature.flags |= flags;
    put_follow_up(thread, request, signature, at, at + CALL_TICKS);
}

static struct built_run *with_sends(int32_t first_tag, int32_t second_tag)
{
    struct built_run *built = built_create(3);
    send_at(built, first_tag, 10);
    send_at(built, second_tag, 20);
    return built;
}

TEST(posting_order_counts_and_completion_order_does_not)
{
    struct built_run *built = with_sends(0, 0);
    uint64_t first = post_at(built, 0, 0, 100);
    uint64_t second = post_at(built, 0, 0, 200);
    complete(main_thread(built, 1), second, 0, 0, 300);
    complete(main_thread(built, 1), first, 0, 0, 400);
    assert_links(built, "10>100-400 20>200-300", 0, 0);
}

TEST(tags_and_communicators_are_channels_of_their_own)
{
    struct built_run *built = with_sends(1, 2);
    struct signature send = call_of(CALL_SEND, 1, 1, 8);
    struct signature receive = call_of(CALL_RECV, 0, 1, 8);
    send.object = receive.object = 77;
    put_event(main_thread(built, 0), send, 30, 35);
    put_event(main_thread(built, 1), receive, 100, 105);
    receive_at(built, 2, 200);
    receive_at(built, 1, 300);
    assert_links(built, "10>300-300 20>200-200 30>100-100", 0, 0);
}

TEST(a_wildcard_is_resolved_by_its_status)
{
    struct built_run *built = with_sends(4, 4);
    call(main_thread(built, 2), CALL_SEND, 1, 9, 30);
    uint64_t first = post_at(built, PEER_ANY, TAG_ANY, 100);
    uint64_t second = post_at(built, PEER_ANY, 4, 200);
    receive_at(built, 4, 300);
    complete(main_thread(built, 1), second, 0, 4, 400);
    complete(main_thread(built, 1), first, 2, 9, 500);
    assert_links(built, "10>200-400 20>300-300 30>100-500", 0, 0);
}

TEST(a_cancelled_receive_loses_its_place)
{
    struct built_run *built = with_sends(0, 0);
    uint64_t request = post_at(built, 0, 0, 100);
    act_on(main_thread(built, 1), CALL_CANCEL, request, 0, 110);
    act_on(main_thread(built, 1), CALL_WAIT, request, FLAG_CANCELLED, 120);
    receive_at(built, 0, 200);
    receive_at(built, 0, 300);
    assert_links(built, "10>200-200 20>300-300", 0, 0);
}

TEST(a_cancel_that_failed_changes_nothing)
{
    struct built_run *built = with_sends(0, 0);
    uint64_t request = post_at(built, 0, 0, 100);
    act_on(main_thread(built, 1), CALL_CANCEL, request, 0, 110);
    complete(main_thread(built, 1), request, 0, 0, 120);
    receive_at(built, 0, 200);
    assert_links(built, "10>100-120 20>200-200", 0, 0);
}

TEST(a_cancel_without_an_outcome_makes_later_links_ambiguous)
{
    struct built_run *built = with_sends(0, 0);
    receive_at(built, 0, 50);
    uint64_t request = post_at(built, 0, 0, 100);
    act_on(main_thread(built, 1), CALL_CANCEL, request, 0, 110);
    act_on(main_thread(built, 1), CALL_REQUEST_FREE, request, 0, 120);
    receive_at(built, 0, 200);
    assert_links(built, "10>50-50 20>200-200?", 0, 0);
}

TEST(freed_requests_keep_their_places)
{
    struct built_run *built = built_create(2);
    uint64_t send = call(main_thread(built, 0), CALL_ISEND, 1, 0, 10);
    act_on(main_thread(built, 0), CALL_REQUEST_FREE, send, 0, 15);
    send_at(built, 0, 20);
    act_on(main_thread(built, 1), CALL_REQUEST_FREE, post_at(built, 0, 0, 100), 0, 110);
    receive_at(built, 0, 200);
    assert_links(built, "10>100-0 20>200-200", 0, 0);
}

TEST(a_wildcard_without_a_status_taints_only_what_it_could_have_taken)
{
    struct built_run *built = with_sends(1, 1);
    send_at(built, 2, 30);
    receive_at(built, 1, 50);
    act_on(main_thread(built, 1), CALL_REQUEST_FREE, post_at(built, PEER_ANY, 1, 100), 0, 110);
    receive_at(built, 1, 200);
    receive_at(built, 2, 300);
    assert_links(built, "10>50-50 20>200-200? 30>300-300", 0, 0);
}

TEST(threads_that_race_on_a_channel_are_ambiguous)
{
    struct built_run *built = with_sends(0, 0);
    call(&built->ranks[0].threads[1], CALL_SEND, 1, 0, 22);
    call(&built->ranks[0].threads[1], CALL_SEND, 1, 0, 40);
    for (uint64_t at = 100; at <= 400; at += 100)
        receive_at(built, 0, at);
    assert_links(built, "10>100-100 20>200-200? 22>300-300? 40>400-400", 0, 0);
}

TEST(a_completion_by_another_thread_may_be_read_before_its_post)
{
    struct built_run *built = with_sends(3, 3);
    struct built_thread *other = &built->ranks[1].threads[1];
    complete(other, post_at(built, PEER_ANY, TAG_ANY, 100), 0, 3, 300);
    close_chunk(other);
    receive_at(built, 3, 200);
    assert_links(built, "10>100-300 20>200-200", 0, 0);
}

TEST(a_receive_may_stay_open_all_run)
{
    struct built_run *built = with_sends(0, 0);
    built->ranks[1].rows_per_chunk = 1;
    send_at(built, 99, 9000);
    post_at(built, 2, 0, 50);
    uint64_t stop = post_at(built, PEER_ANY, 99, 60);
    receive_at(built, 0, 100);
    receive_at(built, 0, 200);
    complete(main_thread(built, 1), stop, 0, 99, 9100);
    assert_links(built, "10>100-100 20>200-200 9000>60-9100", 0, 0);
}

TEST(what_has_no_partner_is_counted)
{
    struct built_run *built = with_sends(0, 0);
    send_at(built, 5, 30);
    call(main_thread(built, 0), CALL_SEND, PEER_NONE, 0, 40);
    call(main_thread(built, 0), CALL_SEND, PEER_OUTSIDE, 0, 50);
    receive_at(built, 0, 100);
    receive_at(built, 6, 200);
    assert_links(built, "10>100-100", 2, 1);
}

TEST(a_communicator_that_allows_overtaking_is_ambiguous)
{
    struct built_run *built = with_sends(0, 0);
    put_record(&built->ranks[1], &communicator_layout,
               &(struct communicator_record){COMMUNICATOR_WORLD, .flags = COMMUNICATOR_OVERTAKING});
    receive_at(built, 0, 100);
    receive_at(built, 0, 200);
    assert_links(built, "10>100-100? 20>200-200?", 0, 0);
}

enum {
    MESSAGES = 3000,
    TAGS = 3,
    STEP_TICKS = 4 * CALL_TICKS
};

struct message {
    int32_t tag;
    bool races;
    uint64_t send_ticks, post_ticks, wait_ticks, request;
};

/* Some sends overlap the one before, from the other thread. */
static void send_randomly(struct built_run *built, struct message *messages, uint64_t *random)
{
    for (size_t i = 0; i < MESSAGES; i++) {
        struct message *message = &messages[i];
        const bool overlaps = i % 2 && random_below(random, 2);
        *message = (struct message){(int32_t)random_below(random, TAGS),
                                    .send_ticks = overlaps ? message[-1].send_ticks + 1
                                                           : STEP_TICKS * (i + 1)};
        if (overlaps && message->tag == message[-1].tag)
            message->races = message[-1].races = true;
        call(&built->ranks[0].threads[overlaps], CALL_SEND, 1, message->tag, message->send_ticks);
    }
}

/* Receives are posted in the order of the sends, and completed in any. */
static void receive_randomly(struct built_run *built, struct message *messages, size_t most_open,
                             uint64_t *random)
{
    static struct message *open[MESSAGES];
    size_t open_count = 0;
    uint64_t now = 0;
    for (size_t i = 0; i < MESSAGES || open_count;) {
        now += STEP_TICKS;
        if (i < MESSAGES && open_count <= random_below(random, most_open)) {
            struct message *message = open[open_count++] = &messages[i++];
            message->request = post_at(built, 0, message->tag, message->post_ticks = now);
            continue;
        }
        struct message **chosen = &open[random_below(random, open_count)];
        complete(main_thread(built, 1), (*chosen)->request, 0, (*chosen)->tag, now);
        (*chosen)->wait_ticks = now;
        *chosen = open[--open_count];
    }
}

TEST(long_channels_with_races_and_many_open_requests)
{
    static struct message messages[MESSAGES];
    for (uint64_t seed = 0; seed < 10; seed++) {
        struct built_run *built = built_create(2);
        struct buffer links = {0};
        uint64_t random = seed;
        send_randomly(built, messages, &random);
        receive_randomly(built, messages, (size_t)1 << seed, &random);
        for (int32_t tag = 0; tag < TAGS; tag++)
            for (const struct message *each = messages; each < messages + MESSAGES; each++)
                if (each->tag == tag)
                    buffer_format(&links, "%s%d>%d-%d%s", links.size ? " " : "",
                                  (int)each->send_ticks, (int)each->post_ticks,
                                  (int)each->wait_ticks, each->races ? "?" : "");
        assert_links(built, buffer_text(&links), 0, 0);
        buffer_free(&links);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(posting_order_counts_and_completion_order_does_not),
        cmocka_unit_test(tags_and_communicators_are_channels_of_their_own),
        cmocka_unit_test(a_wildcard_is_resolved_by_its_status),
        cmocka_unit_test(a_cancelled_receive_loses_its_place),
        cmocka_unit_test(a_cancel_that_failed_changes_nothing),
        cmocka_unit_test(a_cancel_without_an_outcome_makes_later_links_ambiguous),
        cmocka_unit_test(freed_requests_keep_their_places),
        cmocka_unit_test(a_wildcard_without_a_status_taints_only_what_it_could_have_taken),
        cmocka_unit_test(threads_that_race_on_a_channel_are_ambiguous),
        cmocka_unit_test(a_completion_by_another_thread_may_be_read_before_its_post),
        cmocka_unit_test(a_receive_may_stay_open_all_run),
        cmocka_unit_test(what_has_no_partner_is_counted),
        cmocka_unit_test(a_communicator_that_allows_overtaking_is_ambiguous),
        cmocka_unit_test(long_channels_with_races_and_many_open_requests),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
