#include "analysis/engine/sorter.h"

#include <stdlib.h>

#include "support/testing.h"

struct record {
    uint64_t major, minor, payload;
};

static int by_key(const void *left, const void *right)
{
    const struct record *a = left;
    const struct record *b = right;
    return a->major != b->major ? COMPARE(a->major, b->major) : COMPARE(a->minor, b->minor);
}

/* Without sequences the keys are random. Else that many are dealt together, so many records of one
 * at a time. */
static void assert_sorts_sequences(size_t count, size_t records_in_memory, uint64_t sequences,
                                   size_t burst)
{
    struct run run = {scratch_create(), 1};
    struct worker worker = worker_for(&run, &(struct exchange){.workers = 1}, 0);
    worker.sort_memory_bytes = records_in_memory * sizeof(struct record);
    struct record *expected = calloc(count + 1, sizeof *expected);
    struct sorter sorter;
    sorter_open(&sorter, &worker, sizeof(struct record), 2);
    uint64_t random = count;
    uint64_t sequence = 0;
    for (size_t i = 0; i < count; i++) {
        /* Keys repeat and use the top bit. Equal keys have equal payloads, so any order of them
         * will do. */
        uint64_t major = random_below(&random, 8) << 61;
        uint64_t minor = random_below(&random, count);
        if (sequences) {
            sequence = i % burst ? sequence : random_below(&random, sequences);
            major = sequence / 2 << 57;
            minor = i + sequence % 2 * 1000;
        }
        expected[i] = (struct record){major, minor, random_word(&(uint64_t){major + minor})};
        sorter_put(&sorter, &expected[i]);
    }
    qsort(expected, count, sizeof *expected, by_key);
    for (size_t i = 0; i < count; i++) {
        const struct record *next = sorter_next(&sorter);
        assert_non_null(next);
        assert_memory_equal(next, &expected[i], sizeof *next);
    }
    assert_null(sorter_next(&sorter));
    assert_null(sorter_next(&sorter));
    assert_true(worker_may_go_on(&worker));
    sorter_close(&sorter);
    free(expected);
    scratch_remove(run.folder.text);
}

static void assert_sorts_as_qsort(size_t count, size_t records_in_memory)
{
    assert_sorts_sequences(count, records_in_memory, 0, 1);
}

TEST(rows_or_whole_blocks_of_sequences_around_the_number_of_piles)
{
    const size_t bursts[] = {1, BLOCK_ROWS, 700};
    const uint64_t sequences[] = {
        1, 2, 5, SORTER_PILES, SORTER_PILES + 1, 3 * (uint64_t)SORTER_PILES};
    for (size_t i = 0; i < COUNT_OF(sequences); i++)
        for (size_t j = 0; j < COUNT_OF(bursts); j++)
            assert_sorts_sequences(100000, 1000, sequences[i], bursts[j]);
}

TEST(in_memory)
{
    for (size_t count = 0; count < 40; count++)
        assert_sorts_as_qsort(count, 100);
}

TEST(around_the_most_runs_that_one_merge_reads)
{
    for (size_t count = MAX_MERGED_RUNS; count < 8 * (size_t)MAX_MERGED_RUNS; count += 7)
        assert_sorts_as_qsort(count, 1);
}

TEST(through_a_scratch_file)
{
    assert_sorts_as_qsort(100000, 30000);
}

TEST(with_merged_runs_merged_again)
{
    assert_sorts_as_qsort(70000, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_or_whole_blocks_of_sequences_around_the_number_of_piles),
        cmocka_unit_test(in_memory),
        cmocka_unit_test(around_the_most_runs_that_one_merge_reads),
        cmocka_unit_test(through_a_scratch_file),
        cmocka_unit_test(with_merged_runs_merged_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
