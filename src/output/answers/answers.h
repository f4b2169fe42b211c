/* The answers of `mpiprof backtrace`, `mpiprof diff` and `mpiprof whatif`, as JSON or as text. */
#pragma once

#include <stdio.h>

#include "query/backtrace.h"
#include "query/diff.h"
#include "query/whatif.h"

/* Writes each hop as it is found. Failures go to the trace's error. */
int report_backtrace(struct analysed *trace, const struct backtrace_request *request, bool as_json,
                     FILE *out);

void report_diff(const struct diff *diff, bool as_json, struct buffer *out);

/* With what the reader should know before trusting it. */
void report_prediction(const struct run_summary *summary, const struct whatif_question *question,
                       const struct whatif_answer *answer, bool as_json, struct buffer *out);
