/* Packing by columns, and ordering rows, against plain copies and qsort. */

#include "analysis/engine/packed_rows.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/engine/row_order.h"
#include "support/testing.h"

#define MAX_ROWS ((size_t)300)

/* Differences lie at the very edges of each width. */
TEST(rows_come_back_as_they_were)
{
    static uint64_t rows[MAX_ROWS * PACKED_MAX_COLUMNS + PACKED_SPARE_WORDS];
    static uint64_t back[MAX_ROWS * PACKED_MAX_COLUMNS + PACKED_SPARE_WORDS];
    static uint8_t packed[PACKED_MAX_BYTES(MAX_ROWS * PACKED_MAX_COLUMNS)];
    uint64_t random = 1;
    for (int round = 0; round < 4000; round++) {
        const size_t columns = 2 + random_below(&random, PACKED_MAX_COLUMNS - 1);
        const size_t count = 1 + random_below(&random, round % 2 ? MAX_ROWS : 3);
        for (size_t column = 0; column < columns; column++) {
            const unsigned bits = (unsigned)(64 / (1 + random_below(&random, 9))) - 1;
            const uint64_t edge =
                random_below(&random, 5) ? (UINT64_C(1) << bits) - random_below(&random, 2) : 0;
            uint64_t word = random_word(&random);
            for (size_t row = 0; row < count; row++)
                rows[row * columns + column] = word += random_below(&random, 2) ? edge : 0 - edge;
        }
        const size_t size = rows_pack(rows, count, columns, packed);
        struct cursor in = {packed, size};
        assert_true(size <= PACKED_MAX_BYTES(count * columns));
        assert_int_equal(rows_unpack(&in, columns, back, count), count);
        assert_int_equal(in.left, 0);
        assert_memory_equal(back, rows, count * columns * sizeof *rows);
        assert_int_equal(rows_unpack(&(struct cursor){packed, size - 1}, columns, back, count), 0);
    }
}

static int by_two_words(const void *left, const void *right)
{
    return compare_words(left, right, 2);
}

TEST(rows_are_ordered_however_many_sequences_they_mix)
{
    enum {
        COUNT = 5000
    };
    static uint64_t rows[COUNT][2];
    static uint64_t sorted[COUNT][2];
    static const uint64_t *order[2 * COUNT];
    uint64_t random = 2;
    for (uint64_t sequences = 1; sequences < 100000; sequences *= 3) {
        for (int falling = 0; falling < 2; falling++) {
            for (uint64_t i = 0; i < COUNT; i++) {
                rows[i][0] = random_below(&random, sequences);
                rows[i][1] = (falling ? COUNT - i : i) / 2;
            }
            qsort(memcpy(sorted, rows, sizeof rows), COUNT, sizeof *rows, by_two_words);
            rows_order(&(struct rows){*rows, COUNT, 2, 2}, order);
            for (size_t i = 0; i < COUNT; i++)
                assert_memory_equal(order[i], sorted[i], sizeof *rows);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_come_back_as_they_were),
        cmocka_unit_test(rows_are_ordered_however_many_sequences_they_mix),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
