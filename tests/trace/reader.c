/* Streams that are cut, damaged or of another format. */

#include <string.h>

#include "support/builder.h"
#include "support/testing.h"
#include "trace/walk.h"

enum {
    EVENTS = 40, /* Of each thread. */
};

struct reading {
    bool opened, damaged;
    uint64_t events[BUILT_THREADS];
};

static uint64_t enter_of(uint32_t thread, uint64_t index)
{
    return 2000 + index * index * 100 + thread;
}

static struct built_run *build(void)
{
    struct built_run *built = built_create(1);
    built->ranks[0].rows_per_chunk = 8;
    for (uint32_t index = 0; index < EVENTS; index++)
        for (uint32_t thread = 0; thread < BUILT_THREADS; thread++)
            put_event(&built->ranks[0].threads[thread], call_of(CALL_SEND, 0, (int32_t)index, 8),
                      enter_of(thread, index), enter_of(thread, index) + 50);
    built_kill(built);
    return built;
}

static void expect_next(void *context, const struct event *event)
{
    struct reading *reading = context;
    const uint32_t thread = event_thread(event->id);
    assert_in_range(thread, 0, BUILT_THREADS - 1);
    const uint64_t index = reading->events[thread]++;
    assert_int_equal(event_index(event->id), index);
    assert_int_equal(event->signature->tag, index);
    assert_int_equal(event->enter_ticks, enter_of(thread, index));
    assert_int_equal(event->exit_ticks, enter_of(thread, index) + 50);
}

/* Stores the first `size` bytes of the stream, and checks that what is read of them is true. */
static struct reading read_back(struct built_run *built, size_t size, struct error *error)
{
    write_file(run_rank_file(&built->run, 0, RANK_STREAM).text, built->ranks[0].stream.data, size);
    struct reader *reader = reader_open(&built->run, 0, error);
    struct reading reading = {.opened = reader != NULL};
    if (!reader)
        return reading;
    assert_true(walk_events(reader, &(struct walker){expect_next, NULL, &reading}));
    reading.damaged = reader_damage(reader) != NULL;
    reader_close(reader);

    reader = reader_open(&built->run, 0, error);
    for (const struct block *block; (block = reader_next(reader));)
        if (block->kind == BLOCK_RECORDS)
            reader_payload(reader);
    reading.damaged |= reader_damage(reader) != NULL;
    reader_close(reader);
    return reading;
}

static struct block block_at(const struct buffer *stream, size_t offset)
{
    struct block block;
    memcpy(&block, stream->data + offset, sizeof block);
    return block;
}

TEST(a_cut_stream_gives_its_whole_chunks)
{
    struct built_run *built = build();
    const struct buffer *stream = &built->ranks[0].stream;
    uint64_t expected[BUILT_THREADS] = {0};
    size_t boundary = sizeof(struct stream_header);
    for (size_t size = 0; size <= stream->size; size++) {
        struct block block = block_at(stream, boundary);
        if (size == boundary + sizeof block + block.stored_bytes) {
            expected[block.thread] += block.kind == BLOCK_EVENTS ? 8 : 0;
            boundary = size;
        }
        struct reading reading = read_back(built, size, &(struct error){0});
        assert_int_equal(reading.opened, size >= sizeof(struct stream_header));
        assert_int_equal(reading.damaged, size > boundary);
        assert_memory_equal(reading.events, expected, sizeof expected);
    }
    assert_int_equal(expected[0] + expected[1], 2 * EVENTS);
    built_destroy(built);
}

/* A flip may also hit a bit that zstd does not use. Then nothing is lost. */
TEST(a_flipped_bit_gives_a_true_prefix_and_is_reported)
{
    struct built_run *built = build();
    struct buffer *stream = &built->ranks[0].stream;
    uint64_t random = 5;
    size_t unnoticed = 0;
    for (size_t offset = 0; offset < stream->size; offset++) {
        const uint8_t flip = (uint8_t)(1U << random_below(&random, 8));
        stream->data[offset] ^= flip;
        struct reading reading = read_back(built, stream->size, &(struct error){0});
        stream->data[offset] ^= flip;
        if (reading.opened && !reading.damaged) {
            assert_int_equal(reading.events[0] + reading.events[1], 2 * EVENTS);
            unnoticed++;
        }
    }
    assert_in_range(unnoticed, 0, stream->size / 100);
    built_destroy(built);
}

TEST(a_missing_chunk_ends_only_its_thread)
{
    struct built_run *built = build();
    struct buffer *stream = &built->ranks[0].stream;
    size_t offset = sizeof(struct stream_header);
    struct block block;
    while ((block = block_at(stream, offset)).thread != 1 || block.sequence != 2)
        offset += sizeof block + block.stored_bytes;
    const size_t size = sizeof block + block.stored_bytes;
    memmove(stream->data + offset, stream->data + offset + size, stream->size - offset - size);
    struct reading reading = read_back(built, stream->size - size, &(struct error){0});
    assert_true(reading.damaged);
    assert_int_equal(reading.events[0], EVENTS);
    assert_int_equal(reading.events[1], 16);
    built_destroy(built);
}

TEST(a_newer_format_is_refused)
{
    struct built_run *built = build();
    struct buffer *stream = &built->ranks[0].stream;
    struct error error = {0};
    stream->data[offsetof(struct stream_header, version)] = 99;
    assert_false(read_back(built, stream->size, &error).opened);
    assert_contains(error.text, "format 99");

    struct run run;
    const char marker[] = "mpiprof run\nformat 99\nranks 1\n";
    error = (struct error){0};
    assert_int_equal(run_open(&run, built->run.folder.text, &error), 0);
    write_file(run_file(&run, RUN_MARKER).text, marker, strlen(marker));
    assert_int_equal(run_open(&run, built->run.folder.text, &error), -1);
    assert_contains(error.text, "use a newer mpiprof");
    built_destroy(built);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_stream_gives_its_whole_chunks),
        cmocka_unit_test(a_flipped_bit_gives_a_true_prefix_and_is_reported),
        cmocka_unit_test(a_missing_chunk_ends_only_its_thread),
        cmocka_unit_test(a_newer_format_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
