/* Packing by columns, against plain copies. */

#include "analysis/engine/packed_rows.h"

#include <string.h>

#include "support/testing.h"

enum shape {
    SHAPE_CONSTANT,
    SHAPE_EVEN,
    SHAPE_EDGES,
    SHAPE_COPY,
    SHAPE_HIGH,
    SHAPE_FEW,
    SHAPES
};

static uint64_t block[PACKED_MAX_COLUMNS * COLUMN_WORDS];
static uint8_t packed[PACKED_MAX_BYTES(BLOCK_ROWS, PACKED_MAX_COLUMNS)];

/* The steps of SHAPE_EDGES lie at the very edges of a width. Half of all columns have one flaw. */
static void fill_column(size_t column, size_t count, uint64_t *random)
{
    const enum shape shape = (enum shape)random_below(random, SHAPES);
    const uint64_t edge = (UINT64_C(1) << random_below(random, 64)) - random_below(random, 2);
    const uint64_t first = random_below(random, 2) ? column : random_word(random);
    const size_t earlier = column ? random_below(random, column) : 0;
    const uint64_t values = 1 + random_below(random, 150);
    uint64_t walk = first;
    for (size_t row = 0; row < count; row++) {
        const uint64_t words[SHAPES] = {
            first,
            first + row * edge,
            walk += random_below(random, 2) ? edge : 0 - edge,
            first + block[earlier * COLUMN_WORDS + row],
            first + (random_word(random) % (edge | 1) << 32),
            random_word(&(uint64_t){random_below(random, values)}),
        };
        block[column * COLUMN_WORDS + row] = words[shape];
    }
    if (random_below(random, 2))
        block[column * COLUMN_WORDS + random_below(random, count)] ^= UINT64_C(1)
                                                                      << random_below(random, 64);
}

TEST(rows_come_back_as_they_were)
{
    static struct unpacked_rows back;
    uint64_t random = 1;
    size_t columns = 0;
    for (int round = 0; round < 6000; round++) {
        if (round % 20 == 0) {
            columns = 2 + random_below(&random, PACKED_MAX_COLUMNS - 1);
            back.rows.constant_columns = 0;
        }
        const size_t count = 1 + random_below(&random, round % 2 ? BLOCK_ROWS : 9);
        const bool reversed = random_below(&random, 2);
        for (size_t column = 0; column < columns; column++)
            fill_column(column, count, &random);
        const size_t size = rows_pack((struct rows){block, block + count}, columns, packed);
        struct cursor in = {packed, size};
        assert_true(size <= PACKED_MAX_BYTES(count, columns));
        assert_true(rows_unpack(&in, columns, reversed, &back));
        assert_int_equal(back.rows.end - back.rows.first, count);
        assert_int_equal(in.left, 0);
        assert_int_equal(back.rows.packed.left, reversed ? 0 : size);
        for (size_t row = 0; row < count; row++)
            for (size_t word = 0; word < columns * COLUMN_WORDS; word += COLUMN_WORDS)
                assert_int_equal(back.rows.first[word + (reversed ? count - 1 - row : row)],
                                 block[word + row]);
        if (round % 3)
            continue;
        assert_false(rows_unpack(&(struct cursor){packed, size - 1}, columns, reversed, &back));
        /* Damage need not be noticed, but must stay within the block. */
        packed[random_below(&random, size)] = (uint8_t)random_word(&random);
        rows_unpack(&(struct cursor){packed, size}, columns, reversed, &back);
        assert_true(back.rows.end <= back.block + BLOCK_ROWS);
    }
}

/* The steps of the time take 12 bits at most, and those of the location and the hash 2 each. */
TEST(only_what_varies_takes_room)
{
    const size_t columns = 6;
    const size_t count = BLOCK_ROWS;
    uint64_t random = 3;
    uint64_t ticks = UINT64_C(1) << 50;
    for (size_t i = 0; i < count; i++) {
        ticks += 100000 + random_below(&random, 512);
        const uint64_t row[] = {UINT64_MAX,
                                3 * i,
                                ticks,
                                ticks + 7,
                                random_below(&random, 2) << 32,
                                random_word(&(uint64_t){random_below(&random, 2)})};
        row_store(block + i, row, sizeof row);
    }
    assert_in_range(rows_pack((struct rows){block, block + count}, columns, packed), count * 11 / 8,
                    count * 16 / 8 + 160);
}

TEST(a_block_is_seen_to_rise_only_if_it_is_in_order)
{
    const struct rows rows = {block, block + BLOCK_ROWS};
    for (size_t flawed = 0; flawed < BLOCK_ROWS; flawed++) {
        for (size_t i = 0; i < BLOCK_ROWS; i++)
            row_store(block + i, (uint64_t[]){7, 10 + i, 1000 - i}, 3 * sizeof *block);
        assert_true(rows_rise(rows, 3));
        block[COLUMN_WORDS + flawed] += flawed ? UINT64_MAX : 1; /* Now two are equal. */
        assert_true(rows_rise(rows, 2));
        assert_false(rows_rise(rows, 3));
        block[flawed] += flawed ? UINT64_MAX : 1;
        assert_false(rows_rise(rows, 2));
        for (size_t i = 0; i < BLOCK_ROWS; i++)
            block[i] = i - flawed; /* It wraps around. */
        assert_int_equal(rows_rise(rows, 1), !flawed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_come_back_as_they_were),
        cmocka_unit_test(only_what_varies_takes_room),
        cmocka_unit_test(a_block_is_seen_to_rise_only_if_it_is_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
