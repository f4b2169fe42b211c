/* The tables of the text report, from the summary's JSON. */
#pragma once

#include "report/json.h"

/* The brief report has the few rows that matter most; the full one has more rows and tables. */
void report_tables(const json_t *summary, bool full, struct buffer *out);

/* The length of the run less the rank's pauses, and its sum, which "% of run" is a share of. */
double rank_recorded_seconds(const json_t *summary, const json_t *rank);
double summary_rank_seconds(const json_t *summary);
