/* The report. As text, it gives the answer in sentences first, and then the evidence. */
#pragma once

#include "analysis/summary/run_summary.h"
#include "util/buffer.h"

/* The brief form is about one screen. It names `folder` as the place to find more. */
void report_brief(const struct run_summary *summary, const char *folder, struct buffer *out);
void report_full(const struct run_summary *summary, struct buffer *out);

/* For the summary of a selection. */
void report_part(const struct run_summary *summary, struct buffer *out);

/* What summary.json holds. */
void report_json(const struct run_summary *summary, struct buffer *out);
