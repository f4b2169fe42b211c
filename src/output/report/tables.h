/* The tables of the text report, from the summary's JSON. */
#pragma once

#include "output/report/json.h"

#define FULL_TABLES SIZE_MAX

/* The brief report has the few rows that matter most, and no more than `max_rows` in a table. With
 * FULL_TABLES there are more rows and tables. */
void report_tables(const json_t *summary, size_t max_rows, struct buffer *out);
