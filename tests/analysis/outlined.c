/* The symbols of outlined functions, also of compilers that the tests cannot run. */

#include <string.h>

#include "analysis/symbols/outlined.h"
#include "support/testing.h"

TEST(holders_are_read_from_symbols)
{
    static const char *const symbols[][2] = {
        {"solve._omp_fn.3", "solve"},
        {"MAIN__._omp_fn.0.cold", "MAIN__"},
        {"_Z5solvev._omp_cpyfn.1", "_Z5solvev"},
        {".omp_outlined.", ""},
        {".omp_outlined._debug__.3", ""},
        {".omp_task_entry..7", ""},
        {".omp.reduction.reduction_func", ""},
        {"main.omp_outlined_debug__.2", "main"},
        {"_QQmain..omp_par", "_QQmain."},
        {"solve_.DIR.OMP.PARALLEL.LOOP.2.split", "solve_"},
        {"L_solve__12__par_region0_2", "solve_"},
        {"L__Z5solvev_120__par_loop1_2_3", "_Z5solvev"},
        {"__nv_MAIN__F1L12_1", "MAIN_"},
        {"solve_$ck_L12_1", "solve_"},
        {"solve$$OL$$1", "solve"},
    };
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        const struct symbol_part holder = holder_in_symbol(symbols[i][0]);
        assert_true(is_outlined(symbols[i][0]));
        assert_int_equal(holder.length, strlen(symbols[i][1]));
        assert_memory_equal(holder.start, symbols[i][1], holder.length);
    }
}

TEST(other_symbols_stay_whole)
{
    static const char *const symbols[] = {"my_omp_fn", "solve.part.0", "L_sum__par_all",
                                          "__kmp_omp_task", "omp_get_wtime"};
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        assert_false(is_outlined(symbols[i]));
        assert_int_equal(holder_in_symbol(symbols[i]).length, strlen(symbols[i]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(holders_are_read_from_symbols),
        cmocka_unit_test(other_symbols_stay_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
