#include "util/buffer.h"

#include "support/testing.h"

TEST(varints_are_leb128)
{
    struct buffer out = {0};
    buffer_put_varint(&out, 127);
    buffer_put_varint(&out, 128);
    buffer_put_varint(&out, 624485);
    assert_int_equal(out.size, 6);
    assert_memory_equal(out.data, "\x7f\x80\x01\xe5\x8e\x26", 6);
    buffer_free(&out);
}

TEST(every_width_comes_back_and_fails_when_cut)
{
    for (unsigned bits = 1; bits <= 64; bits++) {
        uint8_t bytes[VARINT_MAX_BYTES];
        const uint64_t value = UINT64_MAX >> (64 - bits);
        const size_t size = (size_t)(varint_write(bytes, value) - bytes);
        assert_int_equal(size, (bits + 6) / 7);
        struct cursor whole = {bytes, size};
        assert_int_equal(cursor_varint(&whole), value);
        assert_false(whole.failed || whole.left);
        struct cursor cut = {bytes, size - 1};
        assert_int_equal(cursor_varint(&cut), 0);
        assert_true(cut.failed);
    }
}

TEST(formatted_text_is_whole_whatever_room_there_was)
{
    for (int width = 1; width < 200; width++) {
        SCOPED(buffer) out = {0};
        buffer_format(&out, "ab");
        buffer_format(&out, "%*s", width, "c");
        assert_int_equal(out.size, 2 + width);
        assert_memory_equal(out.data, "ab", 2);
        assert_int_equal(out.data[out.size - 1], 'c');
    }
}

TEST(an_endless_varint_fails)
{
    struct cursor in = {(const uint8_t *)"\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01", 11};
    assert_int_equal(cursor_varint(&in), 0);
    assert_true(in.failed);
}

TEST(zigzag_alternates_signs)
{
    const int64_t values[] = {0, -1, 1, -2, INT64_MAX, INT64_MIN};
    const uint64_t codes[] = {0, 1, 2, 3, UINT64_MAX - 1, UINT64_MAX};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        assert_int_equal(zigzag((uint64_t)values[i]), codes[i]);
        assert_int_equal(unzigzag(codes[i]), values[i]);
    }
}

TEST(a_text_needs_its_end)
{
    struct cursor in = {(const uint8_t *)"ab\0cd", 5};
    assert_string_equal(cursor_text(&in), "ab");
    assert_false(in.failed);
    assert_string_equal(cursor_text(&in), "");
    assert_true(in.failed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(varints_are_leb128),
        cmocka_unit_test(every_width_comes_back_and_fails_when_cut),
        cmocka_unit_test(formatted_text_is_whole_whatever_room_there_was),
        cmocka_unit_test(an_endless_varint_fails),
        cmocka_unit_test(zigzag_alternates_signs),
        cmocka_unit_test(a_text_needs_its_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
