#include "output/page/sums.h"

#include "analysis/engine/exchange_threads.h"
#include "support/story.h"

struct job {
    const struct run *run;
    struct merged merged;
    uint64_t max_groups;
    struct sums sums;
};

static void add_up(struct exchange *exchange, void *context)
{
    struct job *job = context;
    struct worker worker = worker_for(job->run, exchange, 0);
    struct array ranks = RANGES_EMPTY;
    ranges_add(&ranks, 0, job->run->ranks - 1);
    struct source source = {&worker, &job->merged, &ranks};
    names_open(&source.names, &job->merged.symbols);
    sums_make(&job->sums, &source, job->max_groups, true);
    assert_string_equal(worker.error.text, "");
    names_close(&source.names);
    array_free(&ranks);
}

/* Rank 3 sends one message of each size to rank 1, and then one more in a pause. */
static struct sums sums_of(const uint64_t *sizes, size_t count, uint64_t max_groups)
{
    struct built_run *built = built_create(4);
    for (size_t i = 0; i < count; i++)
        put_event(main_thread(built, 3), call_of(CALL_SEND, 1, 0, sizes[i]), AT(i), AT(i + 1));
    story_pause(built, 3, 10, 20);
    story_call(built, 3, CALL_SEND, 1, 14, 15);
    built_finalize(built, AT(30));
    struct job job = {&built->run, merge_with(&built->run, 1, 0), max_groups};
    exchange_run_threads(1, add_up, &job);
    merged_free(&job.merged);
    built_destroy(built);
    return job.sums;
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
