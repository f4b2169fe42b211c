/* The tables of the summary's `live`. Each appends nothing if it has nothing to say.
 */
#pragma once

#include "analysis/summary/run_summary.h"
#include "util/buffer.h"

/* Where the ranks are, in groups. */
void report_current_calls(const struct run_summary *summary, size_t max_rows, struct buffer *out);

/* The activities and regions of the last few seconds. */
void report_recent(const struct run_summary *summary, size_t max_rows, struct buffer *out);
