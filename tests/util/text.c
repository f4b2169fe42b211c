#include "util/text.h"

#include "support/testing.h"

static void assert_gives(void (*convert)(const char *, struct buffer *), const char *text,
                         const char *expected)
{
    struct buffer out = {0};
    convert(text, &out);
    assert_string_equal(buffer_text(&out), expected);
    buffer_free(&out);
}

TEST(valid_utf8_is_kept)
{
    assert_gives(text_as_utf8, "aé€𝄞\xf4\x8f\xbf\xbf", "aé€𝄞\xf4\x8f\xbf\xbf");
}

TEST(invalid_utf8_is_spelt_out)
{
    assert_gives(text_as_utf8, "caf\xe9!", "caf\\xe9!");
    assert_gives(text_as_utf8, "\x80\xff", "\\x80\\xff");
    assert_gives(text_as_utf8, "\xe2\x82", "\\xe2\\x82");                   /* Cut short. */
    assert_gives(text_as_utf8, "\xc0\xaf", "\\xc0\\xaf");                   /* Overlong. */
    assert_gives(text_as_utf8, "\xed\xa0\x80", "\\xed\\xa0\\x80");          /* A surrogate. */
    assert_gives(text_as_utf8, "\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"); /* Too high. */
}

TEST(control_characters_do_not_reach_a_terminal)
{
    assert_gives(text_as_line, "a\nb\tc\r\x1b[0m\x7f", "a\\nb\\tc\\x0d\\x1b[0m\\x7f");
    assert_gives(text_as_line, "\xc2\x9b£é", "\\x9b£é");
}

TEST(shell_words)
{
    assert_gives(text_as_shell_word, "runs/a-1.mpiprof", "runs/a-1.mpiprof");
    assert_gives(text_as_shell_word, "", "''");
    assert_gives(text_as_shell_word, "a $b", "'a $b'");
    assert_gives(text_as_shell_word, "it's", "'it'\\''s'");
}

TEST(characters_are_not_bytes)
{
    assert_int_equal(text_characters("aé€𝄞"), 4);
    assert_int_equal(text_bytes_of("aé€𝄞", 0), 0);
    assert_int_equal(text_bytes_of("aé€𝄞", 3), 6);
    assert_int_equal(text_bytes_of("aé€𝄞", 9), 10);
}

TEST(lines_break_at_spaces_and_long_words_stay_whole)
{
    struct buffer out = {0};
    text_wrap("éé bb cc dd eeeeeeee f", 8, 5, 2, &out);
    assert_string_equal(buffer_text(&out), "éé bb cc\n  dd\n  eeeeeeee\n  f\n");
    buffer_free(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(valid_utf8_is_kept),
        cmocka_unit_test(invalid_utf8_is_spelt_out),
        cmocka_unit_test(control_characters_do_not_reach_a_terminal),
        cmocka_unit_test(shell_words),
        cmocka_unit_test(characters_are_not_bytes),
        cmocka_unit_test(lines_break_at_spaces_and_long_words_stay_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
