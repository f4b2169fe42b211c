#include "output/report/json_parts.h"

#include "util/common.h"
#include "util/text.h"

json_t *json_from_text(const char *value)
{
    struct buffer valid = {0};
    text_as_utf8(value ? value : "", &valid);
    json_t *string = json_string(buffer_text(&valid));
    buffer_free(&valid);
    return string;
}

json_t *json_from_text_or_null(const char *value)
{
    return value && *value ? json_from_text(value) : json_null();
}

json_t *json_from_ns(double ns)
{
    return json_real(ns / (double)NS_PER_S);
}

json_t *json_from_line(uint64_t line)
{
    return line ? json_integer((json_int_t)line) : json_null();
}

json_t *json_from_peer_or_tag(int64_t value)
{
    if (value == PEER_ANY)
        return json_string("any");
    return value >= 0 ? json_integer(value) : json_null();
}

struct ranked_row {
    double value;
    size_t index;
    json_t *row;
};

static int largest_first(const void *left, const void *right)
{
    const struct ranked_row *a = left;
    const struct ranked_row *b = right;
    int order = COMPARE(b->value, a->value);
    return order ? order : COMPARE(a->index, b->index);
}

void json_sort_by(json_t *rows, const char *key)
{
    struct array ranked = ARRAY_OF(struct ranked_row);
    size_t index;
    json_t *row;
    json_array_foreach (rows, index, row)
        array_push(&ranked,
                   &(struct ranked_row){json_number_at(row, key), index, json_incref(row)});
    array_sort(&ranked, largest_first);
    json_array_clear(rows);
    ARRAY_EACH (const struct ranked_row, entry, &ranked)
        json_array_append_new(rows, entry->row);
    array_free(&ranked);
}
