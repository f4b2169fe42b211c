#include "output/answers/prose.h"

#include <ctype.h>
#include <stdio.h>

#include "output/common/abbreviation.h"
#include "util/text.h"

#define MAX_NAME 200

/* A code span cannot hold a backtick, nor a bar in a table, and loses blanks at its ends. */
static const char *as_code(const char *text, struct pool *pool)
{
    if (*text && !strpbrk(text, "`|") && *text != ' ')
        return pool_format(pool, "`%s`", text);
    SCOPED(buffer) escaped = {0};
    for (; *text; text++)
        buffer_format(&escaped, ispunct((unsigned char)*text) ? "&#%d;" : "%c", *text);
    return pool_format(pool, "<code>%s</code>", buffer_text(&escaped));
}

const char *prose_name(struct prose *prose, const char *name)
{
    if (!prose->is_markdown)
        return name;
    SCOPED(buffer) valid = {0};
    SCOPED(buffer) line = {0};
    text_as_utf8(name, &valid);
    text_as_line(buffer_text(&valid), &line);
    name = buffer_text(&line);
    for (enum abbreviation step = WITHOUT_PARAMETERS; step <= WITHOUT_NAMESPACES; step++)
        if (text_characters(name) > LONG_NAME)
            name = abbreviated(name, step, &prose->pool);
    if (text_characters(name) > MAX_NAME)
        name = pool_format(&prose->pool, "%.*s" GRID_ELLIPSIS, (int)text_bytes_of(name, MAX_NAME),
                           name);
    return as_code(name, &prose->pool);
}

void prose_sentence(struct prose *prose, const char *format, ...)
{
    char sentence[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    if (prose->is_markdown)
        buffer_format(prose->out, "- %s\n", sentence);
    else
        paragraph(prose->out, "%s", sentence);
}

void prose_gap(struct prose *prose)
{
    const struct buffer *out = prose->out;
    if (out->size < 2 || memcmp(out->data + out->size - 2, "\n\n", 2) != 0)
        buffer_format(prose->out, "\n");
}

void prose_table(struct prose *prose, struct grid *grid)
{
    prose_gap(prose);
    if (!prose->is_markdown) {
        grid_close(grid, prose->out);
        return;
    }
    for (size_t i = 0; i < grid->cells.count; i++) {
        const bool ends_row = (i + 1) % grid->columns == 0;
        buffer_format(prose->out, "| %s %s", *(const char **)array_at(&grid->cells, i),
                      ends_row ? "|\n" : "");
        for (size_t column = 0; i + 1 == grid->columns && column < grid->columns; column++)
            buffer_format(prose->out, "|%s%s",
                          column < grid->text_columns ? "---" : "--:", column == i ? "|\n" : "");
    }
    grid_free(grid);
}
