#include "trace/bundle.h"

#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

#include "query/scenes.h"
#include "util/memory.h"

#define RANKS 6

/* Rank r sends r + 1 messages to the next. */
static struct built_run *ring(void)
{
    struct scene scene = {built_create(RANKS)};
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        const uint32_t before = (rank + RANKS - 1) % RANKS;
        for (uint64_t i = 0; i <= rank; i++)
            call(&scene, rank, CALL_SEND, (int32_t)(rank + 1) % RANKS, 10 * i, 10 * i + 5);
        for (uint64_t i = 0; i <= before; i++)
            call(&scene, rank, CALL_RECV, (int32_t)before, 100 + 10 * i, 105 + 10 * i);
    }
    built_finalize(scene.built, 0);
    return scene.built;
}

static size_t files_of_ranks(const struct run *run)
{
    size_t count = 0;
    FOLDER_EACH (entry, run_rank_folder(run, 0).text)
        count += *entry->d_name != '.';
    return count;
}

static void assert_whole(const struct run *run)
{
    SCOPED(merged) merged = merge_with(run, 2, 0);
    assert_true(merged.summary->run.complete);
    assert_int_equal(merged.summary->messages.linked, RANKS * (RANKS + 1) / 2);
}

static struct path bundle_path(const struct run *run, const char *name)
{
    return path_format("%s/%s", run_rank_folder(run, 0).text, name);
}

TEST(bundled_streams_read_as_before)
{
    for (uint64_t max_twice_bytes = 1; max_twice_bytes < 100000; max_twice_bytes *= 32) {
        struct built_run *built = ring();
        bundle_streams(&built->run, (struct bundling){0, 4, max_twice_bytes, INT64_MAX});
        assert_int_equal(files_of_ranks(&built->run), 3);
        assert_whole(&built->run);
        bundle_streams(&built->run, (struct bundling){4, 2, max_twice_bytes, INT64_MAX});
        assert_int_equal(files_of_ranks(&built->run), 2);
        assert_whole(&built->run);
        built_destroy(built);
    }
}

TEST(without_time_nothing_changes)
{
    struct built_run *built = ring();
    bundle_streams(&built->run, (struct bundling){0, RANKS, 1, 0});
    assert_int_equal(files_of_ranks(&built->run), RANKS);
    assert_whole(&built->run);
    built_destroy(built);
}

/* Past this limit, a write would end the process. */
TEST(the_streams_that_do_not_fit_stay_where_they_are)
{
    struct built_run *built = ring();
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    const rlim_t bytes = built->ranks[0].stream.size + built->ranks[1].stream.size + 200;
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){bytes, before.rlim_max}), 0);
    bundle_streams(&built->run, (struct bundling){0, RANKS, UINT64_MAX, INT64_MAX});
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
    assert_int_equal(files_of_ranks(&built->run), 1 + RANKS - 2);
    assert_whole(&built->run);
    built_destroy(built);
}

TEST(a_bundle_that_is_cut_loses_only_its_last_streams)
{
    struct built_run *built = ring();
    bundle_streams(&built->run, (struct bundling){0, RANKS, UINT64_MAX, INT64_MAX});
    const struct path path = bundle_path(&built->run, "0-5.streams");
    struct stat status;
    assert_int_equal(stat(path.text, &status), 0);
    const off_t size = status.st_size - (off_t)built->ranks[5].stream.size - 10;
    assert_int_equal(truncate(path.text, size), 0);
    SCOPED(merged) merged = merge_with(&built->run, 1, 0);
    assert_true(has_warning(json_of(&merged), "Rank 5: no stream was found"));
    assert_true(has_warning(json_of(&merged), "Rank 4: "));
    assert_int_equal(merged.summary->ranks.rows[3].calls, 4 + 3);
    built_destroy(built);
}

/* A node's ranks may begin in one folder and end in the next. */
TEST(a_bundle_is_found_from_the_next_folder)
{
    struct built_run *built = ring();
    const struct run run = {built->run.folder, 2 * RANKS_PER_FOLDER};
    for (uint32_t rank = RANKS_PER_FOLDER - 2; rank < RANKS_PER_FOLDER + 2; rank++) {
        assert_int_equal(make_folders(run_rank_folder(&run, rank).text), 0);
        write_file(run_rank_file(&run, rank, RANK_STREAM).text, &rank, sizeof rank);
    }
    bundle_streams(&run, (struct bundling){RANKS_PER_FOLDER - 2, 4, UINT64_MAX, INT64_MAX});
    for (uint32_t rank = RANKS_PER_FOLDER - 3; rank < RANKS_PER_FOLDER + 3; rank++) {
        struct stream_file file;
        uint32_t found = 0;
        SCOPED_FILE descriptor = stream_file_open(&run, rank, &file);
        if (rank == RANKS_PER_FOLDER - 3 || rank == RANKS_PER_FOLDER + 2) {
            assert_true(descriptor < 0 && errno == ENOENT);
            continue;
        }
        assert_contains(file.path.text, "/0/998-1001.streams");
        assert_int_equal(read_fully_at(descriptor, &found, file.size, file.offset), 0);
        assert_int_equal(found, rank);
    }
    built_destroy(built);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bundled_streams_read_as_before),
        cmocka_unit_test(without_time_nothing_changes),
        cmocka_unit_test(the_streams_that_do_not_fit_stay_where_they_are),
        cmocka_unit_test(a_bundle_that_is_cut_loses_only_its_last_streams),
        cmocka_unit_test(a_bundle_is_found_from_the_next_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
