/* The tables of the text report, from the summary's JSON. */
#pragma once

#include "report/json.h"

/* The brief report has the few rows that matter most; the full one has more rows and tables. */
void report_tables(const json_t *summary, bool full, struct buffer *out);
