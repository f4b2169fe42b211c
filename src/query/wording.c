#include "query/wording.h"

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
