#include "output/page/sums.h"

#include "output/page/pairs.h"
#include "support/story.h"

/* Rank 3 sends one message of each size to rank 1, and then one more in a pause. */
static struct sums sums_of(const uint64_t *sizes, size_t count, uint64_t max_groups)
{
    struct built_run *built = built_create(4);
    for (size_t i = 0; i < count; i++)
        put_event(main_thread(built, 3), call_of(CALL_SEND, 1, 0, sizes[i]), AT(i), AT(i + 1));
    story_pause(built, 3, 10, 20);
    story_call(built, 3, CALL_SEND, 1, 14, 15);
    built_finalize(built, AT(30));
    struct merged merged = merge_with(&built->run, 1, 0);
    struct selection selection = select_all(&built->run, &merged, WHOLE_TIME);
    struct source source;
    struct sums sums;
    source_open(&source, &selection, 1);
    sums_make(&sums, &source, max_groups, 1);
    assert_int_equal(source_close(&source, &(struct error){0}), 0);
    array_free(&selection.ranks);
    merged_free(&merged);
    built_destroy(built);
    return sums;
}

static void assert_row(const struct columns *table, size_t row, const uint64_t *expected,
                       size_t count)
{
    for (size_t column = 0; column < count; column++) {
        struct cursor in = cursor_over(&table->data[column]);
        for (size_t skipped = 0; skipped < row; skipped++)
            cursor_varint(&in);
        assert_int_equal(unzigzag(cursor_varint(&in)), expected[column]);
    }
}

TEST(counts_by_groups_of_ranks_and_by_size)
{
    struct sums sums = sums_of((uint64_t[]){4, 7, 8}, 3, 2);
    assert_int_equal(sums.matrix.rows, 1);
    assert_row(&sums.matrix, 0, (uint64_t[]){1, 0, 3, 19}, 4);
    assert_int_equal(sums.sizes.rows, 2);
    assert_row(&sums.sizes, 0, (uint64_t[]){3, 2, 11}, 3);
    assert_row(&sums.sizes, 1, (uint64_t[]){4, 1, 8}, 3);
    assert_int_equal(sums.pairs.rows, 2);
    assert_row(&sums.pairs, 0, (uint64_t[]){3, 1, 3, 2, 11}, 5);
    assert_row(&sums.pairs, 1, (uint64_t[]){3, 1, 4, 1, 8}, 5);
    sums_free(&sums);
}

TEST(keeps_all_64_bits_of_a_sum_of_bytes)
{
    const uint64_t huge = UINT64_C(1) << 62;
    struct sums sums = sums_of((uint64_t[]){huge, huge, huge + 5}, 3, 4);
    assert_row(&sums.matrix, 0, (uint64_t[]){3, 1, 3, 3 * huge + 5}, 4);
    assert_row(&sums.sizes, 0, (uint64_t[]){63, 3, 3 * huge + 5}, 3);
    sums_free(&sums);
}

/* Among 160,000 light pairs, an early one has the most bytes and a late one the most messages. */
TEST(keeps_the_heaviest_pair_by_either_measure_in_bounded_memory)
{
    const uint64_t ranks = 400;
    uint64_t random = 23;
    struct heavy_pairs pairs = heavy_pairs_of(1);
    for (uint64_t sender = 0; sender < ranks; sender++) {
        for (uint64_t receiver = 0; receiver < ranks; receiver++)
            heavy_pairs_add(
                &pairs, (struct pair_size){
                            sender, receiver, 4,
                            sender == 5 || sender == 390 ? 1 : 1 + random_below(&random, 9), 80});
        if (sender == 5)
            heavy_pairs_add(&pairs, (struct pair_size){sender, 7, 10, 1, 1000});
        if (sender == 390)
            heavy_pairs_add(&pairs, (struct pair_size){sender, 2, 4, 10, 80});
        heavy_pairs_end_sender(&pairs);
        assert_true(pairs.sizes.entries.count < ranks * ranks / 2);
    }
    SCOPED(columns) rows = {0};
    assert_false(heavy_pairs_finish(&pairs, &rows));
    assert_int_equal(rows.rows, 3);
    assert_row(&rows, 0, (uint64_t[]){5, 7, 4, 1, 80}, 5);
    assert_row(&rows, 1, (uint64_t[]){5, 7, 10, 1, 1000}, 5);
    assert_row(&rows, 2, (uint64_t[]){390, 2, 4, 11, 160}, 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_by_groups_of_ranks_and_by_size),
        cmocka_unit_test(keeps_all_64_bits_of_a_sum_of_bytes),
        cmocka_unit_test(keeps_the_heaviest_pair_by_either_measure_in_bounded_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
