/* Writes RFC 4180 CSV. */
#pragma once

#include <inttypes.h>
#include <stdio.h>

#include "output/fields/fields.h"
#include "util/buffer.h"

struct csv {
    FILE *file;
    bool is_verbatim; /* Else text that a spreadsheet would run gets an apostrophe in front. */
};

/* One field of a row. All zero is an empty one. */
struct cell {
    const char *text;
    char plain[48]; /* Where there is no text. It needs no quoting. */
};

static inline struct cell text_cell(const char *text)
{
    return (struct cell){text};
}

struct cell plain_cell(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Of any integer type. */
#define INTEGER_CELL(value) plain_cell("%" PRId64, (int64_t)(value))

#define CELL_IF(known, ...) ((known) ? (__VA_ARGS__) : text_cell(""))

/* Empty if it is not known. */
struct cell number_cell(double number);

void csv_row(const struct csv *out, const struct cell *cells, size_t count);

/* Takes the cells as arguments. */
#define CSV_ROW(out, ...)                                                                          \
    csv_row(out, (const struct cell[]){__VA_ARGS__},                                               \
            sizeof((const struct cell[]){__VA_ARGS__}) / sizeof(struct cell))

/* Columns are given as words such as "rank name:text". One without a type holds integers.
 * docs/notebooks.md lists the types. */
struct csv_column {
    char name[64], type[16];
};

/* Steps over the first. False if there is none. */
bool csv_next_column(const char **columns, struct csv_column *column);

/* An object has a column for each member, and a list of ranks is one column. */
void csv_columns_of(const struct field *fields, struct buffer *columns);

void csv_header(const struct csv *out, const char *columns);

/* A row with those columns. */
void csv_struct(const struct csv *out, const struct field *fields, const void *row);

/* The list that `object` has under this key, with a header. */
void csv_list(const struct csv *out, const struct field *fields, const void *object,
              const char *key);
