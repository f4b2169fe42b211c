#include "output/common/naming.h"

#include "output/common/grid.h"
#include "output/report/labels.h"
#include "support/testing.h"

#define ANY (NAME_OF_REGION | NAME_OF_FUNCTION | NAME_OF_CALL)

static struct function_summary functions[] = {
    {{"burn", "/src/truth.c", 12}},
    {{"init", "/src/mesh.c", 5}},
    {{"init", "/src/halo.c", 7}},
    {{"slow", "/src/truth.c", 40}},
    {{"ns::Grid<2>::solve(int)", "/src/grid.h", 10}},
    {{"ns::Grid<3>::solve(int)", "/src/grid.h", 10}},
    {{"pack(int)", "/src/pack.cpp", 3}},
    {{"pack(double)", "/src/pack.cpp", 30}},
    {{"physics::detail::Integrator<std::vector<double> >::advance_all_particles(double) const",
      "/src/integrator_of_particles.h", 100}},
    {{"[off-CPU]", NULL, NO_COUNT}},
};
static struct region_summary regions[] = {{"slow"}, {"a\tb"}, {"x"},
                                          {" x"},   {"=sum"}, {"I/O (all)"}};
static struct call_summary calls[] = {{"MPI_Allreduce"}};
static struct run_summary summary = {.functions = {functions, COUNT_OF(functions)},
                                     .regions = {regions, COUNT_OF(regions)},
                                     .calls = {calls, COUNT_OF(calls)}};

static void assert_means(const char *typed, enum name_kind kind, const char *name, const char *file)
{
    SCOPED(merged) merged = {&summary};
    struct meaning meaning;
    struct error error = {0};
    if (naming_find(&merged, ANY, typed, &meaning, &error) < 0 || meaning.kind != kind)
        fail_msg("'%s' was not understood: %s", typed, error.text);
    assert_string_equal(meaning.name, name);
    assert_string_equal(or_empty(meaning.file), file);
}

TEST(a_function_is_found_as_it_is_printed)
{
    for (const char *const *typed =
             WORDS("burn", "burn (truth.c:12)", "`burn` (truth.c:15)", " BURN\r",
                   "\u201cburn\u201d", "function burn", "burn (/src/truth.c)");
         *typed; typed++)
        assert_means(*typed, NAME_OF_FUNCTION, "burn", "");
    assert_means("[off-cpu]", NAME_OF_FUNCTION, "[off-CPU]", "");
    assert_means("allreduce", NAME_OF_CALL, "MPI_Allreduce", "");
}

TEST(a_place_tells_namesakes_apart)
{
    assert_means("init", NAME_OF_FUNCTION, "init", "");
    assert_means("init (halo.c:7)", NAME_OF_FUNCTION, "init", "/src/halo.c");
    assert_means("pack", NAME_OF_FUNCTION, "pack", "");
    assert_means("pack (pack.cpp:29)", NAME_OF_FUNCTION, "pack(int)", "");
    assert_means("pack (pack.cpp:30)", NAME_OF_FUNCTION, "pack(double)", "");
    assert_means("slow", NAME_OF_REGION, "slow", "");
    assert_means("slow (truth.c:40)", NAME_OF_FUNCTION, "slow", "");
    assert_means("function slow", NAME_OF_FUNCTION, "slow", "");
}

TEST(a_region_may_have_any_name)
{
    for (size_t i = 0; i < COUNT_OF(regions); i++)
        assert_means(regions[i].name, NAME_OF_REGION, regions[i].name, "");
    assert_means("a\\tb", NAME_OF_REGION, "a\tb", "");
    assert_means("'=sum", NAME_OF_REGION, "=sum", "");
}

TEST(a_name_is_found_however_narrow_its_column_was)
{
    const struct code_place *code = &functions[8].code;
    for (int other_width = 0; other_width < REPORT_WIDTH; other_width++) {
        SCOPED(pool) pool = {0};
        SCOPED(buffer) line = {0};
        struct grid grid;
        grid_open(&grid, 2, 1);
        grid_cell(&grid, "%s", function_label(code, &pool));
        grid_cell(&grid, "%*s", other_width, "");
        grid_close(&grid, &line);
        assert_means(buffer_text(&line), NAME_OF_FUNCTION, code->function, "");
    }
}

TEST(nothing_is_guessed)
{
    SCOPED(merged) merged = {&summary};
    struct meaning meaning;
    struct error error = {0};
    for (const char *const *typed = WORDS("burn (halo.c:7)", "region burn", "...", "", "brun");
         *typed; typed++) {
        assert_int_equal(naming_find(&merged, ANY, *typed, &meaning, &error), 0);
        assert_int_equal(meaning.kind, 0);
    }
    assert_string_equal(meaning.closest, "burn");
    assert_int_equal(naming_find(&merged, ANY, "Grid::solve", &meaning, &error), -1);
    assert_string_equal(error.text, "'Grid::solve' could be any of 'ns::Grid<2>::solve(int) "
                                    "(grid.h:10)', 'ns::Grid<3>::solve(int) (grid.h:10)'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_function_is_found_as_it_is_printed),
        cmocka_unit_test(a_place_tells_namesakes_apart),
        cmocka_unit_test(a_region_may_have_any_name),
        cmocka_unit_test(a_name_is_found_however_narrow_its_column_was),
        cmocka_unit_test(nothing_is_guessed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
