/* What a killed rank leaves in its live file is read after its stream, each event once. */

#include "trace/live.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/model/rank.h"
#include "support/builder.h"
#include "support/testing.h"

#define LIVE_BYTES (LIVE_PADDED(struct live_header) + LIVE_PADDED(struct live_slot))

/* A rank with three sends in its stream, and a live file that holds nothing yet. */
struct scene {
    struct built_run *built;
    struct built_thread *thread;
    struct buffer *stream;
    struct live_header *header;
    struct live_slot *slot;
    struct rank rank;
    uint64_t events;
};

static void add_sends(struct scene *scene, int count)
{
    for (int i = 0; i < count; i++) {
        uint64_t now = MAX(scene->thread->rank->latest_ticks, START_TICKS);
        put_event(scene->thread, call_of(CALL_SEND, 0, 0, 8), now + 90, now + 100);
    }
}

static struct scene begin(void)
{
    struct scene scene = {.built = built_create(1), .header = calloc(1, LIVE_BYTES)};
    scene.thread = main_thread(scene.built, 0);
    scene.stream = &scene.built->ranks[0].stream;
    scene.slot = (void *)((char *)scene.header + LIVE_PADDED(struct live_header));
    add_sends(&scene, 3);
    built_kill(scene.built);
    scene.header->stream = (struct stream_header){LIVE_MAGIC, FORMAT_VERSION, 0};
    scene.header->anchor = (struct anchor){9000, 9000, 9000};
    scene.header->outbox_offset = scene.stream->size;
    return scene;
}

static void leave_chunk_open(struct scene *scene)
{
    scene->slot->in_use = true;
    scene->slot->chunk = *scene->thread->chunk;
}

static void move_chunk_to_outbox(struct scene *scene)
{
    struct live_header *header = scene->header;
    close_chunk(scene->thread);
    header->outbox_bytes = (uint32_t)(scene->stream->size - header->outbox_offset);
    memcpy(header->outbox, scene->stream->data + header->outbox_offset, header->outbox_bytes);
}

static void count_event(void *context, const struct event *event)
{
    struct scene *scene = context;
    assert_int_equal(event->id, scene->events++);
    if (event->signature->kind == EVENT_SEND)
        assert_int_equal(event->exit_ticks, START_TICKS + 100 * scene->events);
}

static void recover(struct scene *scene)
{
    const struct run *run = &scene->built->run;
    write_file(run_rank_file(run, 0, RANK_LIVE).text, scene->header, LIVE_BYTES);
    assert_int_equal(rank_load_totals(&scene->rank, run, 0, &(struct error){0}), 0);
    assert_true(rank_walk_events(run, &scene->rank, &(struct walker){count_event, NULL, scene}));
}

static void end(struct scene *scene, uint64_t events, bool damaged)
{
    assert_int_equal(scene->events, events);
    assert_int_equal(scene->rank.damage != NULL, damaged);
    rank_free(&scene->rank);
    free(scene->header);
    built_destroy(scene->built);
}

TEST(the_outbox_and_then_the_open_chunk_follow_the_stream)
{
    struct scene scene = begin();
    add_sends(&scene, 2);
    move_chunk_to_outbox(&scene);
    add_sends(&scene, 4);
    leave_chunk_open(&scene);
    recover(&scene);
    end(&scene, 9, false);
}

TEST(an_outbox_that_was_half_written_is_read_once)
{
    struct scene scene = begin();
    add_sends(&scene, 2);
    move_chunk_to_outbox(&scene);
    write_file(run_rank_file(&scene.built->run, 0, RANK_STREAM).text, scene.stream->data,
               scene.stream->size - 20);
    recover(&scene);
    end(&scene, 5, false);
}

TEST(a_chunk_in_both_the_stream_and_the_slot_is_read_once)
{
    struct scene scene = begin();
    add_sends(&scene, 2);
    leave_chunk_open(&scene);
    built_kill(scene.built);
    scene.header->outbox_offset = scene.stream->size;
    recover(&scene);
    end(&scene, 5, false);
}

TEST(an_open_fold_keeps_its_counts)
{
    struct scene scene = begin();
    leave_chunk_open(&scene);
    scene.slot->fold =
        (struct fold){2000,
                      3000,
                      2,
                      FLAG_POLLING,
                      {{0xa, CALL_TEST, {30, 400, 5, 50}}, {0xb, CALL_TEST, {20, 250, 6, 40}}}};
    recover(&scene);
    const struct thread_facts *thread = table_find(&scene.rank.threads, &(uint64_t){0});
    assert_int_equal(thread->total.calls, 3 + 30 + 20);
    assert_int_equal(thread->total.mpi_ticks, 30 + 400 + 250);
    assert_int_equal(thread->total.poll_gap_ticks, 1000 - 400 - 250);
    end(&scene, 5, false);
}

TEST(the_current_call_and_the_newest_records_are_recovered)
{
    struct scene scene = begin();
    struct buffer records = {0};
    record_write(&records, &region_layout, &(struct region_record){77, "solve"});
    memcpy(scene.header->records, records.data, records.size);
    scene.header->record_bytes = (uint32_t)records.size;
    buffer_free(&records);
    leave_chunk_open(&scene);
    scene.slot->current = (struct current){5000, .peer = 3, 9, CALL_RECV, true};
    recover(&scene);
    assert_string_equal(rank_region_name(&scene.rank, 77), "solve");
    assert_string_equal(rank_call(&scene.rank, scene.rank.current.call)->name, "MPI_Recv");
    assert_int_equal(scene.rank.current.peer, 3);
    assert_false(scene.rank.current.returned);
    assert_int_equal(scene.rank.end_ticks, 9000);
    end(&scene, 3, false);
}

TEST(a_senseless_slot_or_header_costs_only_what_it_held)
{
    struct scene scene = begin();
    leave_chunk_open(&scene);
    scene.slot->chunk.row_count = CHUNK_ROWS + 1;
    recover(&scene);
    end(&scene, 3, true);

    scene = begin();
    scene.header->outbox_bytes = UINT32_MAX;
    recover(&scene);
    end(&scene, 3, true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_outbox_and_then_the_open_chunk_follow_the_stream),
        cmocka_unit_test(an_outbox_that_was_half_written_is_read_once),
        cmocka_unit_test(a_chunk_in_both_the_stream_and_the_slot_is_read_once),
        cmocka_unit_test(an_open_fold_keeps_its_counts),
        cmocka_unit_test(the_current_call_and_the_newest_records_are_recovered),
        cmocka_unit_test(a_senseless_slot_or_header_costs_only_what_it_held),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
