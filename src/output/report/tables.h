/* The tables of the text report. */
#pragma once

#include "analysis/summary/run_summary.h"
#include "util/buffer.h"

#define FULL_TABLES SIZE_MAX

/* The brief report has the few rows that matter most, and no more than `max_rows` in a table. With
 * FULL_TABLES there are more rows and tables. */
void report_tables(const struct run_summary *summary, size_t max_rows, struct buffer *out);
