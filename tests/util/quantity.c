#include "util/quantity.h"

#include "support/testing.h"
#include "util/common.h"

static void assert_parses(bool (*parse)(const char *, uint64_t *), const char *text,
                          uint64_t expected)
{
    uint64_t value = 0;
    if (!parse(text, &value))
        fail_msg("'%s' was refused", text);
    assert_int_equal(value, expected);
}

TEST(sizes)
{
    assert_parses(parse_size, "4096", 4096);
    assert_parses(parse_size, "500m", 524288000);
    assert_parses(parse_size, "2 GB", 2147483648);
    assert_parses(parse_size, "1.5GiB", 1610612736);
    assert_parses(parse_size, "500Mi", 524288000);
    assert_parses(parse_size, "1e6", 1000000);
    assert_parses(parse_size, ".5k", 512);
    assert_parses(parse_size, "1T", 1099511627776);
}

TEST(durations)
{
    assert_parses(parse_duration, "30", 30000000000);
    assert_parses(parse_duration, "200ms", 200000000);
    assert_parses(parse_duration, "0.3s", 300000000);
    assert_parses(parse_duration, "10m", 600000000000);
    assert_parses(parse_duration, "2 Hours", 7200000000000);
    assert_parses(parse_duration, "0", 0);
    assert_parses(parse_duration, "1h30m", 5400000000000);
    assert_parses(parse_duration, "1 min 30 s", 90000000000);
    assert_parses(parse_duration, "00:10:05", 605000000000);
    assert_parses(parse_duration, "1-12:00:00", 129600000000000);
    assert_parses(parse_duration, "2d", 172800000000000);
    assert_parses(parse_duration, " 1m 30s\r", 90000000000);
    assert_parses(parse_duration, " 0:01:30\r", 90000000000);
    assert_parses(parse_duration, "5.30e-3", 5300000);
    assert_parses(parse_duration, "1E+2 ms", 100000000);
    assert_parses(parse_duration, "200 milliseconds", 200000000);
    assert_parses(parse_duration, "5 msec", 5000000);
    assert_parses(parse_duration, "50µs", 50000);
}

TEST(rates)
{
    assert_parses(parse_rate, "250", 250);
    assert_parses(parse_rate, "250 Hz", 250);
    assert_parses(parse_rate, "1kHz", 1000);
}

TEST(counts)
{
    assert_parses(parse_count, "0", 0);
    assert_parses(parse_count, " 1000\r", 1000);
    assert_parses(parse_count, "12,345,678", 12345678);
    for (const char *const *text = WORDS("", "1,5", "1234,567", "1,0000", "1.5", "-1", "1,", "1k");
         *text; text++)
        assert_false(parse_count(*text, &(uint64_t){0}));
}

TEST(factors_and_percentages)
{
    double value = 0;
    for (const char *const *text = WORDS("2.5", " 2.5X", "2.5 times", "2.5\u00d7"); *text; text++)
        assert_true(parse_factor(*text, &value) && value == 2.5);
    for (const char *const *text = WORDS("50", "50%", "50.0 %", "50 percent"); *text; text++)
        assert_true(parse_percentage(*text, &value) && value == 0.5);
    for (const char *const *text = WORDS("", "nan", "-1", "2,5", "0x2", "1e999"); *text; text++)
        assert_false(parse_factor(*text, &value) || parse_percentage(*text, &value));
}

TEST(other_text_is_refused_and_changes_nothing)
{
    const char *texts[] = {
        "",       ".",    "-1",    "+1",    "0x10",    "1e",       "1e999",
        "1m 3e1", "inf",  "1,5",   "1 q",   "1.2.3",   "5 m s",    "99999999999999999999",
        "1h30",   "1m1h", "1 000", "10:00", "1:2:3:4", "-1:00:00", "1::",
        "1k5"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        uint64_t value = 7;
        assert_false(parse_size(texts[i], &value));
        assert_false(parse_duration(texts[i], &value));
        assert_false(parse_rate(texts[i], &value));
        assert_int_equal(value, 7);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes),
        cmocka_unit_test(durations),
        cmocka_unit_test(rates),
        cmocka_unit_test(counts),
        cmocka_unit_test(factors_and_percentages),
        cmocka_unit_test(other_text_is_refused_and_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
