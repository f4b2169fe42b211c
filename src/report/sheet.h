/* Lays out text in aligned columns, or in wrapped paragraphs, within the report's width. */
#pragma once

#include <stdarg.h>

#include "util/array.h"
#include "util/buffer.h"
#include "util/pool.h"

#define REPORT_WIDTH 100
#define SHEET_MOST_COLUMNS 20

struct sheet {
    size_t columns;
    size_t text_columns; /* The leading ones, aligned left. The widest gives way if need be. */
    struct array cells;
    struct pool pool;
};

void sheet_open(struct sheet *sheet, size_t columns, size_t text_columns);

/* Adds the next cell, row by row. */
void sheet_cell(struct sheet *sheet, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Adds several cells, given with a bar between each two. */
void sheet_cells(struct sheet *sheet, const char *cells);

/* Whether no cell needs shortening. */
bool sheet_fits(const struct sheet *sheet);

void sheet_free(struct sheet *sheet);

/* Appends the sheet to `out`, and frees it. */
void sheet_close(struct sheet *sheet, struct buffer *out);

/* Appends a paragraph. Lines after the first are indented. */
void paragraph(struct buffer *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Appends a paragraph to a line that has reached `column`, where its other lines begin too. */
void hanging_paragraph(struct buffer *out, size_t column, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));
