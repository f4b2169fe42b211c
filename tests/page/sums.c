#include "output/page/sums.h"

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
    sums_make(&sums, &source, max_groups);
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_by_groups_of_ranks_and_by_size),
        cmocka_unit_test(keeps_all_64_bits_of_a_sum_of_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
