#include "output/report/json_values.h"

#include <string.h>

#include "util/common.h"
#include "util/whole.h"

json_t *json_array_of(json_t *const *values, size_t length)
{
    json_t *array = json_array();
    for (size_t i = 0; i < length; i++)
        json_array_append_new(array, values[i] ? values[i] : json_null());
    return array;
}

struct key {
    char text[32];
    bool nested; /* The next key is one within it. */
};

static struct key take_key(const char **keys)
{
    size_t length = strcspn(*keys, " .");
    struct key key = {.nested = (*keys)[length] == '.'};
    memcpy(key.text, *keys, MIN(length, sizeof key.text - 1));
    *keys += length + ((*keys)[length] != '\0');
    return key;
}

json_t *json_object_of(const char *keys, json_t *values)
{
    json_t *object = json_object();
    for (size_t i = 0; *keys; i++) {
        json_t *parent = object;
        struct key key = take_key(&keys);
        if (key.nested) {
            if (!json_object_get(object, key.text))
                json_object_set_new(object, key.text, json_object());
            parent = json_object_get(object, key.text);
            key = take_key(&keys);
        }
        json_t *value = json_array_get(values, i);
        json_object_set(parent, key.text, value ? value : json_null());
    }
    json_decref(values);
    return object;
}

json_t *json_at(const json_t *object, const char *path)
{
    json_t *value;
    struct key key;
    do {
        key = take_key(&path);
        object = value = json_object_get(object, key.text);
    } while (key.nested);
    return json_is_null(value) ? NULL : value;
}

double json_number_at(const json_t *object, const char *path)
{
    return json_number_value(json_at(object, path));
}

const char *json_text_at(const json_t *object, const char *path)
{
    const char *value = json_string_value(json_at(object, path));
    return value ? value : "";
}

int64_t json_ns_at(const json_t *object, const char *path)
{
    return (int64_t)whole_up_to(json_number_at(object, path) * NS_PER_S, MAX_NS);
}

static int append_json(const char *data, size_t size, void *buffer)
{
    buffer_put(buffer, data, size);
    return ((struct buffer *)buffer)->failed ? -1 : 0;
}

int json_put(const json_t *value, size_t flags, struct buffer *out)
{
    return json_dump_callback(value, append_json, out, flags);
}
