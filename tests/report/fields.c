/* JSON and CSV from a table of fields. The expected texts follow RFC 8259 and RFC 4180. */
#include <stdlib.h>
#include <string.h>

#include "output/csv/csv.h"
#include "output/fields/json.h"
#include "support/testing.h"
#include "trace/event.h"

struct extra {
    bool known;
    int64_t count;
};

struct item {
    const char *name, *note;
    struct {
        double time_s;
        int64_t peer;
    } inner;
    enum truth matched;
    rank_list ranks;
    struct extra extra;
};

struct whole {
    bool flag;
    double rare;
    LIST_OF(struct item) items;
};

/* clang-format off */
#define ROW struct extra
static const struct field extra_fields[] = {FIELD(count), {0}};

#undef ROW
#define ROW struct item
static const struct field item_fields[] = {
    NAME(name), FIELD(inner.time_s), FIELD(note), PEER(inner.peer), FIELD(matched),
    FIELD(inner.time_s, 1, "Again", .only_in_text = true), LIST(ranks, rank_list_fields),
    OBJECT(extra, extra_fields),
    {0}};

#undef ROW
#define ROW struct whole
static const struct field whole_fields[] = {
    FIELD(flag), FIELD(rare, .omit_unknown = true), LIST(items, item_fields),
    {0}};
/* clang-format on */

static int64_t ranks[] = {3, 5};
static struct item items[] = {
    {"a\"\\\n\x01\xff", "=x,y", {2.5e-7, PEER_ANY}, TRUTH_NO, {ranks, 2}, {true, INT64_MAX}},
    {"", NULL, {NAN, PEER_NONE}},
    {"c", "", {3, 0}, TRUTH_YES, {ranks, 0}, {true, NO_COUNT}},
};
static const struct whole example = {true, NAN, {items, COUNT_OF(items)}};

static const char example_json[] =
    "{\"flag\":true,\"items\":["
    "{\"name\":\"a\\\"\\\\\\n\\u0001\\\\xff\",\"inner\":{\"time_s\":2.5e-7,\"peer\":\"any\"},"
    "\"note\":\"=x,y\",\"matched\":false,\"ranks\":[3,5],\"extra\":{\"count\":9223372036854775807}}"
    ","
    "{\"name\":\"\",\"inner\":{\"time_s\":null,\"peer\":null},"
    "\"note\":null,\"matched\":null,\"ranks\":null,\"extra\":null},"
    "{\"name\":\"c\",\"inner\":{\"time_s\":3.0,\"peer\":0},"
    "\"note\":\"\",\"matched\":true,\"ranks\":[],\"extra\":{\"count\":null}}]}";

static void assert_json(const struct whole *whole, enum json_layout layout, const char *expected)
{
    struct buffer text = {0};
    json_write(whole_fields, whole, layout, &text);
    assert_string_equal(buffer_text(&text), expected);
    buffer_free(&text);
}

static bool read_text(const char *json, struct whole *whole, struct arena *arena)
{
    *whole = (struct whole){0};
    return json_read(whole_fields, whole, &(struct buffer){(uint8_t *)json, strlen(json)}, arena);
}

TEST(each_type_is_written_as_json)
{
    assert_json(&example, JSON_PACKED, example_json);
    assert_json(&(struct whole){false, NAN}, JSON_ON_ONE_LINE,
                "{\"flag\": false, \"items\": null}");
    assert_json(&(struct whole){false, 1e21, {items, 0}}, JSON_INDENTED,
                "{\n \"flag\": false,\n \"rare\": 1e21,\n \"items\": []\n}\n");
}

TEST(what_is_read_is_written_the_same)
{
    struct arena arena = {0};
    struct whole whole;
    assert_true(read_text(example_json, &whole, &arena));
    assert_json(&whole, JSON_PACKED, example_json);
    arena_free(&arena);
}

/* A summary that was stored before a column was added must not show zero for it. */
TEST(what_is_missing_or_of_another_type_is_unknown)
{
    struct arena arena = {0};
    struct whole whole;
    assert_false(read_text("[]", &whole, &arena));
    assert_false(read_text("{\"flag\":", &whole, &arena));
    assert_true(read_text("{\"new\":1,\"items\":[7,{\"name\":1,\"inner\":{\"time_s\":\"1\"},"
                          "\"note\":2,\"matched\":1,\"ranks\":\"0-3\",\"extra\":[]}]}",
                          &whole, &arena));
    assert_int_equal(whole.items.count, 2);
    LIST_EACH (item, whole.items) {
        assert_string_equal(item->name, "");
        for (const struct field *field = item_fields + 1; field->key; field++)
            assert_false(field_is_known(field, item));
    }
    arena_free(&arena);
}

TEST(a_list_is_written_as_csv)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    csv_list(&(struct csv){out}, whole_fields, &example, "items");
    fclose(out);
    assert_string_equal(
        text, "name,inner_time_s,note,inner_peer,matched,ranks,extra_count\r\n"
              "\"a\"\"\\\n\x01\\xff\",2.5e-07,\"'=x,y\",any,false,3 5,9223372036854775807\r\n"
              ",,,,,,\r\n"
              "c,3,,0,true,,\r\n");
    free(text);
}

static double tens_of(const void *row)
{
    const int64_t tens = *(const int64_t *)row / 10;
    return (double)tens;
}

TEST(sorting_keeps_equal_rows_in_order)
{
    struct arena arena = {0};
    rank_list list = {0};
    for (int64_t number = 0; number < 30; number++)
        LIST_ADD(&arena, list, number);
    LIST_SORT(&arena, list, tens_of);
    assert_int_equal(list.count, 30);
    for (size_t i = 0; i < list.count; i++)
        assert_int_equal(list.rows[i], 20 - i / 10 * 10 + i % 10);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_type_is_written_as_json),
        cmocka_unit_test(what_is_read_is_written_the_same),
        cmocka_unit_test(what_is_missing_or_of_another_type_is_unknown),
        cmocka_unit_test(a_list_is_written_as_csv),
        cmocka_unit_test(sorting_keeps_equal_rows_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
