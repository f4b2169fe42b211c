/* The parts of the text report that say why time was lost. */
#pragma once

#include "analysis/summary/run_summary.h"
#include "util/buffer.h"

/* Each of these appends nothing if the summary lacks its facts. */
void report_findings(const struct run_summary *summary, struct buffer *out);
void report_efficiency(const struct run_summary *summary, struct buffer *out);
void report_utilization(const struct run_summary *summary, struct buffer *out);
void report_clusters(const struct run_summary *summary, struct buffer *out);
