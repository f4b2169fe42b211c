/* Writes RFC 4180 CSV. */
#pragma once

#include <inttypes.h>
#include <stdio.h>

#include "output/fields/fields.h"

/* One field of a row. All zero is an empty one. */
struct cell {
    const char *text;
    char plain[48]; /* Where there is no text. It needs no quoting. */
};

/* Text that a spreadsheet would run as a formula gets an apostrophe in front. */
static inline struct cell text_cell(const char *text)
{
    return (struct cell){text};
}

struct cell plain_cell(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Of any integer type. */
#define INTEGER_CELL(value) plain_cell("%" PRId64, (int64_t)(value))

#define CELL_IF(known, ...) ((known) ? (__VA_ARGS__) : text_cell(""))

void csv_row(FILE *out, const struct cell *cells, size_t count);

/* Takes the cells as arguments. */
#define CSV_ROW(out, ...)                                                                          \
    csv_row(out, (const struct cell[]){__VA_ARGS__},                                               \
            sizeof((const struct cell[]){__VA_ARGS__}) / sizeof(struct cell))

/* A row of the names, which are separated by spaces. A dot in one becomes an underscore. */
void csv_header(FILE *out, const char *names);

/* The list that `object` has under this key, with a header. An object in its rows has a column for
 * each member, and a list of ranks is one column. */
void csv_list(FILE *out, const struct field *fields, const void *object, const char *key);
