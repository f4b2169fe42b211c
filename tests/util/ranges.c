#include "util/ranges.h"

#include "support/testing.h"

static struct array parsed(const char *text)
{
    struct array set = RANGES_EMPTY;
    assert_true(ranges_parse(&set, text));
    return set;
}

static void assert_reads_as(const char *text, size_t most, const char *expected, uint64_t count)
{
    struct array set = parsed(text);
    struct buffer out = {0};
    ranges_format(&set, most, &out);
    assert_string_equal(buffer_text(&out), expected);
    assert_int_equal(ranges_count(&set), count);
    buffer_free(&out);
    array_free(&set);
}

TEST(ranges_are_ordered_and_joined)
{
    assert_reads_as("", 0, "", 0);
    assert_reads_as("0,1,2,3,8", 0, "0-3,8", 5);
    assert_reads_as("8,2-3,0,1", 0, "0-3,8", 5);
    assert_reads_as("5,7,9,4-8", 0, "4-9", 6);
    assert_reads_as("4294967295,0-4294967294", 0, "0-4294967295", UINT64_C(1) << 32);
    assert_reads_as("1,3,5", 2, "1,3,...", 3);
    assert_reads_as("1,3", 2, "1,3", 2);
}

TEST(lists_are_taken_as_people_type_them)
{
    const char *texts[] = {"0-3, 8",  " 0 - 3 , 8\r",    "0 1 2 3 8",  "0\n1\n2\n3\n8\n", "0..3,8",
                           "[0-3,8]", "[0, 1, 2, 3, 8]", "0\u20133,8", "00-03,08,"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_reads_as(texts[i], 0, "0-3,8", 5);
}

TEST(other_text_is_refused)
{
    const char *texts[] = {"a",   "-1", "1-", "3-1",  "1,,2",       "0:3",
                           "1.5", "[1", "1]", "[1]2", "4294967296", "1-2-3"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct array set = RANGES_EMPTY;
        assert_false(ranges_parse(&set, texts[i]));
        array_free(&set);
    }
}

static bool includes(const char *outer, const char *inner)
{
    struct array set = parsed(outer);
    struct array subset = parsed(inner);
    bool included = ranges_include(&set, &subset);
    array_free(&set);
    array_free(&subset);
    return included;
}

TEST(a_set_has_the_numbers_of_its_ranges_and_no_others)
{
    struct array set = parsed("1-3,5,8-9");
    const char has[] = "-xxx-x--xx-";
    for (uint64_t number = 0; has[number]; number++)
        assert_int_equal(ranges_have(&set, number), has[number] == 'x');
    assert_false(ranges_have(&set, (UINT64_C(1) << 32) + 1));
    array_free(&set);
    assert_false(ranges_have(&set, 0));
}

TEST(a_subset_may_not_span_a_hole)
{
    assert_true(includes("0-3,8", "1,3,8"));
    assert_true(includes("", ""));
    assert_false(includes("0-3,5-8", "3-5"));
    assert_false(includes("0-3", "4"));
    assert_false(includes("", "0"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranges_are_ordered_and_joined),
        cmocka_unit_test(lists_are_taken_as_people_type_them),
        cmocka_unit_test(other_text_is_refused),
        cmocka_unit_test(a_set_has_the_numbers_of_its_ranges_and_no_others),
        cmocka_unit_test(a_subset_may_not_span_a_hole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
