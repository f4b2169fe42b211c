/* The parts of the text report on phases and memory. */
#pragma once

#include "analysis/summary/run_summary.h"
#include "util/buffer.h"

/* Each appends nothing if the summary has nothing to say. */
void report_phases(const struct run_summary *summary, struct buffer *out); /* A table for each. */
void report_memory(const struct run_summary *summary, struct buffer *out);

/* What the kernel has counted for the ranks. */
void report_usage(const struct run_summary *summary, struct buffer *out);
