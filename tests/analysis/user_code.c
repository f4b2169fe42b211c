/* Whose code a path or a name is, and which stacks a call path picks out. */

#include "analysis/symbols/stack_pattern.h"
#include "support/testing.h"

TEST(modules_sources_and_scripts_are_judged_by_where_they_lie)
{
    static const struct {
        struct code_origin origin;
        bool is_packaged, is_user;
    } cases[] = {
        {{"/home/a/app", "/home/a/app.c", "solve"}, false, true},
        {{"/home/a/app", "", "_start"}, false, false},
        {{"/home/a/app", "/usr/include/c++/12/bits/stl_algo.h", "sort"}, false, false},
        {{"/home/a/app", "", "std::vector<int>::resize()"}, false, false},
        {{"/home/a/app", "/home/a/build/_deps/fmt/format.h", "format"}, false, false},
        {{"/home/a/app", "/home/a/include/grid.h", "at"}, false, true},
        {{"/home/a/lib/libmodel.so.1", "", "step"}, false, true},
        {{"/home/a/petsc/lib/libpetsc.so.3.20", "/home/a/petsc/src/ksp.c", "KSPSolve"},
         false,
         false},
        {{"/usr/lib/liblammps.so.0", "", "compute"}, false, false},
        {{"/usr/lib/liblammps.so.0", "", "compute"}, true, true},
        {{"/scratch/opt/spack/zen3/lib/libcvode.so", "", "CVode"}, false, false},
        {{"/lib/libc.so.6", "", "memcpy"}, true, false},
        {{"/usr/bin/python3.11", "", "PyObject_Call"}, true, false},
        {{"", "/home/a/run.py", "main"}, false, true},
        {{"", "run.py", "main"}, false, true},
        {{"", "/home/a/venv/lib/python3.12/site-packages/h5py/file.py", "open"}, false, false},
        {{"", "/usr/lib/python3.11/json/decoder.py", "decode"}, false, false},
        {{"", "<frozen runpy>", "_run_code"}, false, false},
        {{"", "", "[unknown code]"}, false, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (is_user_code(&(struct user_code){"", cases[i].is_packaged}, cases[i].origin) !=
            cases[i].is_user)
            fail_msg("case %zu: %s", i, cases[i].origin.function);
}

TEST(the_last_correction_that_fits_counts)
{
    const struct code_origin petsc = {"/usr/lib/libpetsc.so", "", "KSPSolve"};
    const struct code_origin copied = {"/home/a/app", "/home/a/vendor/fft.c", "fft"};
    assert_true(is_user_code(&(struct user_code){"x, libpetsc ,"}, petsc));
    assert_false(is_user_code(&(struct user_code){"libpetsc,-/usr/"}, petsc));
    assert_false(is_user_code(&(struct user_code){",,-, "}, petsc));
    assert_false(is_user_code(&(struct user_code){"-vendor/"}, copied));
    assert_true(is_user_code(&(struct user_code){"-vendor/,fft.c"}, copied));
}

TEST(a_library_is_named_without_its_version_or_by_its_package)
{
    static const char *const cases[][2] = {
        {"/usr/lib/libfftw3.so.3", "libfftw3"},
        {"/usr/bin/pw.x", "pw.x"},
        {"/usr/lib/python3/dist-packages/numpy/core/_umath.cpython-311-x86_64.so", "numpy"},
        {"/v/lib/python3.12/site-packages/six.py", "six"},
        {"/v/lib/python3.12/site-packages/numpy.libs/libopenblas64_p-r0.so", "libopenblas64_p-r0"},
        {"/usr/lib/python3.11/lib-dynload/_json.cpython-311-x86_64.so", "python"},
        {"/home/a/fast.cpython-311-x86_64.so", "fast"},
    };
    SCOPED(pool) pool = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(library_name(cases[i][0], &pool), cases[i][1]);
}

static struct frame frame_of(const char *function, const char *library, uint64_t line)
{
    struct frame frame = stand_in_frame(function);
    frame.library = library;
    frame.line = line;
    frame.is_user = line != 0;
    return frame;
}

static bool fits(const char *name, bool is_library)
{
    const struct frame frames[] = {
        frame_of("dot", "libblas", 0),     frame_of("norm", "libsolver", 0),
        frame_of("residual(int)", "a", 7), frame_of("newton", "libouter", 0),
        frame_of("residual(int)", "a", 9), frame_of("step", "a", 20),
        frame_of("main", "a", 30),         frame_of("start", "libc", 0)};
    SCOPED(stack_pattern) pattern;
    stack_pattern_read(&pattern, name);
    pattern.is_library = is_library;
    return stack_pattern_fits(&pattern, (struct stack){frames, COUNT_OF(frames)});
}

TEST(a_call_path_leaves_out_none_of_the_users_functions)
{
    assert_true(fits("newton", false));
    assert_true(fits("residual < step (a.c:20) < main", false));
    assert_true(fits("norm < residual (a.c:7)", false));
    assert_true(fits("libblas < residual", false));
    assert_false(fits("residual < main", false));
    assert_false(fits("residual < step (a.c:21)", false));
    assert_false(fits("main < start", false));
    assert_false(fits(" < ", false));
}

TEST(a_library_has_what_it_calls_but_not_what_it_calls_back)
{
    assert_true(fits("libblas", true));
    assert_true(fits("libsolver", true));
    assert_false(fits("libouter", true));
    assert_false(fits("libc", true));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(modules_sources_and_scripts_are_judged_by_where_they_lie),
        cmocka_unit_test(the_last_correction_that_fits_counts),
        cmocka_unit_test(a_library_is_named_without_its_version_or_by_its_package),
        cmocka_unit_test(a_call_path_leaves_out_none_of_the_users_functions),
        cmocka_unit_test(a_library_has_what_it_calls_but_not_what_it_calls_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
