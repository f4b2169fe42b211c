/* Time outside MPI, divided by samples. The run lasts 1000 ms. */

#include "analysis/model/file_series.h"
#include "support/builder.h"
#include "support/merging.h"
#include "support/story.h"

/* The module's file does not exist, so a function is named by its offset. */
enum {
    MAIN = 0x10,
    SOLVE = 0x20,
    KERNEL = 0x30,
};

static struct built_run *begin(void)
{
    struct built_run *built = built_create(1);
    built->ranks[0].process.sample_period_ns = MS(10);
    put_record(built->ranks, &module_layout,
               &(struct module_record){1, path_format("%s/app", built->run.folder.text).text});
    put_sample(built->ranks, &(struct sample){.kind = SAMPLE_START, .ticks = AT(0)});
    return built;
}

/* One sample of 10 ms in the middle of each 10 ms. The stack ends with a zero. */
static void run_on_cpu(struct built_run *built, uint64_t thread, int from_ms, int to_ms,
                       const uint64_t *stack)
{
    struct sample sample = {thread, .kind = stack ? SAMPLE_APPLICATION : SAMPLE_MPI,
                            .cpu_ns = MS(10)};
    for (; stack && *stack; stack++)
        sample.frames[sample.depth++] = code_address_of(1, *stack);
    for (int ms = from_ms + 5; ms < to_ms; ms += 10) {
        sample.ticks = AT(ms);
        put_sample(built->ranks, &sample);
    }
}

#define STACK(...) ((const uint64_t[]){__VA_ARGS__, 0})

static void call_mpi(struct built_run *built, enum built_call call, int from_ms, int to_ms)
{
    put_event(main_thread(built, 0), call_of(call, PEER_NONE, TAG_NONE, 0), AT(from_ms), AT(to_ms));
}

static struct merged finish(struct built_run *built)
{
    put_sample(built->ranks, &(struct sample){.kind = SAMPLE_STOP, .ticks = AT(1000)});
    built_finalize(built, AT(1000));
    struct merged merged = merge_with(&built->run, 1, 0);
    built_destroy(built);
    return merged;
}

static void assert_function(const struct merged *merged, const char *name, int self_ms,
                            int total_ms)
{
    const json_t *row = row_named(json_of(merged), "functions", name);
    assert_int_equal(ns_at(row, "self_s"), MS(self_ms));
    assert_int_equal(ns_at(row, "total_s"), MS(total_ms));
}

static int64_t off_cpu_ns(const struct merged *merged)
{
    return ns_at(json_array_get(json_at(json_of(merged), "ranks"), 0), "off_cpu_s");
}

TEST(self_time_goes_to_the_innermost_and_recursion_counts_once)
{
    struct built_run *built = begin();
    run_on_cpu(built, 0, 0, 100, STACK(MAIN));
    run_on_cpu(built, 0, 100, 300, STACK(SOLVE, SOLVE, MAIN));
    run_on_cpu(built, 0, 300, 800, STACK(KERNEL, SOLVE, MAIN));
    run_on_cpu(built, 0, 800, 1000, NULL);
    call_mpi(built, CALL_BARRIER, 800, 1000);
    struct merged merged = finish(built);
    assert_function(&merged, "app+0x10", 100, 800);
    assert_function(&merged, "app+0x20", 200, 700);
    assert_function(&merged, "app+0x30", 500, 500);
    assert_int_equal(off_cpu_ns(&merged), 0);
    merged_free(&merged);
}

TEST(the_cpu_time_of_waits_too_brief_to_record_goes_to_no_function)
{
    struct built_run *built = begin();
    put_sample(built->ranks, &(struct sample){.ticks = AT(200),
                                              .cpu_ns = MS(200),
                                              .kind = SAMPLE_SYNC,
                                              .call = CALL_THREAD_WAIT});
    run_on_cpu(built, 0, 200, 1000, STACK(MAIN));
    call_mpi(built, CALL_BARRIER, 1000, 1000);
    struct merged merged = finish(built);
    assert_function(&merged, "app+0x10", 800, 800);
    assert_function(&merged, "[not sampled]", 200, 200);
    merged_free(&merged);
}

TEST(a_sleep_is_placed_by_its_region_and_the_calls_around_it)
{
    struct built_run *built = begin();
    put_record(built->ranks, &region_layout, &(struct region_record){9, "output"});
    run_on_cpu(built, 0, 0, 200, STACK(MAIN));
    call_mpi(built, CALL_BCAST, 200, 200);
    put_event(main_thread(built, 0), (struct signature){.object = 9, .kind = EVENT_BEGIN}, AT(200),
              AT(200));
    put_event(main_thread(built, 0), (struct signature){.object = 9, .kind = EVENT_END}, AT(500),
              AT(500));
    run_on_cpu(built, 0, 500, 900, STACK(MAIN));
    run_on_cpu(built, 0, 900, 1000, NULL);
    call_mpi(built, CALL_BARRIER, 900, 1000);
    struct merged merged = finish(built);
    assert_function(&merged, "app+0x10", 600, 600);
    assert_function(&merged, "[off-CPU]", 300, 300);
    const json_t *places = json_at(json_of(&merged), "off_cpu");
    assert_int_equal(json_array_size(places), 1);
    const json_t *place = json_array_get(places, 0);
    assert_string_equal(json_text_at(place, "region"), "output");
    assert_contains(json_text_at(place, "after"), "MPI_Bcast");
    assert_contains(json_text_at(place, "before"), "MPI_Barrier");
    assert_int_equal(ns_at(place, "total_s"), MS(300));
    merged_free(&merged);
}

static void block(struct built_run *built, int at_ms, int ms, enum kernel_action action,
                  uint32_t file, uint64_t function)
{
    put_sample(built->ranks, &(struct sample){.ticks = AT(at_ms),
                                              .blocked_ns = MS(ms),
                                              .kind = SAMPLE_BLOCKED,
                                              .action = action,
                                              .file = file,
                                              .depth = 2,
                                              .frames = {code_address_of(1, function),
                                                         code_address_of(1, MAIN)}});
}

/* The samples claim `claim` times the 200 ms and 50 ms. Another 50 ms off the CPU have no stack. */
static struct merged with_blocked_samples(int claim)
{
    struct built_run *built = begin();
    put_record(built->ranks, &file_layout, &(struct file_record){1, "out.0010.h5"});
    put_record(built->ranks, &file_layout, &(struct file_record){2, "out.0020.h5"});
    run_on_cpu(built, 0, 0, 200, STACK(SOLVE, MAIN));
    block(built, 250, 120 * claim, ACTION_WRITE, 1, SOLVE);
    block(built, 350, 80 * claim, ACTION_WRITE, 2, SOLVE);
    block(built, 420, 50 * claim, ACTION_SLEEP, 0, KERNEL);
    run_on_cpu(built, 0, 500, 1000, STACK(MAIN));
    call_mpi(built, CALL_BARRIER, 1000, 1000);
    return finish(built);
}

TEST(blocked_time_counts_in_the_totals_and_stays_off_cpu_time)
{
    struct merged merged = with_blocked_samples(1);
    assert_function(&merged, "app+0x10", 500, 950);
    assert_function(&merged, "app+0x20", 200, 400);
    assert_function(&merged, "app+0x30", 0, 50);
    assert_function(&merged, "[off-CPU]", 300, 300);
    assert_int_equal(ns_of(&merged, "kernel", "target", "out.*.h5", "blocked_s"), MS(200));
    assert_int_equal(ns_of(&merged, "kernel", NULL, NULL, "total_s"), MS(250));
    assert_int_equal(ns_of(&merged, "off_cpu", "action", "write", "total_s"), MS(200));
    assert_int_equal(ns_of(&merged, "off_cpu", "action", "sleep", "total_s"), MS(50));
    assert_int_equal(ns_of(&merged, "off_cpu", NULL, NULL, "total_s"), MS(300));
    merged_free(&merged);
}

TEST(blocked_samples_get_no_more_than_the_time_off_the_cpu)
{
    struct merged merged = with_blocked_samples(2);
    assert_function(&merged, "app+0x10", 500, 1000);
    assert_function(&merged, "app+0x30", 0, 60);
    assert_int_equal(ns_of(&merged, "kernel", "action", "write", "total_s"), MS(240));
    assert_int_equal(ns_of(&merged, "off_cpu", "action", "write", "total_s"), MS(240));
    assert_int_equal(ns_of(&merged, "off_cpu", NULL, NULL, "total_s"), MS(300));
    merged_free(&merged);
}

TEST(numbers_that_vary_or_are_the_ranks_own_become_stars)
{
    static const char *const names[][2] = {
        {"fort.10", "fort.*"},       {"fort.11", "fort.*"},          {"mesh2.h5", "mesh2.h5"},
        {"log.0005.h5", "log.*.h5"}, {"a5_t100.dat", "a*_t100.dat"}, {"[pipe]", "[pipe]"}};
    SCOPED(table) files = TABLE_OF(struct named_file, 1);
    SCOPED(pool) pool = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        table_put(&files, &(struct named_file){i, names[i][0], names[i][0]});
    files_find_series(&files, 5, 8, &pool);
    TABLE_EACH (const struct named_file, file, &files)
        assert_string_equal(file->series, names[file->id][1]);
}

TEST(sleep_inside_mpi_and_an_idle_helper_are_not_off_cpu_time)
{
    struct built_run *built = begin();
    run_on_cpu(built, 0, 0, 400, STACK(MAIN));
    call_mpi(built, CALL_BARRIER, 400, 1000);
    put_sample(built->ranks, &(struct sample){1, .kind = SAMPLE_START, .ticks = AT(0)});
    run_on_cpu(built, 1, 500, 550, STACK(KERNEL));
    struct merged merged = finish(built);
    assert_function(&merged, "app+0x10", 400, 400);
    assert_function(&merged, "app+0x30", 50, 50);
    assert_int_equal(off_cpu_ns(&merged), 0);
    merged_free(&merged);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(self_time_goes_to_the_innermost_and_recursion_counts_once),
        cmocka_unit_test(the_cpu_time_of_waits_too_brief_to_record_goes_to_no_function),
        cmocka_unit_test(a_sleep_is_placed_by_its_region_and_the_calls_around_it),
        cmocka_unit_test(blocked_time_counts_in_the_totals_and_stays_off_cpu_time),
        cmocka_unit_test(blocked_samples_get_no_more_than_the_time_off_the_cpu),
        cmocka_unit_test(numbers_that_vary_or_are_the_ranks_own_become_stars),
        cmocka_unit_test(sleep_inside_mpi_and_an_idle_helper_are_not_off_cpu_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
