/* Time outside MPI, divided by samples. The run lasts 1000 ms. */

#include "support/builder.h"
#include "support/merging.h"
#include "support/testing.h"

#define MS(count) ((uint64_t)(count)*NS_PER_MS)
#define AT(ms) (START_TICKS + MS(ms))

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
        cmocka_unit_test(a_sleep_is_placed_by_its_region_and_the_calls_around_it),
        cmocka_unit_test(sleep_inside_mpi_and_an_idle_helper_are_not_off_cpu_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
