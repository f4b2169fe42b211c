#include "bindings/mpe/message.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "support/testing.h"

static const char *text_of(int number, const char *message)
{
    static struct message_text text;
    text = message_read(number, message, MESSAGE_BYTES, false);
    return text.text;
}

TEST(packs_each_type_big_endian)
{
    char message[MESSAGE_BYTES];
    int position = 0;
    assert_true(message_pack(message, &position, 'h', 2, (int16_t[]){-2, 258}));
    assert_true(message_pack(message, &position, 'x', 1, &(int32_t){-2}));
    assert_true(message_pack(message, &position, 'e', 1, &(float){1.5F}));
    assert_true(message_pack(message, &position, 'l', 1, &(int64_t){INT64_MIN}));
    assert_true(message_pack(message, &position, 'X', 1, &(int64_t){0xabc00000001}));
    assert_true(message_pack(message, &position, 's', 2, "ok"));
    assert_int_equal(position, MESSAGE_BYTES);
    assert_memory_equal(message,
                        "\xff\xfe\1\2\xff\xff\xff\xfe\x3f\xc0\0\0\x80\0\0\0\0\0\0\0"
                        "\0\0\x0a\xbc\0\0\0\1\0\2ok",
                        MESSAGE_BYTES);
    assert_string_equal(text_of(1, message),
                        "-2 258 fffffffe 1.5 -9223372036854775808 abc00000001 ok");
}

TEST(refuses_what_does_not_fit)
{
    const struct {
        int position, count;
        char type;
    } cases[] = {{29, 1, 'd'}, {0, 31, 's'},        {-1, 1, 'h'},       {0, -1, 'h'},
                 {0, 1, 'q'},  {0, INT32_MAX, 'E'}, {INT32_MAX, 1, 'h'}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char message[MESSAGE_BYTES] = "kept";
        int position = cases[i].position;
        assert_false(message_pack(message, &position, cases[i].type, cases[i].count, "12345678"));
        assert_int_equal(position, cases[i].position);
        assert_string_equal(message, "kept");
    }
}

TEST(uses_a_format_only_if_it_fits)
{
    static char message[MESSAGE_BYTES];
    int position = 0;
    message_pack(message, &position, 'd', 2, (int32_t[]){10, 255});
    const char *const cases[][2] = {{"%d%% of %x", "10% of ff"},
                                    {"%n %q %d %", "%n %q 10 %"},
                                    {"%d %d %d", "10 255"},
                                    {"%s", "10 255"},
                                    {"%l", "10 255"},
                                    {"", "10 255"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_true(message_describe(2, cases[i][0]));
        assert_string_equal(text_of(2, message), cases[i][1]);
    }

    message_describe(2, "%d then %d");
    position = 0;
    message_pack(message, &position, 'd', 1, &(int32_t){11});
    assert_string_equal(text_of(2, message), "11 then 255");
    assert_string_equal(text_of(3, message), "11");
    memcpy(message, "reused", sizeof "reused");
    assert_string_equal(text_of(2, message), "reused");
}

/* More buffers than are remembered, each logged some time after it was packed. */
TEST(reads_back_random_messages)
{
    enum {
        BUFFERS = 40000,
        DELAY = 10000
    };
    static char messages[BUFFERS][MESSAGE_BYTES];
    static char expected[BUFFERS][64];
    uint64_t seed = 1;
    message_describe(4, "<%s|%d>");
    for (int i = 0; i < BUFFERS; i++) {
        const char *letters = "abcdefghijklmnopqrstuvwxyz";
        const int length = (int)random_below(&seed, 27);
        const int32_t number = (int32_t)random_word(&seed);
        int position = 0;
        assert_true(message_pack(messages[i], &position, 's', length, letters));
        assert_true(message_pack(messages[i], &position, 'd', 1, &number));
        snprintf(expected[i], sizeof expected[i], "<%.*s|%" PRId32 ">", length, letters, number);
        if (i >= DELAY)
            assert_string_equal(text_of(4, messages[i - DELAY]), expected[i - DELAY]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packs_each_type_big_endian),
        cmocka_unit_test(refuses_what_does_not_fit),
        cmocka_unit_test(uses_a_format_only_if_it_fits),
        cmocka_unit_test(reads_back_random_messages),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
