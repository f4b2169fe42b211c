/* The answers of `mpiprof diff` and `mpiprof whatif`, as JSON or as text. */
#pragma once

#include "query/diff.h"
#include "query/whatif.h"

void report_diff(const struct diff *diff, bool as_json, struct buffer *out);

/* With what the reader should know before trusting it. */
void report_prediction(const struct run_summary *summary, const struct whatif_question *question,
                       const struct whatif_answer *answer, bool as_json, struct buffer *out);
