/* Pauses against a count of single ticks, and what blanking a chunk keeps. */

#include "trace/pauses.h"

#include <stdlib.h>

#include "support/testing.h"

#define TICKS 400

/* `paused` gets the state at each tick. */
static struct pauses random_pauses(uint64_t *random, bool *paused)
{
    struct pauses pauses = {0};
    bool now = false;
    for (uint64_t ticks = 0; ticks < TICKS; ticks++) {
        if (random_below(random, 15) == 0) {
            const bool wanted = random_below(random, 2);
            assert_int_equal(pauses_switch(&pauses, (struct pause_record){ticks, wanted}),
                             wanted != now);
            now = wanted;
        }
        paused[ticks] = now;
    }
    return pauses;
}

TEST(the_clock_stands_still_in_exactly_the_pauses)
{
    for (uint64_t seed = 1; seed <= 50; seed++) {
        bool paused[TICKS];
        uint64_t random = seed;
        struct pauses pauses = random_pauses(&random, paused);
        uint64_t running = 0;
        for (uint64_t ticks = 0; ticks < TICKS; ticks++) {
            assert_int_equal(unpaused_ticks(&pauses, ticks), running);
            assert_int_equal(pause_around(&pauses, ticks, ticks) != NULL, paused[ticks]);
            assert_int_equal(gap_ending_after(&pauses, ticks).from_ticks <= ticks, paused[ticks]);
            running += !paused[ticks];
        }
        pauses_free(&pauses);
    }
}

TEST(blanking_keeps_order_links_and_all_that_is_timed)
{
    struct chunk *chunk = calloc(2, sizeof *chunk);
    struct chunk *blanked = chunk + 1;
    chunk->signatures[0] = (struct signature){.kind = EVENT_SEND};
    chunk->signatures[1] = (struct signature){.kind = EVENT_MARK, .flags = FLAG_VALUES};
    chunk->signature_count = 2;
    for (uint64_t seed = 1; seed <= 50; seed++) {
        bool paused[TICKS];
        uint64_t random = seed;
        struct pauses pauses = random_pauses(&random, paused);
        pauses_set_window(&pauses, (struct window_record){50, 300});
        chunk->row_count = chunk->value_count = 0;
        for (uint64_t ticks = 0; ticks + 3 < TICKS; ticks += 3) {
            const uint32_t signature = (uint32_t)random_below(&random, 2);
            chunk->rows[chunk->row_count++] = row_of(signature, ticks, random_below(&random, 3));
            chunk->values[chunk->value_count] = 1;
            chunk->values[chunk->value_count + 1] = ticks;
            chunk->value_count += 2 * signature;
        }
        pauses_blank(&pauses, chunk, blanked);
        assert_true(chunk_is_sound(blanked));
        const uint64_t *values = blanked->values;
        for (uint32_t i = 0; i < chunk->row_count; i++) {
            const struct row was = chunk->rows[i];
            const struct row now = blanked->rows[i];
            const struct gap *gap =
                gap_around(&pauses, was.enter_ticks, was.enter_ticks + row_ticks(was));
            assert_ptr_equal(
                gap_around(&pauses, now.enter_ticks, now.enter_ticks + row_ticks(now)) ? gap : NULL,
                gap);
            assert_true(!i || now.enter_ticks >= blanked->rows[i - 1].enter_ticks);
            assert_int_equal(row_signature(now),
                             gap && row_signature(was) ? 2 : row_signature(was));
            assert_int_equal(row_ticks(now), gap ? 0 : row_ticks(was));
            if (row_signature(now) == 1) {
                assert_int_equal(values[1], now.enter_ticks);
                values += 2;
            }
        }
        pauses_free(&pauses);
    }
    free(chunk);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_clock_stands_still_in_exactly_the_pauses),
        cmocka_unit_test(blanking_keeps_order_links_and_all_that_is_timed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
