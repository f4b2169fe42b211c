#include "trace/chunk.h"

#include <string.h>

#include "support/testing.h"
#include "trace/walk.h"

static struct chunk original, decoded;

/* Small numbers, those around the edge of the two planes, and large ones. */
static uint64_t random_ticks(uint64_t *random)
{
    uint64_t kind = random_below(random, 4);
    if (kind == 0)
        return 0xfffd + random_below(random, 5);
    return random_word(random) >> (kind == 1 ? SIGNATURE_BITS : 54);
}

static void fill(uint64_t seed, uint32_t rows, uint32_t signatures)
{
    uint64_t *random = &seed;
    original.first_event = event_id(MAX_THREADS - 1, random_below(random, UINT64_C(1) << 41));
    original.sequence = (uint32_t)random_word(random);
    original.row_count = rows;
    original.signature_count = signatures;
    original.value_count = 0;
    for (uint32_t i = 0; i < signatures; i++) {
        uint64_t words[sizeof(struct signature) / sizeof(uint64_t)];
        for (size_t word = 0; word < COUNT_OF(words); word++)
            words[word] = random_word(random);
        memcpy(&original.signatures[i], words, sizeof words);
        original.signatures[i].flags &= ~(uint32_t)FLAG_VALUES;
        original.signatures[i].flags |= i % 8 == 1 ? FLAG_VALUES : 0;
    }
    uint64_t now = random_word(random);
    for (uint32_t i = 0; i < rows; i++) {
        uint32_t signature = i ? (uint32_t)random_below(random, signatures) : signatures - 1;
        uint64_t gap = random_ticks(random);
        now += random_below(random, 5) ? gap : 0 - gap;
        original.rows[i] = row_of(signature, now, random_ticks(random));
        now += row_ticks(original.rows[i]);
        if (original.signatures[signature].flags & FLAG_VALUES) {
            uint64_t count = original.values[original.value_count++] = random_below(random, 5);
            while (count--)
                original.values[original.value_count++] = random_word(random);
        }
    }
}

static struct block encode(struct buffer *payload)
{
    struct chunk_encoder encoder = {.prefers_speed = true};
    struct buffer stored = {0};
    struct block block;
    assert_true(chunk_encode(&encoder, &original, (struct anchor){1, 2, 3}, &stored));
    memcpy(&block, stored.data, sizeof block);
    assert_true(block_is_sound(&block));
    assert_int_equal(stored.size, sizeof block + block.stored_bytes);
    assert_true(block_unpack(&encoder.packer, &block, stored.data + sizeof block, payload));
    buffer_free(&stored);
    chunk_encoder_free(&encoder);
    return block;
}

static bool decode(const struct block *block, struct cursor payload)
{
    SCOPED(buffer) scratch = {0};
    return chunk_decode(block, payload, &scratch, &decoded);
}

/* Each of a loop's calls has its own usual times, give or take `spread`. With `strays`, so many
 * rows in a thousand are another call, or take far longer. */
static void fill_loop(uint64_t seed, uint32_t rows, uint32_t period, uint64_t spread,
                      uint64_t strays)
{
    original = (struct chunk){.row_count = rows, .signature_count = period + 1};
    for (uint64_t i = 0, phase = 0, now = 0; i < rows; i++) {
        const bool is_other = i > rows * 3 / 4 && random_below(&seed, 1000) < strays;
        const uint64_t delay = random_below(&seed, 1000) < strays ? random_ticks(&seed) : 0;
        now += phase * 7 % 100 + random_below(&seed, spread);
        original.rows[i] = row_of(is_other ? period : (uint32_t)phase, now,
                                  phase * 61 % 200 + random_below(&seed, spread) + delay);
        now += row_ticks(original.rows[i]);
        phase = (phase + !is_other) % period;
    }
}

TEST(loops_of_any_period_come_back_the_same)
{
    SCOPED(buffer) payload = {0};
    for (uint64_t seed = 0, random = 1; seed < 300; seed++) {
        const uint32_t rows =
            1000 + (uint32_t)random_below(&random, seed % 8 ? 2000 : CHUNK_ROWS - 999);
        fill_loop(seed, rows, (uint32_t)seed + 1, UINT64_C(1) << seed % 9, seed % 3 * 10);
        const struct block block = encode(&payload);
        assert_true(decode(&block, cursor_over(&payload)));
        assert_memory_equal(decoded.rows, original.rows, rows * sizeof(struct row));
    }
}

/* Two times of three bits each, and six bytes for each group of 64 rows. */
TEST(a_loop_takes_only_the_bits_in_which_its_laps_differ)
{
    SCOPED(buffer) payload = {0};
    fill_loop(1, 64 * 240, 3, 8, 0);
    const struct block block = encode(&payload);
    assert_in_range(payload.size, 240 * (48 + 6), 240 * (48 + 6) + 100);
    for (size_t size = 0; size < payload.size; size += 97)
        assert_false(decode(&block, (struct cursor){payload.data, size}));
}

TEST(random_chunks_come_back_the_same)
{
    const uint32_t shapes[][2] = {{0, 0},
                                  {1, 1},
                                  {300, 3},
                                  {300, 257},
                                  {5, CHUNK_SIGNATURES},
                                  {CHUNK_ROWS, CHUNK_SIGNATURES}};
    struct buffer payload = {0};
    for (uint64_t seed = 0; seed < 60; seed++) {
        fill(seed, shapes[seed % COUNT_OF(shapes)][0], shapes[seed % COUNT_OF(shapes)][1]);
        struct block block = encode(&payload);
        assert_true(decode(&block, cursor_over(&payload)));
        assert_memory_equal(&decoded, &original, offsetof(struct chunk, signatures));
        assert_memory_equal(decoded.signatures, original.signatures,
                            original.signature_count * sizeof *original.signatures);
        assert_memory_equal(decoded.rows, original.rows, original.row_count * sizeof(struct row));
        assert_memory_equal(decoded.values, original.values,
                            original.value_count * sizeof(uint64_t));
    }
    buffer_free(&payload);
}

TEST(one_value_at_the_edge_of_a_byte_comes_back_wherever_it_lies)
{
    enum {
        ROWS = 100,
        FIELDS = 3
    };
    const uint64_t edges[] = {254, 255, 256, UINT64_MAX};
    struct buffer payload = {0};
    original = (struct chunk){.row_count = ROWS, .signature_count = 257};
    for (size_t turn = 0; turn < (size_t)ROWS * FIELDS * COUNT_OF(edges); turn++) {
        uint64_t now = 0;
        for (size_t row = 0; row < ROWS; row++) {
            uint64_t fields[FIELDS] = {row % 3, row % 5, row % 7};
            if (row == turn % ROWS)
                fields[turn / ROWS % FIELDS] = edges[turn / ROWS / FIELDS];
            original.rows[row] = row_of((uint32_t)MIN(fields[0], 256), now + fields[1], fields[2]);
            now += fields[1] + row_ticks(original.rows[row]);
        }
        struct block block = encode(&payload);
        assert_true(decode(&block, cursor_over(&payload)));
        assert_memory_equal(decoded.rows, original.rows, ROWS * sizeof(struct row));
    }
    buffer_free(&payload);
}

TEST(a_payload_that_is_cut_is_refused)
{
    struct buffer payload = {0};
    fill(1, 100, 10);
    struct block block = encode(&payload);
    for (size_t size = 0; size < payload.size; size++)
        assert_false(decode(&block, (struct cursor){payload.data, size}));
    buffer_free(&payload);
}

TEST(an_unknown_column_is_skipped)
{
    struct buffer payload = {0};
    fill(2, 100, 10);
    struct block block = encode(&payload);
    buffer_put(&payload, "\x40\x03new", 5);
    assert_true(decode(&block, cursor_over(&payload)));
    assert_memory_equal(decoded.rows, original.rows, 100 * sizeof(struct row));
    buffer_free(&payload);
}

TEST(indexes_must_stay_within_the_chunk)
{
    fill(3, 1, 2); /* Its one row has values. */
    assert_true(chunk_is_sound(&original));
    original.values[0] = original.value_count;
    assert_false(chunk_is_sound(&original));
    original.rows[0] = row_of(2, 0, 0);
    assert_false(chunk_is_sound(&original));
}

struct skipping {
    uint64_t random, wanted;
    struct event seen[CHUNK_ROWS]; /* By a plain walk. */
    bool is_visited[CHUNK_ROWS], is_wanted[CHUNK_ROWS];
};

static void note_event(void *context, const struct event *event)
{
    ((struct skipping *)context)->seen[event->id - original.first_event] = *event;
}

static void compare_event(void *context, const struct event *event)
{
    struct skipping *skipping = context;
    const size_t row = event->id - original.first_event;
    const struct event *expected = &skipping->seen[row];
    assert_int_equal(event->call_id, expected->call_id);
    assert_int_equal(event->enter_ticks, expected->enter_ticks);
    assert_int_equal(event->exit_ticks, expected->exit_ticks);
    assert_int_equal(event->value_count, expected->value_count);
    assert_true(!event->value_count || event->values == expected->values);
    assert_false(skipping->is_visited[row]);
    skipping->is_visited[row] = true;
    if (event->id == skipping->wanted) {
        skipping->is_wanted[expected->call_id - original.first_event] = true;
        skipping->wanted += 1 + random_below(&skipping->random, 30);
    }
}

TEST(a_walk_that_skips_visits_just_the_wanted_calls_and_the_last)
{
    static struct skipping skipping;
    for (uint64_t seed = 1; seed <= 30; seed++) {
        const uint32_t rows = 1000;
        fill(seed, rows, 40);
        original.signatures[row_signature(original.rows[0])].flags &= ~(uint32_t)FLAG_PART;
        memset(&skipping, 0, sizeof skipping);
        skipping.random = seed;
        skipping.wanted = original.first_event + seed - 1;
        struct event latest = {0};
        walk_chunk(&original, &latest, note_event, &skipping);
        skipping.is_wanted[latest.call_id - original.first_event] = true;
        walk_chunk_to(&original, &(struct event){0}, &skipping.wanted, compare_event, &skipping);
        assert_true(skipping.wanted >= original.first_event + rows);
        for (size_t row = 0; row < rows; row++)
            assert_int_equal(skipping.is_visited[row],
                             skipping.is_wanted[skipping.seen[row].call_id - original.first_event]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loops_of_any_period_come_back_the_same),
        cmocka_unit_test(a_loop_takes_only_the_bits_in_which_its_laps_differ),
        cmocka_unit_test(random_chunks_come_back_the_same),
        cmocka_unit_test(one_value_at_the_edge_of_a_byte_comes_back_wherever_it_lies),
        cmocka_unit_test(a_payload_that_is_cut_is_refused),
        cmocka_unit_test(an_unknown_column_is_skipped),
        cmocka_unit_test(indexes_must_stay_within_the_chunk),
        cmocka_unit_test(a_walk_that_skips_visits_just_the_wanted_calls_and_the_last),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
