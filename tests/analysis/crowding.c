#include "analysis/profile/crowding.h"

#include <string.h>

#include "support/testing.h"

#define ON(host_name, core_list)                                                                   \
    {                                                                                              \
        .readable = true, .host = (host_name), .cores = (core_list)                                \
    }
#define WARNED(expected, ...)                                                                      \
    assert_warned(expected, (struct rank_row[]){__VA_ARGS__},                                      \
                  sizeof((struct rank_row[]){__VA_ARGS__}) / sizeof(struct rank_row))

static const char *library = "Open MPI v4.1.4";

/* `expected` is a part of the only warning, or NULL for none. */
static void assert_warned(const char *expected, struct rank_row *rows, size_t count)
{
    for (size_t i = 0; i < count; i++)
        rows[i].rank = i;
    struct warnings warnings;
    warnings_init(&warnings);
    warn_of_crowding(&(struct array){rows, count, count, sizeof *rows}, library, &warnings);
    struct array texts = warnings_texts(&warnings);
    assert_int_equal(texts.count, expected != NULL);
    if (expected)
        assert_contains(*(const char **)texts.items, expected);
    array_free(&texts);
    warnings_free(&warnings);
}

TEST(enough_cores_give_no_warning)
{
    WARNED(NULL, ON("a", "0"), ON("a", "1"), ON("b", "0"));
    WARNED(NULL, ON("a", "0-1"), ON("a", "0-1"));
    WARNED(NULL, ON("a", ""), ON("a", ""), {.readable = false});
}

TEST(only_the_ranks_that_must_share_are_named)
{
    WARNED("Ranks 0,3: ranks share", ON("a", "0"), ON("b", "0"), ON("a", "1"), ON("a", "0"));
    WARNED("Ranks 0-2: ranks share", ON("a", "0"), ON("a", "1"), ON("a", "0-1"), ON("a", "2"));
}

TEST(an_unbound_rank_is_named)
{
    WARNED("Rank 1: not bound", ON("a", "0"),
           {.readable = true, .unbound = true, .host = "a", .cores = "0-7"});
}

/* A team of which `waiting` threads wait for a core. Cores and CPUs are the same. */
static struct rank_row team(uint64_t size, uint64_t waiting, const char *cpus, bool unbound)
{
    return (struct rank_row){.readable = true,
                             .team_size = size,
                             .contention.threads = waiting,
                             .unbound = unbound,
                             .host = "a",
                             .cpus = cpus,
                             .cores = cpus};
}

TEST(threads_that_outnumber_their_processors_are_named)
{
    WARNED("Rank 0: threads share a core. Try giving each rank 2 cores (mpirun's --map-by "
           "slot:PE=2 or srun's --cpus-per-task=2 --cpu-bind=cores), or running 1 thread in each "
           "rank (OMP_NUM_THREADS=1).",
           team(2, 2, "0", false), team(2, 2, "1,5", false));
}

TEST(the_threads_of_a_host_are_counted_together)
{
    WARNED("Ranks 0-1: threads share a core. Try running 4 threads in each rank",
           team(8, 8, "0-7", true), team(8, 7, "0-7", true));
    WARNED(NULL, team(4, 4, "0-7", false), team(4, 4, "0-7", false));
    WARNED(NULL, team(8, 0, "0-7", false), team(8, 1, "0-7", false));
}

TEST(advice_on_binding_fits_the_threads)
{
    WARNED(
        "Bind each rank to 4 cores, one for each thread, with mpirun's --map-by slot:PE=4 or srun",
        team(2, 0, "0-7", true), team(4, 0, "0-7", true));
    library = "MPICH Version: 4.2";
    WARNED("with mpiexec's -bind-to core:4 or srun's --cpus-per-task=4", team(4, 0, "0-7", true));
    library = "CRAY MPICH version 8";
    WARNED("with srun's --cpus-per-task=4", team(4, 0, "0-7", true));
    WARNED(NULL, team(8, 0, "0-7", true));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(enough_cores_give_no_warning),
        cmocka_unit_test(only_the_ranks_that_must_share_are_named),
        cmocka_unit_test(an_unbound_rank_is_named),
        cmocka_unit_test(threads_that_outnumber_their_processors_are_named),
        cmocka_unit_test(the_threads_of_a_host_are_counted_together),
        cmocka_unit_test(advice_on_binding_fits_the_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
