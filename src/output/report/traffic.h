/* The text report's message sizes and communication matrix. */
#pragma once

#include "analysis/summary/run_summary.h"
#include "util/buffer.h"

void report_traffic(const struct run_summary *summary, struct buffer *out);
