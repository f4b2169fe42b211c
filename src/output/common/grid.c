#include "output/common/grid.h"

#include <stdio.h>
#include <string.h>

#include "output/common/abbreviation.h"
#include "util/common.h"
#include "util/text.h"

#define GAP 2
#define MIN_TEXT_WIDTH 16

void grid_open(struct grid *grid, size_t columns, size_t text_columns)
{
    *grid = (struct grid){
        .columns = MIN(columns, GRID_MAX_COLUMNS),
        .text_columns = text_columns,
        .cells = ARRAY_OF(const char *),
    };
}

__attribute__((format(printf, 2, 0))) static void format_line(struct buffer *line,
                                                              const char *format, va_list arguments)
{
    char raw[8192];
    SCOPED(buffer) valid = {0};
    vsnprintf(raw, sizeof raw, format, arguments);
    text_as_utf8(raw, &valid);
    text_as_line(buffer_text(&valid), line);
}

void grid_cell(struct grid *grid, const char *format, ...)
{
    SCOPED(buffer) line = {0};
    va_list arguments;
    va_start(arguments, format);
    format_line(&line, format, arguments);
    va_end(arguments);
    const char *kept = pool_keep(&grid->pool, buffer_text(&line));
    array_push(&grid->cells, &kept);
}

void grid_cells(struct grid *grid, const char *cells)
{
    while (*cells) {
        int length = (int)strcspn(cells, "|");
        grid_cell(grid, "%.*s", length, cells);
        cells += length + (cells[length] == '|');
    }
}

/* Returns the width of the whole. */
static size_t measure(const struct grid *grid, size_t *widths)
{
    memset(widths, 0, grid->columns * sizeof *widths);
    size_t total = GAP * (grid->columns - 1);
    for (size_t i = 0; i < grid->cells.count; i++) {
        size_t *width = &widths[i % grid->columns];
        size_t length = text_characters(*(const char **)array_at(&grid->cells, i));
        total += length - MIN(length, *width);
        *width = MAX(*width, length);
    }
    return total;
}

bool grid_fits(const struct grid *grid)
{
    size_t widths[GRID_MAX_COLUMNS];
    return measure(grid, widths) <= REPORT_WIDTH;
}

static void share_width(const struct grid *grid, size_t *widths)
{
    for (size_t total = measure(grid, widths); total > REPORT_WIDTH; total--) {
        size_t widest = 0;
        for (size_t column = 1; column < grid->text_columns; column++)
            if (widths[column] > widths[widest])
                widest = column;
        if (widths[widest] <= MIN_TEXT_WIDTH)
            break;
        widths[widest]--;
    }
}

/* What one column saves by a step may spare another the next. */
static void abbreviate_to_fit(struct grid *grid, size_t *widths)
{
    share_width(grid, widths);
    for (enum abbreviation step = WITHOUT_PARAMETERS; step <= WITHOUT_CLASSES; step++) {
        for (size_t i = 0; i < grid->cells.count; i++) {
            const char **cell = array_at(&grid->cells, i);
            if (text_characters(*cell) > widths[i % grid->columns])
                *cell = abbreviated(*cell, step, &grid->pool);
        }
        share_width(grid, widths);
    }
}

/* The middle goes, since both a name's start and its end tell it from others. */
static void put_shortened(const char *cell, size_t width, struct buffer *out)
{
    size_t kept = width - strlen(GRID_ELLIPSIS);
    size_t tail = kept * 3 / 5;
    buffer_put(out, cell, text_bytes_of(cell, kept - tail));
    buffer_format(out, GRID_ELLIPSIS "%s",
                  cell + text_bytes_of(cell, text_characters(cell) - tail));
}

void grid_free(struct grid *grid)
{
    array_free(&grid->cells);
    pool_free(&grid->pool);
}

void grid_close(struct grid *grid, struct buffer *out)
{
    size_t widths[GRID_MAX_COLUMNS] = {0};
    if (grid->ends_with_text)
        measure(grid, widths);
    else
        abbreviate_to_fit(grid, widths);
    for (size_t i = 0; i < grid->cells.count; i++) {
        const char *cell = *(const char **)array_at(&grid->cells, i);
        size_t column = i % grid->columns;
        size_t length = text_characters(cell);
        int padding = (int)(widths[column] - MIN(length, widths[column]));
        bool left =
            column < grid->text_columns || (grid->ends_with_text && column + 1 == grid->columns);
        buffer_format(out, "%*s", (column ? GAP : 0) + (left ? 0 : padding), "");
        if (length > widths[column])
            put_shortened(cell, widths[column], out);
        else
            buffer_format(out, "%s%*s", cell, left ? padding : 0, "");
        if (column + 1 == grid->columns) {
            while (out->size && out->data[out->size - 1] == ' ')
                out->size--;
            buffer_format(out, "\n");
        }
    }
    grid_free(grid);
}

void paragraph(struct buffer *out, const char *format, ...)
{
    SCOPED(buffer) line = {0};
    va_list arguments;
    va_start(arguments, format);
    format_line(&line, format, arguments);
    va_end(arguments);
    text_wrap(buffer_text(&line), REPORT_WIDTH, REPORT_WIDTH - GAP, GAP, out);
}

void hanging_paragraph(struct buffer *out, size_t column, const char *format, va_list arguments)
{
    SCOPED(buffer) line = {0};
    format_line(&line, format, arguments);
    text_wrap(buffer_text(&line), REPORT_WIDTH - column, REPORT_WIDTH - column, column, out);
}
