#include <jansson.h>
#include <string.h>

#include "output/fields/json.h"
#include "trace/event.h"

static const json_t *value_at(const json_t *object, const char *key)
{
    const char *dot = strchr(key, '.');
    if (!dot)
        return json_object_get(object, key);
    char outer[32];
    snprintf(outer, sizeof outer, "%.*s", (int)(dot - key), key);
    return value_at(json_object_get(object, outer), dot + 1);
}

static void read_object(const struct field *fields, char *object, const json_t *value,
                        struct arena *arena);

static void read_list(const struct field *field, any_list *list, const json_t *value,
                      struct arena *arena)
{
    if (!json_is_array(value))
        return;
    list_open(list);
    char *row = arena_allocate(arena, field->row_size);
    for (size_t i = 0; row && i < json_array_size(value); i++) {
        memset(row, 0, field->row_size);
        read_object(field->fields, row, json_array_get(value, i), arena);
        list_add(arena, list, row, field->row_size);
    }
}

static void read_value(const struct field *field, void *member, const json_t *value,
                       struct arena *arena)
{
    const char *text = json_string_value(value);
    const bool is_count = json_is_integer(value) && json_integer_value(value) >= 0;
    switch (field->type) {
    case FIELD_NUMBER:
        *(double *)member = number_if(json_is_number(value), json_number_value(value));
        break;
    case FIELD_COUNT:
        *(int64_t *)member = is_count ? json_integer_value(value) : NO_COUNT;
        break;
    case FIELD_PEER:
        *(int64_t *)member = is_count ? json_integer_value(value) : text ? PEER_ANY : PEER_NONE;
        break;
    case FIELD_FLAG:
        *(bool *)member = json_is_true(value);
        break;
    case FIELD_TRUTH:
        *(enum truth *)member = truth_if(json_is_boolean(value), json_is_true(value));
        break;
    case FIELD_TEXT:
    case FIELD_NAME:
        *(const char **)member = text || field->type == FIELD_NAME ? arena_text(arena, text) : NULL;
        break;
    case FIELD_OBJECT:
        *(bool *)member = json_is_object(value);
        if (json_is_object(value))
            read_object(field->fields, member, value, arena);
        break;
    case FIELD_LIST:
        read_list(field, member, value, arena);
        break;
    }
}

static void read_object(const struct field *fields, char *object, const json_t *value,
                        struct arena *arena)
{
    for (const struct field *field = fields; field->key; field++)
        if (!field->only_in_text)
            read_value(field, object + field->offset,
                       field->is_whole_row ? value : value_at(value, field->key), arena);
}

bool json_read(const struct field *fields, void *object, const struct buffer *text,
               struct arena *arena)
{
    json_t *value = text->size ? json_loadb((const char *)text->data, text->size, 0, NULL) : NULL;
    const bool is_object = json_is_object(value);
    if (is_object)
        read_object(fields, object, value, arena);
    json_decref(value);
    return is_object;
}
