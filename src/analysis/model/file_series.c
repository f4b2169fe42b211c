#include "analysis/model/file_series.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "util/buffer.h"
#include "util/common.h"
#include "util/hash.h"

#define DIGITS "0123456789"
#define ANY_NUMBER UINT64_MAX

struct series {
    uint64_t key, files;
};

/* The digits of an ending such as .h5 are no number, and those of fort.10 are. */
static const char *ending_of(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot && isalpha((unsigned char)dot[1]) && strlen(dot) <= 4 ? dot : name + strlen(name);
}

static const char *with_stars(const char *name, uint64_t number, struct buffer *out)
{
    const char *ending = ending_of(name);
    buffer_clear(out);
    for (const char *next = name; *next;) {
        const size_t digits = next < ending ? strspn(next, DIGITS) : 0;
        const size_t length = digits ? digits : 1;
        if (digits && (number == ANY_NUMBER || strtoull(next, NULL, 10) == number))
            buffer_put(out, "*", 1);
        else
            buffer_put(out, next, length);
        next += length;
    }
    return out->failed ? name : buffer_text(out);
}

void files_find_series(struct table *files, uint64_t rank, uint64_t ranks, struct pool *pool)
{
    SCOPED(table) all = TABLE_OF(struct series, 1);
    SCOPED(buffer) text = {0};
    TABLE_EACH (const struct named_file, file, files)
        table_add_sums(
            &all, &(struct series){hash_text(0, with_stars(file->name, ANY_NUMBER, &text)), 1});
    TABLE_EACH (struct named_file, file, files) {
        const char *name = with_stars(file->name, ANY_NUMBER, &text);
        const struct series *series = table_find(&all, &(uint64_t){hash_text(0, name)});
        if (!series || series->files == 1)
            name = ranks > 1 ? with_stars(file->name, rank, &text) : file->name;
        file->series = strcmp(name, file->series) == 0 ? file->series : pool_keep(pool, name);
    }
}
