/* The parts of the text report that say why time was lost, from the summary's JSON. */
#pragma once

#include "output/report/json.h"

/* "Rank 3" or "Ranks 0-7,9", from a rising list of integers and the noun in the singular. */
void put_ranks(const json_t *ranks, const char *noun, struct buffer *out);

/* Each of these appends nothing if the summary lacks its facts. */
void report_findings(const json_t *summary, struct buffer *out);
void report_efficiency(const json_t *summary, struct buffer *out);
void report_utilization(const json_t *summary, struct buffer *out);
void report_clusters(const json_t *summary, struct buffer *out);
