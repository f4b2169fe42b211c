#include "query/comparable.h"

#include <stdio.h>

#include "support/testing.h"

static struct arena arena;

/* Each piece of code is "MODULE FUNCTION FILE CALL". A dash is what is not known, and without a
 * call it is a function that samples have found. */
static const struct run_summary *program(const char *name, const char *const *code)
{
    struct run_summary *summary = arena_allocate(&arena, sizeof *summary);
    summary->run = (struct run_overview){name, .ranks = 2, .wall_s = 1};
    for (; *code; code++) {
        char words[4][40] = {""};
        const int count =
            sscanf(*code, "%39s %39s %39s %39s", words[0], words[1], words[2], words[3]);
        const char *module = arena_text(&arena, words[0]);
        const struct code_place place = {arena_text(&arena, words[1]),
                                         *words[2] == '-' ? NULL : arena_text(&arena, words[2])};
        if (count == 3)
            LIST_ADD(&arena, summary->functions, {place, module, .total_s = 0.5});
        else
            LIST_ADD(&arena, summary->sites, {{arena_text(&arena, words[3]), place}, module});
    }
    return summary;
}

#define PROGRAM(name, ...) program(name, WORDS(__VA_ARGS__))
#define assert_same(a, b) assert_false(programs_differ(a, b) || programs_differ(b, a))
#define assert_different(a, b) assert_true(programs_differ(a, b) && programs_differ(b, a))

TEST(a_program_stays_itself)
{
    const struct run_summary *app = PROGRAM("app", "app solve /a/app.c", "app main /a/app.c",
                                            "app halo /a/app.c MPI_Send", "app main - MPI_Bcast");
    assert_same(app, app);
    assert_same(app, PROGRAM("app", "app other_solver /b/app.c"));
    assert_same(app, PROGRAM("app", "app app+0x10 -", "app app+0x90 - MPI_Send"));
    assert_same(app, PROGRAM("app-stripped", "app app+0x10 -", "app app+0x90 - MPI_Send"));
    assert_same(app, PROGRAM("new", "new solve -", "new halo - MPI_Send", "new main - MPI_Bcast"));
    assert_same(app, PROGRAM("new", "new solve /b/new.c", "new extra /b/new.c",
                             "new halo /b/new.c MPI_Send", "new main /b/new.c MPI_Bcast"));
    assert_same(PROGRAM("old", "old old+0x10 - MPI_Send"),
                PROGRAM("new", "new new+0x20 - MPI_Send"));
    assert_same(PROGRAM("lmp_mpi", "liblammps.so.0 run - MPI_Send"),
                PROGRAM("lmp_serial", "liblammps.so.0 run -"));
}

TEST(a_serial_build_lacks_only_the_call_sites)
{
    const struct run_summary *parallel =
        PROGRAM("mpi-heat", "mpi-heat solve -", "mpi-heat halo - MPI_Send",
                "mpi-heat halo - MPI_Recv", "mpi-heat norm - MPI_Allreduce");
    struct run_summary serial = *PROGRAM("heat", "heat solve -");
    struct run_summary other = *PROGRAM("wave", "wave march -");
    serial.run.ranks = other.run.ranks = 1;
    assert_same(parallel, &serial);
    assert_different(parallel, &other);
}

TEST(other_programs_differ)
{
    assert_different(PROGRAM("a.out", "a.out solve /a/heat.c", "a.out main /a/heat.c MPI_Bcast"),
                     PROGRAM("a.out", "a.out train /a/learn.c", "a.out main /a/learn.c MPI_Bcast"));
    assert_different(PROGRAM("test_a", "test_a spin /t/common.h", "test_a main /t/a.c MPI_Barrier"),
                     PROGRAM("test_b", "test_b spin /t/common.h", "test_b main /t/b.c MPI_Barrier",
                             "test_b main /t/b.c MPI_Send"));
    assert_different(PROGRAM("pw.x", "pw.x pw.x+0x10 - MPI_Bcast", "pw.x pw.x+0x90 - MPI_Alltoall"),
                     PROGRAM("hpcc", "hpcc hpcc+0x10 - MPI_Bcast"));
    assert_different(PROGRAM("icoFoam", "libOpenFOAM.so solve -", "libPstream.so sum - MPI_Send"),
                     PROGRAM("pisoFoam", "libOpenFOAM.so solve -", "libPstream.so sum - MPI_Send"));
}

TEST(scripts_are_told_apart_by_their_own_code)
{
#define INTERPRETER "python3.11 PyEval -", "python3.11 PyCall -", "python3.11 PyAdd -"
    const struct run_summary *heat =
        PROGRAM("main.py", INTERPRETER, "python step /a/main.py", "python halo /a/main.py");
    assert_different(
        heat, PROGRAM("main.py", INTERPRETER, "python load /b/main.py", "python train /b/main.py"));
    assert_different(heat, PROGRAM("fit.py", INTERPRETER, "python fit /a/fit.py"));
    assert_same(heat, PROGRAM("copy.py", "python step /c/copy.py", "python halo /c/copy.py"));
    assert_same(heat, PROGRAM("main.py", INTERPRETER));
}

TEST(cores_are_short_by_measurement_or_else_by_placement)
{
    struct rank_summary ranks[] = {{0, .host = "n", .cores = "0", .workers = 1, .queued_s = 0.01},
                                   {1, .host = "n", .cores = "0", .workers = 4, .queued_s = 1.6}};
    struct run_summary summary = {.run = {"app", .ranks = 2, .wall_s = 10}, .ranks = {ranks, 2}};
    assert_float_equal(summary_no_core_share(&summary), 0.04, 1e-6);
    assert_false(summary_is_short_of_cores(&summary));

    struct finding findings[] = {{.kind = "imbalance", .saving_s = 5},
                                 {.kind = "machine", .saving_s = 2}};
    LIST_ADD(&arena, summary.findings, findings[0]);
    assert_false(summary_is_short_of_cores(&summary));
    LIST_ADD(&arena, summary.findings, findings[1]);
    assert_float_equal(summary_no_core_share(&summary), 0.2, 1e-6);
    assert_true(summary_is_short_of_cores(&summary));

    summary.findings.count = 0;
    ranks[0].queued_s = ranks[1].queued_s = NO_NUMBER;
    assert_false(is_known(summary_no_core_share(&summary)));
    assert_true(summary_is_short_of_cores(&summary));
    ranks[1].cores = "1";
    assert_false(summary_is_short_of_cores(&summary));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_stays_itself),
        cmocka_unit_test(a_serial_build_lacks_only_the_call_sites),
        cmocka_unit_test(other_programs_differ),
        cmocka_unit_test(scripts_are_told_apart_by_their_own_code),
        cmocka_unit_test(cores_are_short_by_measurement_or_else_by_placement),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failures;
}
