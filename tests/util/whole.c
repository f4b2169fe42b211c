#include "util/whole.h"

#include <math.h>

#include "support/testing.h"

TEST(rounds_to_the_nearest)
{
    assert_int_equal(whole_up_to(0.49, 9), 0);
    assert_int_equal(whole_up_to(2.5, 9), 3);
    assert_int_equal(whole_up_to(0x1p63, UINT64_MAX), UINT64_C(1) << 63);
}

TEST(keeps_to_its_range)
{
    assert_int_equal(whole_up_to(9.7, 9), 9);
    assert_int_equal(whole_up_to(6.7e19, UINT64_MAX), UINT64_MAX);
    assert_int_equal(whole_up_to(INFINITY, 9), 9);
    assert_int_equal(whole_up_to(-3, 9), 0);
    assert_int_equal(whole_up_to(NAN, 9), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rounds_to_the_nearest),
        cmocka_unit_test(keeps_to_its_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
