/* The analysed trace gives back what it was made of, on the runs of random programs. */

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/analysed/cursor.h"
#include "analysis/analysed/links.h"
#include "analysis/engine/exchange_threads.h"
#include "analysis/match/linking.h"
#include "support/random_run.h"
#include "support/story.h"

#define RANKS 3

struct fixture {
    struct built_run *built;
    struct merged merged;
    struct analysed trace;
    struct error error;
};

static void open_trace(struct fixture *fixture, uint32_t workers)
{
    const struct analysed_source source = {&fixture->built->run, &fixture->merged.timeline,
                                           &fixture->merged.symbols, .is_to_store = true,
                                           .workers = workers};
    assert_int_equal(analysed_open(&fixture->trace, source, &fixture->error), 0);
}

static void begin(struct fixture *fixture, uint64_t seed, uint32_t ranks, uint32_t steps)
{
    *fixture = (struct fixture){random_run(seed, ranks, steps)};
    fixture->merged = merge_with(&fixture->built->run, 1, 0);
}

static void end(struct fixture *fixture)
{
    assert_string_equal(fixture->error.text, "");
    merged_free(&fixture->merged);
    built_destroy(fixture->built);
}

/* Two workers make it, and the tests read the stored file. */
static int open_large_trace(void **state)
{
    static struct fixture fixture;
    begin(&fixture, 1, RANKS, 90000);
    open_trace(&fixture, 2);
    analysed_close(&fixture.trace);
    open_trace(&fixture, 1);
    *state = &fixture;
    return 0;
}

static int close_large_trace(void **state)
{
    analysed_close(&((struct fixture *)*state)->trace);
    end(*state);
    return 0;
}

TEST(the_trace_is_stored_and_does_not_fit_its_cache)
{
    const struct analysed *trace = &((struct fixture *)*state)->trace;
    assert_true(trace->was_stored);
    assert_true(trace->blocks.count > trace->slot_count);
    assert_int_equal(trace->locations.count, RANKS * BUILT_THREADS);
    ARRAY_EACH (const struct analysed_location, location, &trace->locations)
        assert_true(location->blocks >= 3);
}

struct comparing {
    struct analysed *trace;
    uint32_t rank;
    struct node_cursor cursor;
    uint64_t position, region_position;
    uint64_t random;
};

static void assert_is_event(const struct node *node, const struct event *event)
{
    assert_int_equal(node->event.id, event->id);
    assert_int_equal(node->event.call_id, event->call_id);
    assert_memory_equal(node->event.signature, event->signature, sizeof *event->signature);
    assert_int_equal(node->event.enter_ticks, event->enter_ticks);
    assert_int_equal(node->event.exit_ticks, event->exit_ticks);
    assert_int_equal(node->enter_ns, event->enter_ticks - START_TICKS);
    assert_int_equal(node->exit_ns, event->exit_ticks - START_TICKS);
    assert_int_equal(node->event.value_count, event->value_count);
    for (size_t i = 0; i < event->value_count; i++)
        assert_int_equal(node->event.values[i], event->values[i]);
}

/* Now and then, all other blocks pass through the cache while the cursor's node is held. */
static void compare_event(void *context, const struct event *event)
{
    struct comparing *comparing = context;
    struct analysed *trace = comparing->trace;
    const uint64_t position = comparing->position++;
    struct node node;
    node_set_nothing(&node);
    assert_true(cursor_next(&comparing->cursor, &node));
    if (!random_below(&comparing->random, 50000))
        for (size_t i = 0; i < 2 * trace->blocks.count; i++) {
            const struct analysed_block *block = array_at(&trace->blocks, i % trace->blocks.count);
            if (position - block->first >= block->count)
                assert_int_equal(analysed_node(trace, block->first).event.id, block->first_event);
        }
    assert_is_event(&node, event);
    assert_int_equal(node.position, position);
    assert_int_equal(node.to_region, comparing->region_position == NOWHERE
                                         ? 0
                                         : position - comparing->region_position);
    if (kind_nests(node.kind))
        comparing->region_position = node.kind == EVENT_BEGIN ? position : NOWHERE;

    assert_int_equal(analysed_position(trace, comparing->rank, event->id), position);
    node = analysed_node(trace, position);
    assert_is_event(&node, event);
}

static void compare_thread(struct fixture *fixture, const struct rank *rank,
                           const struct thread_facts *facts)
{
    struct analysed *trace = &fixture->trace;
    const struct analysed_location *location =
        analysed_location_of(trace, rank->number, facts->thread);
    assert_non_null(location);
    struct comparing comparing = {trace,           rank->number, cursor_of(trace, location),
                                  location->first, NOWHERE,      location->first};
    assert_true(thread_walk_events(&fixture->built->run, rank, facts,
                                   &(struct walker){compare_event, NULL, &comparing, true, true}));
    assert_int_equal(comparing.position, location->first + location->count);
    assert_ptr_equal(analysed_location_at(trace, location->first), location);
    assert_ptr_equal(analysed_location_at(trace, comparing.position), location);
    assert_int_equal(analysed_position(trace, rank->number, location->last_event + 1), NOWHERE);
    struct node last;
    assert_true(cursor_next(&comparing.cursor, &last) && last.marks & MARK_END);
    assert_false(cursor_next(&comparing.cursor, &last));
}

TEST(every_event_is_that_of_the_stream)
{
    struct fixture *fixture = *state;
    for (uint32_t number = 0; number < RANKS; number++) {
        struct rank rank;
        assert_int_equal(rank_load_totals(&rank, &fixture->built->run, number, &fixture->error), 0);
        assert_int_equal(rank.threads.entries.count, BUILT_THREADS);
        TABLE_EACH (const struct thread_facts, facts, &rank.threads)
            compare_thread(fixture, &rank, facts);
        rank_free(&rank);
    }
}

/* Both begin with three words that tell them apart. */
struct link_row {
    uint64_t sender, send_event, ambiguous;
    struct channel channel;
    struct step steps[4];
    uint64_t bytes[2];
};

struct member_row {
    uint64_t communicator, sequence, rank;
    struct step posted, completed;
    uint64_t call, class, bytes, expected, root, members;
};

struct listing {
    struct fixture *fixture;
    struct array links, members;
};

static void list_link(void *listing, const struct link *link)
{
    const struct message_end *send = link->send;
    const struct message_end *receive = link->receive;
    const struct link_row row = {
        send->channel.sender,
        send->posted.event,
        link->ambiguous,
        receive->channel,
        {send->posted, send->completed, receive->posted, receive->completed},
        {send->bytes, receive->bytes}};
    array_push(&((struct listing *)listing)->links, &row);
}

static void list_batch(void *listing, const struct link_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        list_link(listing, &(struct link){ROW_AS(struct message_end, batch->sends[i]),
                                          ROW_AS(struct message_end, batch->receives[i]),
                                          batch->ambiguous[i]});
}

static void list_instance(void *listing, const struct instance *instance)
{
    for (size_t i = 0; i < instance->count; i++) {
        const struct member *member = &instance->members[i];
        array_push(&((struct listing *)listing)->members,
                   &(struct member_row){member->communicator, member->sequence, member->rank,
                                        member->posted, member->completed, member->call,
                                        member->class, member->bytes, member->expected,
                                        (uint64_t)member->root, instance->count});
    }
}

static void list_from_streams(struct exchange *exchange, void *context)
{
    struct listing *listing = context;
    struct worker worker = worker_for(&listing->fixture->built->run, exchange, 0);
    struct warnings warnings;
    warnings_init(&warnings);
    linking_run(&worker, &(struct link_visitor){list_batch, NULL, list_instance, listing},
                &warnings);
    warnings_free(&warnings);
}

static void list_from_trace(struct exchange *exchange, void *context)
{
    struct listing *listing = context;
    struct worker worker = worker_for(&listing->fixture->built->run, exchange, 0);
    analysed_each_link(&listing->fixture->trace, &worker,
                       &(struct analysed_link_visitor){list_link, list_instance, listing});
}

static int by_first_words(const void *left, const void *right)
{
    return compare_words(left, right, 3);
}

static void assert_same_rows(struct array *found, struct array *expected)
{
    assert_true(expected->count > 10000);
    assert_int_equal(found->count, expected->count);
    array_sort(found, by_first_words);
    array_sort(expected, by_first_words);
    for (size_t i = 0; i < found->count; i++)
        assert_memory_equal(array_at(found, i), array_at(expected, i), found->item_size);
    array_free(found);
    array_free(expected);
}

TEST(every_link_and_collective_is_that_of_the_linking)
{
    struct listing expected = {*state, ARRAY_OF(struct link_row), ARRAY_OF(struct member_row)};
    struct listing found = expected;
    exchange_run_threads(1, list_from_streams, &expected);
    exchange_run_threads(1, list_from_trace, &found);
    assert_same_rows(&found.links, &expected.links);
    assert_same_rows(&found.members, &expected.members);
}

static const char *field_of(const char *line, int place)
{
    while (place--)
        line = strchr(line, ',') + 1;
    return line;
}

/* In a table of `dump wait_events`. */
static int64_t waited_ns(const char *table, const char *kind)
{
    int64_t ns = 0;
    for (const char *line = table; *(line = strchr(line, '\n') + 1);)
        if (strncmp(field_of(line, 3), kind, strlen(kind)) == 0)
            ns += strtoll(field_of(line, 5), NULL, 10) - strtoll(field_of(line, 4), NULL, 10);
    return ns;
}

TEST(the_dumped_waits_add_up_to_the_summarys_for_any_number_of_workers)
{
    static const char *const kinds[] = {"late_sender", "late_receiver", "collective",
                                        "late_progress", "finalize"};
    struct fixture fixture;
    char *first = NULL;
    begin(&fixture, 2, 5, 4000);
    for (uint32_t workers = 1; workers <= 5; workers++) {
        open_trace(&fixture, workers);
        assert_false(fixture.trace.was_stored);
        analysed_close(&fixture.trace);
        char *table = dump_text(&fixture.built->run, &fixture.merged, "wait_events");
        assert_int_equal(unlink(run_file(&fixture.built->run, RUN_ANALYSED).text), 0);
        first = first ? first : strdup(table);
        assert_true(strcmp(table, first) == 0);
        free(table);
    }
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        assert_true(waited_ns(first, kinds[i]) > 0);
        assert_int_equal(waited_ns(first, kinds[i]),
                         ns_of(&fixture.merged, "waits", "kind", kinds[i], "time_s"));
    }
    assert_int_equal(waited_ns(first, ""), ns_of(&fixture.merged, "waits", "", NULL, "time_s"));
    free(first);
    end(&fixture);
}

/* One worker lays the blocks out in another order than the two that made the file. */
TEST(a_damaged_block_is_made_again)
{
    struct fixture *fixture = *state;
    const struct analysed_block *block = array_at(&fixture->trace.blocks, 1);
    const int file = open(run_file(&fixture->built->run, RUN_ANALYSED).text, O_WRONLY);
    assert_int_equal(write_fully_at(file, "damaged", 7, block->offset), 0);
    close(file);
    analysed_close(&fixture->trace);
    open_trace(fixture, 1);
    assert_true(fixture->trace.was_stored);
    every_event_is_that_of_the_stream(state);
    assert_false(fixture->trace.was_stored);
    assert_string_equal(fixture->error.text, "");
}

/* As in a pruned copy: of each ten events, the first three are there. */
TEST(events_are_found_between_holes)
{
    struct analysed_block blocks[5];
    for (uint64_t i = 0; i < COUNT_OF(blocks); i++)
        blocks[i] = (struct analysed_block){3 * i, 10 * i, .count = 3};
    struct analysed_rank rank = {.locations = 1};
    struct analysed_location location = {.count = 15, .last_event = 42, .blocks = 5};
    const struct analysed trace = {.ranks = {&rank, 1, 1, sizeof rank},
                                   .locations = {&location, 1, 1, sizeof location},
                                   .blocks = {blocks, 5, 5, sizeof *blocks}};
    for (uint64_t event = 0; event < 50; event++)
        assert_int_equal(analysed_position(&trace, 0, event),
                         event % 10 < 3 ? event / 10 * 3 + event % 10 : NOWHERE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_trace_is_stored_and_does_not_fit_its_cache),
        cmocka_unit_test(every_event_is_that_of_the_stream),
        cmocka_unit_test(every_link_and_collective_is_that_of_the_linking),
        cmocka_unit_test(the_dumped_waits_add_up_to_the_summarys_for_any_number_of_workers),
        cmocka_unit_test(a_damaged_block_is_made_again),
        cmocka_unit_test(events_are_found_between_holes),
    };
    return cmocka_run_group_tests(tests, open_large_trace, close_large_trace);
}
