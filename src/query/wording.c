#include "query/wording.h"

#include <string.h>

#include "util/text.h"

json_t *wording_json(const char *text)
{
    if (!text || !*text)
        return json_null();
    struct buffer valid = {0};
    text_as_utf8(text, &valid);
    json_t *value = json_stringn(buffer_text(&valid), valid.size);
    buffer_free(&valid);
    return value;
}

const char *wording_line(struct pool *pool, const char *text)
{
    struct buffer line = {0};
    text_as_line(text, &line);
    const char *kept = pool_keep(pool, buffer_text(&line));
    buffer_free(&line);
    return kept;
}

json_t *json_at(const json_t *object, const char *path)
{
    char key[32];
    const size_t length = strcspn(path, ".");
    snprintf(key, sizeof key, "%.*s", (int)length, path);
    json_t *value = json_object_get(object, key);
    if (path[length])
        return json_at(value, path + length + 1);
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
