/* The answers of the queries, as JSON or as text. */
#pragma once

#include <stdio.h>

#include "query/backtrace.h"
#include "query/diff.h"
#include "query/replay/whatif.h"
#include "query/source_lines.h"
#include "query/tree.h"

/* Writes each hop as it is found. Failures go to the trace's error. */
int report_backtrace(struct analysed *trace, const struct backtrace_request *request, bool as_json,
                     FILE *out);

void report_diff_json(const struct diff *diff, struct buffer *out);
void report_diff_text(const struct diff *diff, bool as_markdown, struct buffer *out);

/* Sets the error if the gate has refused any threshold. */
void explain_refusal(const struct diff *diff, struct error *error);

/* With what the reader should know before trusting it. */
void report_prediction(const struct run_summary *summary, const struct whatif_question *question,
                       const struct whatif_answer *answer, bool as_json, struct buffer *out);

/* The summary is that of the whole run. */
void report_tree(const struct run_summary *summary, const struct tree *tree, bool as_json,
                 struct buffer *out);
void report_source(const struct run_summary *summary, const struct source_lines *answer,
                   bool as_json, struct buffer *out);
