#include "output/common/abbreviation.h"

#include <string.h>

#include "output/common/grid.h"
#include "support/testing.h"

static void assert_steps(const char *const forms[5])
{
    struct pool pool = {0};
    for (enum abbreviation step = WITHOUT_PARAMETERS; step <= WITHOUT_CLASSES; step++)
        assert_string_equal(abbreviated(forms[0], step, &pool), forms[step + 1]);
    pool_free(&pool);
}

#define STEPS(...) assert_steps((const char *[]){__VA_ARGS__})

TEST(each_step_leaves_out_more)
{
    STEPS("a::b::Grid<std::pair<int, int> >::solve(void (*)(int)) const",
          "a::b::Grid<std::pair<int, int> >::solve", "a::b::Grid::solve", "Grid::solve", "solve");
    STEPS("void gmx::f<3>(int)", "void gmx::f<3>", "gmx::f", "gmx::f", "f");
    STEPS("n::(anonymous namespace)::A::~A()", "n::A::~A", "n::A::~A", "A::~A", "~A");
}

TEST(operators_and_lambdas_keep_their_meaning)
{
    STEPS("n::V<1>::operator()(int)", "n::V<1>::operator()", "n::V::operator()", "V::operator()",
          "operator()");
    STEPS("n::V::operator<(V) const", "n::V::operator<", "n::V::operator<", "V::operator<",
          "operator<");
    STEPS("n::V::f(int)::{lambda(int)#1}::operator()(int) const", "n::V::f::{lambda#1}",
          "n::V::f::{lambda#1}", "V::f::{lambda#1}", "f::{lambda#1}");
}

TEST(names_are_found_within_a_text)
{
    STEPS("MPI_Send (n::A::f(n::B)) < n::A::g() (a.cpp:3)",
          "MPI_Send (n::A::f) < n::A::g (a.cpp:3)", "MPI_Send (n::A::f) < n::A::g (a.cpp:3)",
          "MPI_Send (A::f) < A::g (a.cpp:3)", "MPI_Send (f) < g (a.cpp:3)");
}

TEST(other_text_stays)
{
    const char *texts[] = {
        "",       "<module> (a.py:1)", "[off-CPU]",     "libx.so+0x1a40", "f(", "a<b",
        "(null)", "avoid it",          "operator_split"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        STEPS(texts[i], texts[i], texts[i], texts[i], texts[i]);
}

TEST(a_grid_abbreviates_only_what_does_not_fit)
{
    struct grid grid;
    struct buffer out = {0};
    grid_open(&grid, 2, 1);
    grid_cells(&grid, "LAMMPS_NS::CommBrick::reverse_comm(int)");
    grid_cell(&grid, "%0*d", REPORT_WIDTH - 2 - (int)strlen("CommBrick::reverse_comm"), 0);
    grid_cells(&grid, "a::b::c(int)|1");
    assert_false(grid_fits(&grid));
    grid_close(&grid, &out);
    assert_contains(buffer_text(&out), "\na::b::c(int) ");
    assert_memory_equal(buffer_text(&out), "CommBrick::reverse_comm  00", 27);
    buffer_free(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_step_leaves_out_more),
        cmocka_unit_test(operators_and_lambdas_keep_their_meaning),
        cmocka_unit_test(names_are_found_within_a_text),
        cmocka_unit_test(other_text_stays),
        cmocka_unit_test(a_grid_abbreviates_only_what_does_not_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
