#include "output/export/folded/stacks.h"

#include <math.h>

#include "util/hash.h"
#include "util/text.h"

#define MAX_HELD_BYTES (16U << 20)

struct line {
    uint64_t hash;
    size_t offset; /* In `texts`. */
    const char *text;
    double ns;
};

void stacks_open(struct stacks *stacks, struct export *export)
{
    *stacks = (struct stacks){export, TABLE_OF(struct line, 1)};
}

static int by_text(const void *left, const void *right)
{
    return strcmp(((const struct line *)left)->text, ((const struct line *)right)->text);
}

static void flush(struct stacks *stacks)
{
    if (stacks->texts.failed)
        return;
    TABLE_EACH (struct line, line, &stacks->lines)
        line->text = (const char *)stacks->texts.data + line->offset;
    table_sort(&stacks->lines, by_text);
    TABLE_EACH (const struct line, line, &stacks->lines) {
        buffer_clear(&stacks->scratch);
        if (llround(line->ns) > 0)
            buffer_format(&stacks->scratch, "%s %lld\n", line->text, llround(line->ns));
        export_put(stacks->export, stacks->scratch.data, stacks->scratch.size);
    }
    table_free(&stacks->lines);
    buffer_clear(&stacks->texts);
}

void stacks_close(struct stacks *stacks)
{
    flush(stacks);
    table_free(&stacks->lines);
    buffer_free(&stacks->texts);
    buffer_free(&stacks->scratch);
}

/* The format has no quoting, so a semicolon is written like a byte that is not text. */
static void put_frame(struct stacks *stacks, const char *name)
{
    struct buffer line = {0};
    buffer_clear(&stacks->scratch);
    text_as_utf8(name, &stacks->scratch);
    text_as_line(buffer_text(&stacks->scratch), &line);
    for (const char *rest = buffer_text(&line); *rest;) {
        size_t plain = strcspn(rest, ";");
        buffer_put(&stacks->texts, rest, plain);
        rest += plain;
        if (*rest)
            buffer_format(&stacks->texts, "\\x%02x", (unsigned char)*rest++);
    }
    buffer_free(&line);
}

void stacks_add(struct stacks *stacks, const struct array *names, double ns)
{
    if (ns <= 0 || !names->count)
        return;
    uint64_t hash = 0;
    ARRAY_EACH (const char *const, name, names)
        hash = hash_text(hash, *name);
    struct line *line = table_get(&stacks->lines, &hash);
    if (!line)
        return;
    if (line->ns == 0) {
        line->offset = stacks->texts.size;
        for (size_t i = 0; i < names->count; i++) {
            put_frame(stacks, *(const char **)array_at(names, i));
            buffer_put(&stacks->texts, i + 1 < names->count ? ";" : "", 1);
        }
    }
    line->ns += ns;
    if (stacks->texts.size + stacks->lines.entries.count * sizeof *line > MAX_HELD_BYTES)
        flush(stacks);
}
