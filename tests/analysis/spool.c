#include "analysis/spool.h"

#include "support/testing.h"

struct record {
    uint64_t number, noise, steady;
};

static struct record record_for(uint64_t spool, uint64_t number)
{
    uint64_t random = number + spool;
    return (struct record){number, random_word(&random) >> (number / 5000 % 8 * 8), spool};
}

static void assert_holds(struct spool *spool, struct segment segment, uint64_t which,
                         uint64_t first, uint64_t end)
{
    static struct spool_reader forwards;
    static struct spool_reader backwards;
    spool_read(&forwards, spool, segment);
    spool_read_backwards(&backwards, spool, segment);
    for (uint64_t number = first; number < end; number++) {
        const struct record expected[] = {record_for(which, number),
                                          record_for(which, end - 1 - (number - first))};
        const struct record *found[] = {spool_next(&forwards), spool_next(&backwards)};
        assert_true(found[0] && found[1]);
        assert_memory_equal(found[0], &expected[0], sizeof *expected);
        assert_memory_equal(found[1], &expected[1], sizeof *expected);
    }
    assert_null(spool_next(&forwards));
    assert_null(spool_next(&backwards));
}

TEST(segments_of_spools_that_share_a_file_read_the_same_both_ways)
{
    const uint64_t ends[] = {0, 0, 1, 683, 1365, 90000, 90001, 200000};
    struct run run = {scratch_create(), 1};
    struct worker worker = worker_for(&run, &(struct exchange){.workers = 1}, 0);
    struct spool spools[2];
    struct segment segments[2][COUNT_OF(ends)];
    spool_open(&spools[0], &worker, sizeof(struct record));
    spool_open(&spools[1], &worker, sizeof(struct record));
    spools[1].shared_file = &spools[0].own_file;
    for (size_t i = 1; i < COUNT_OF(ends); i++) {
        for (uint64_t which = 0; which < 2; which++) {
            for (uint64_t number = ends[i - 1]; number < ends[i]; number++) {
                const struct record record = record_for(which, number);
                spool_put(&spools[which], &record);
            }
            segments[which][i] = spool_cut(&spools[which]);
        }
    }
    assert_true(spools[0].extents.count > 1 && spools[1].extents.count > 1);
    for (size_t i = 1; i < COUNT_OF(ends); i++)
        for (uint64_t which = 0; which < 2; which++)
            assert_holds(&spools[which], segments[which][i], which, ends[i - 1], ends[i]);
    assert_true(worker_may_go_on(&worker));
    spool_close(&spools[0]);
    spool_close(&spools[1]);
    scratch_remove(run.folder.text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(segments_of_spools_that_share_a_file_read_the_same_both_ways),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
