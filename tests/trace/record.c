#include "trace/record.h"

#include "support/testing.h"

struct older {
    int64_t count;
    const char *name;
};

struct newer {
    int64_t count, extra;
    const char *name, *remark;
};

static const struct layout older_layout = LAYOUT(5, struct older, name);
static const struct layout newer_layout = LAYOUT(5, struct newer, name);

static struct section only_section(const struct buffer *buffer)
{
    struct cursor in = cursor_over(buffer);
    struct section section;
    assert_true(section_next(&in, &section));
    assert_int_equal(in.left, 0);
    return section;
}

TEST(the_stored_form_is_fixed)
{
    struct buffer out = {0};
    record_write(&out, &newer_layout, &(struct newer){-1, 64, "ab", NULL});
    const uint8_t expected[] = {5, 8, 2, 1, 0x80, 1, 'a', 'b', 0, 0};
    assert_int_equal(out.size, sizeof expected);
    assert_memory_equal(out.data, expected, sizeof expected);
    buffer_free(&out);
}

TEST(unknown_fields_are_skipped)
{
    struct buffer out = {0};
    record_write(&out, &newer_layout, &(struct newer){INT64_MIN, 9, "name", "remark"});
    struct section section = only_section(&out);
    struct pool pool = {0};
    struct older read;
    assert_true(record_read(&section, &older_layout, &read, &pool));
    buffer_free(&out);
    assert_int_equal(read.count, INT64_MIN);
    assert_string_equal(read.name, "name");
    pool_free(&pool);
}

TEST(missing_fields_are_empty)
{
    struct buffer out = {0};
    record_write(&out, &older_layout, &(struct older){7, "name"});
    struct section section = only_section(&out);
    struct newer read = {1, 1, "old", "old"};
    assert_true(record_read(&section, &newer_layout, &read, NULL));
    assert_int_equal(read.count, 7);
    assert_int_equal(read.extra, 0);
    assert_string_equal(read.name, "name");
    assert_string_equal(read.remark, "");
    buffer_free(&out);
}

TEST(another_tag_or_a_broken_record_is_refused)
{
    struct buffer out = {0};
    struct older read;
    record_write(&out, &older_layout, &(struct older){7, "name"});
    struct section section = only_section(&out);
    assert_false(record_read(&(struct section){6, section.body}, &older_layout, &read, NULL));
    section.body.left--;
    assert_false(record_read(&section, &older_layout, &read, NULL));
    struct cursor cut = {out.data, out.size - 1};
    assert_false(section_next(&cut, &section));
    assert_true(cut.failed);
    buffer_free(&out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_stored_form_is_fixed),
        cmocka_unit_test(unknown_fields_are_skipped),
        cmocka_unit_test(missing_fields_are_empty),
        cmocka_unit_test(another_tag_or_a_broken_record_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
