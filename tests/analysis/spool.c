#include "analysis/engine/spool.h"

#include "support/testing.h"

struct record {
    uint64_t number, noise, steady;
};

static struct record record_for(uint64_t spool, uint64_t number)
{
    uint64_t random = number + spool;
    return (struct record){number, random_word(&random) >> (number / 5000 % 8 * 8), spool};
}

static void assert_gives(struct spool_reader *reader, uint64_t which, uint64_t first,
                         uint64_t count, int step)
{
    for (uint64_t number = first; count--; number += (uint64_t)step) {
        const struct record expected = record_for(which, number);
        const struct record *found = spool_next(reader);
        assert_non_null(found);
        assert_memory_equal(found, &expected, sizeof expected);
    }
    assert_null(spool_next(reader));
}

TEST(spools_that_share_a_file_are_read_by_segments_and_both_ways)
{
    const uint64_t ends[] = {0, 0, 1, 683, 1365, 90000, 90001, 200000};
    struct run run = {scratch_create(), 1};
    struct worker worker = worker_for(&run, &(struct exchange){.workers = 1}, 0);
    struct spool spools[2];
    struct segment segments[2][COUNT_OF(ends)];
    spool_open(&spools[0], &worker, sizeof(struct record));
    spool_open(&spools[1], &worker, sizeof(struct record));
    for (size_t i = 1; i < COUNT_OF(ends); i++) {
        for (uint64_t which = 0; which < 2; which++) {
            for (uint64_t number = ends[i - 1]; number < ends[i]; number++) {
                const struct record record = record_for(which, number);
                spool_put(&spools[which], &record);
            }
            segments[which][i] = spool_cut(&spools[which]);
        }
    }
    assert_true(spools[0].slots.count > 1 && spools[1].slots.count > 1);
    for (uint64_t which = 0; which < 2; which++) {
        static struct spool_reader reader;
        const uint64_t count = ends[COUNT_OF(ends) - 1];
        for (size_t i = 1; i < COUNT_OF(ends); i++) {
            spool_read(&reader, &spools[which], segments[which][i], 0);
            assert_gives(&reader, which, ends[i - 1], ends[i] - ends[i - 1], 1);
        }
        assert_gives(spool_read_all(&spools[which]), which, 0, count, 1);
        assert_gives(spool_read_all_as(&spools[which], SPOOL_BACKWARDS), which, count - 1, count,
                     -1);
    }
    assert_true(worker_may_go_on(&worker));
    spool_close(&spools[0]);
    spool_close(&spools[1]);
    scratch_remove(run.folder.text);
}

TEST(space_that_was_read_for_the_last_time_is_used_again)
{
    const uint64_t count = 600000;
    struct run run = {scratch_create(), 1};
    struct worker worker = worker_for(&run, &(struct exchange){.workers = 1}, 0);
    struct spool spools[3];
    for (size_t i = 0; i < COUNT_OF(spools); i++)
        spool_open(&spools[i], &worker, sizeof(struct record));
    for (uint64_t number = 0; number < count; number++) {
        const struct record record = record_for(0, number);
        spool_put(&spools[0], &record);
    }
    const uint64_t first_bytes = worker.spill_file.scratch.size;
    assert_true(first_bytes > 16 * SPILL_SLOT_BYTES);
    for (unsigned i = 0; i < 2; i++) {
        struct spool_reader *reader =
            spool_read_all_as(&spools[i], SPOOL_LAST_TIME | (i ? SPOOL_BACKWARDS : 0));
        for (const struct record *record; (record = spool_next(reader));)
            spool_put(&spools[i + 1], record);
    }
    assert_in_range(worker.spill_file.scratch.size, first_bytes,
                    first_bytes + 4 * SPILL_SLOT_BYTES);
    assert_gives(spool_read_all(&spools[2]), 0, count - 1, count, -1);
    for (size_t i = 0; i < COUNT_OF(spools); i++)
        spool_close(&spools[i]);
    assert_int_equal(worker.spill_file.scratch.descriptor, -1);
    assert_true(worker_may_go_on(&worker));
    scratch_remove(run.folder.text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spools_that_share_a_file_are_read_by_segments_and_both_ways),
        cmocka_unit_test(space_that_was_read_for_the_last_time_is_used_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
