#include "util/suggestion.h"

#include <stdio.h>

#include "support/testing.h"

static const char *const names[] = {"run", "report", "dump", "diff", "top", "to", "sample-hz"};

static const char *suggested(const char *typed)
{
    struct suggestion suggestion = {typed};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        suggestion_consider(&suggestion, names[i]);
    return suggestion.best ? suggestion.best : "none";
}

TEST(slips_and_beginnings_are_recognised)
{
    const char *cases[][2] = {
        {"reprot", "report"}, {"rpoert", "report"},       {"REPORT", "report"},
        {"rep", "report"},    {"reporting", "report"},    {"dif", "diff"},
        {"rnu", "run"},       {"SAMPLE_HZ", "sample-hz"}, {"sample", "sample-hz"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(suggested(cases[i][0]), cases[i][1]);
}

TEST(other_words_get_nothing)
{
    const char *words[] = {"",     "r",    "n",       "x",
                           "list", "deep", "compare", "reportreportreportreportreportreportreport"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        assert_string_equal(suggested(words[i]), "none");
}

TEST(any_letter_may_be_dropped_doubled_or_swapped)
{
    const char *name = "sample-hz";
    for (int i = 0; name[i + 1]; i++) {
        char typed[64];
        snprintf(typed, sizeof typed, "%.*s%s", i, name, name + i + 1);
        assert_string_equal(suggested(typed), name);
        snprintf(typed, sizeof typed, "%.*s%s", i + 1, name, name + i);
        assert_string_equal(suggested(typed), name);
        snprintf(typed, sizeof typed, "%.*s%c%c%s", i, name, name[i + 1], name[i], name + i + 2);
        assert_string_equal(suggested(typed), name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slips_and_beginnings_are_recognised),
        cmocka_unit_test(other_words_get_nothing),
        cmocka_unit_test(any_letter_may_be_dropped_doubled_or_swapped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
