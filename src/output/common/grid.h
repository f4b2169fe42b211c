/* Lays out text in aligned columns, or in wrapped paragraphs, within the report's width. */
#pragma once

#include <stdarg.h>

#include "util/array.h"
#include "util/buffer.h"
#include "util/pool.h"

#define REPORT_WIDTH 100
#define GRID_MAX_COLUMNS 20
#define GRID_ELLIPSIS "..." /* In place of the middle of a cell that is too long. */

/* A table of text that is being filled. */
struct grid {
    size_t columns;
    size_t text_columns; /* The leading ones, aligned left. The widest gives way if need be. */
    bool ends_with_text; /* The last column is aligned left too, and is never shortened. */
    struct array cells;
    struct pool pool;
};

void grid_open(struct grid *grid, size_t columns, size_t text_columns);

/* Adds the next cell, row by row. */
void grid_cell(struct grid *grid, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Adds several cells, given with a bar between each two. */
void grid_cells(struct grid *grid, const char *cells);

/* Whether no cell needs shortening. */
bool grid_fits(const struct grid *grid);

void grid_free(struct grid *grid);

/* Lays the table out, appends it to `out`, and frees it. */
void grid_close(struct grid *grid, struct buffer *out);

/* Appends a paragraph. Lines after the first are indented. */
void paragraph(struct buffer *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Appends a paragraph to a line that has reached `column`, where its other lines begin too. */
void hanging_paragraph(struct buffer *out, size_t column, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));
