/* Writes RFC 4180 CSV. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "output/fields/fields.h"

struct csv {
    FILE *out;
    bool in_row;
};

/* Text that a spreadsheet would run as a formula gets an apostrophe in front. */
void csv_text(struct csv *csv, const char *text);

void csv_integer(struct csv *csv, int64_t value);

/* Empty unless `known`. */
void csv_integer_if(struct csv *csv, bool known, int64_t value);

/* For fields that need no quoting. */
void csv_format(struct csv *csv, const char *format, ...) __attribute__((format(printf, 2, 3)));

void csv_end_row(struct csv *csv);

/* A row of the names, which are separated by spaces. A dot in one becomes an underscore. */
void csv_header(struct csv *csv, const char *names);

/* The list that `object` has under this key, with a header. An object in its rows has a column for
 * each member, and a list of ranks is one column. */
void csv_list(struct csv *csv, const struct field *fields, const void *object, const char *key);
