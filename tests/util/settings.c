#include "util/settings.h"

#include <stdlib.h>
#include <unistd.h>

#include "support/testing.h"

struct reading {
    struct settings settings;
    struct path complaints;
};

static struct reading read_from(char **variables)
{
    struct reading reading = {0};
    struct buffer complaints = {0};
    char **real = environ;
    environ = variables;
    settings_read(&reading.settings, &complaints);
    environ = real;
    reading.complaints = path_format("%s", buffer_text(&complaints));
    buffer_free(&complaints);
    return reading;
}

#define READ(...) read_from((char *[]){__VA_ARGS__, NULL})

TEST(unset_and_empty_give_the_defaults)
{
    struct reading read = READ("HOME=/home", "MPIPROF_MODE=", "MPIPROF_MAX_SIZE= ");
    assert_string_equal(read.complaints.text, "");
    assert_string_equal(read.settings.folder.text, "");
    assert_int_equal(read.settings.mode, MODE_TRACE);
    assert_int_equal(read.settings.max_size_bytes, UINT64_C(16) << 30);
    assert_int_equal(read.settings.merge_timeout_ns, MERGE_TIMEOUT_AUTO);
    assert_true(read.settings.merge);
}

TEST(values_are_taken_as_people_type_them)
{
    struct reading read =
        READ("MPIPROF_DIR=my runs/a=1//", "MPIPROF_MODE= Profile ", "MPIPROF_SAMPLE_HZ=OFF",
             "MPIPROF_MERGE=no", "MPIPROF_MERGE_TIMEOUT=2 min", "MPIPROF_CLOCK=monotonic\n");
    assert_string_equal(read.complaints.text, "");
    assert_string_equal(read.settings.folder.text, "my runs/a=1");
    assert_int_equal(read.settings.mode, MODE_PROFILE);
    assert_int_equal(read.settings.sample_hz, 0);
    assert_false(read.settings.merge);
    assert_int_equal(read.settings.merge_timeout_ns, 120 * NS_PER_S);
    assert_int_equal(read.settings.clock, CLOCK_CHOICE_MONOTONIC);
    assert_int_equal(READ("MPIPROF_MODE=0").settings.mode, MODE_OFF);
}

TEST(a_bad_value_is_named_and_leaves_the_default)
{
    struct reading read = READ("MPIPROF_MODE=fast", "MPIPROF_SAMPLE_HZ=1MHz");
    assert_contains(read.complaints.text, "MPIPROF_MODE: 'fast' is not trace, profile or off");
    assert_contains(read.complaints.text, "MPIPROF_SAMPLE_HZ: '1MHz'");
    assert_int_equal(read.settings.mode, MODE_TRACE);
    assert_contains(READ("MPIPROF_SAMPLE_HZ=10001").complaints.text, "'10001'");
}

TEST(quotes_and_a_tilde_that_no_shell_took_away)
{
    struct reading read = READ("HOME=/home/me", "MPIPROF_DIR=~/runs/", "MPIPROF_PAUSED=\"ON\"",
                               "MPIPROF_START_AFTER='1h 30m'", "MPIPROF_DURATION=00:10:00\r");
    assert_string_equal(read.complaints.text, "");
    assert_string_equal(read.settings.folder.text, "/home/me/runs");
    assert_true(read.settings.paused);
    assert_int_equal(read.settings.start_after_ns, 5400 * NS_PER_S);
    assert_int_equal(read.settings.duration_ns, 600 * NS_PER_S);
}

TEST(a_complaint_is_one_line)
{
    assert_string_equal(READ("MPIPROF_MERGE=on\noff").complaints.text,
                        "MPIPROF_MERGE: 'on...' is not on or off. Using on.\n");
    assert_string_equal(READ("MPIPROF_DIR=a\rb").complaints.text,
                        "MPIPROF_DIR: 'a...' is not a path. Using the default.\n");
}

TEST(an_unknown_name_is_named)
{
    assert_contains(READ("MPIPROF_MOD=off").complaints.text, "MPIPROF_MOD is not a setting");
}

static uint64_t stream_mib(struct reading read, uint32_t ranks, int64_t run_s)
{
    return settings_stream_bytes(&read.settings, ranks, run_s * NS_PER_S, 30) >> 20;
}

TEST(a_stream_is_no_larger_than_its_share_or_than_the_analysis_can_read)
{
    assert_int_equal(stream_mib(READ("HOME=/"), 64, 10), 16384 / 64);
    assert_int_equal(stream_mib(READ("HOME=/"), 2, 10), 5 * 160);
    assert_int_equal(stream_mib(READ("HOME=/"), 2, 1000), 10 * 160);
    assert_int_equal(stream_mib(READ("HOME=/"), 2, 100000), 30 * 160);
    assert_int_equal(stream_mib(READ("MPIPROF_MERGE_TIMEOUT=1ms"), 2, 10), 5 * 160);
    assert_int_equal(stream_mib(READ("MPIPROF_MERGE_TIMEOUT=unlimited"), 2, 10), 8192);
    assert_int_equal(stream_mib(READ("MPIPROF_MERGE=off"), 2, 10), 8192);
    assert_int_equal(stream_mib(READ("MPIPROF_MAX_SIZE=17G"), 2, 10), 17 * 512);
    const struct reading usual = READ("HOME=/");
    assert_int_equal(settings_stream_bytes(&usual.settings, 2, 0, 0.5) >> 20, 5 * 40);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stream_is_no_larger_than_its_share_or_than_the_analysis_can_read),
        cmocka_unit_test(unset_and_empty_give_the_defaults),
        cmocka_unit_test(values_are_taken_as_people_type_them),
        cmocka_unit_test(a_bad_value_is_named_and_leaves_the_default),
        cmocka_unit_test(quotes_and_a_tilde_that_no_shell_took_away),
        cmocka_unit_test(a_complaint_is_one_line),
        cmocka_unit_test(an_unknown_name_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
