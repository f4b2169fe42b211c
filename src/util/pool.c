#include "util/pool.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/hash.h"
#include "util/memory.h"

struct kept {
    uint64_t hash;
    char *text;
};

const char *pool_keep(struct pool *pool, const char *text)
{
    if (!text || !*text)
        return "";
    if (!pool->texts.key_words)
        pool->texts = TABLE_OF(struct kept, 1);
    size_t size = strlen(text) + 1;
    uint64_t hash = hash_bytes(0, text, size);
    struct kept *kept = table_get(&pool->texts, &hash);
    if (kept && !kept->text && (kept->text = memory_allocate(size, 1)))
        memcpy(kept->text, text, size);
    return kept && kept->text ? kept->text : "";
}

const char *pool_format(struct pool *pool, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        memory_note_failure();
        return "";
    }
    const char *kept = pool_keep(pool, text);
    free(text);
    return kept;
}

void pool_free(struct pool *pool)
{
    TABLE_EACH (struct kept, kept, &pool->texts)
        free(kept->text);
    table_free(&pool->texts);
}
