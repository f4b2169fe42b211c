/* The sentences about a run that both the text report and the page show. Each appends nothing if it
 * has nothing to say. */
#pragma once

#include "analysis/summary/run_summary.h"
#include "util/buffer.h"

/* "1,024 ranks" */
void put_count(struct buffer *out, int64_t count, const char *noun);

/* "Rank 3" or "Ranks 0-7,9", from a rising list and the noun in the singular. */
void put_ranks(rank_list ranks, const char *noun, struct buffer *out);

/* "ocean + atmosphere" */
void put_programs(const struct run_summary *summary, struct buffer *line);

/* ", 4 threads per rank" */
void put_threads_per_rank(const struct run_summary *summary, struct buffer *line);

/* "38% of the run is spent waiting", with the error of an estimate. */
void put_waiting(const struct run_summary *summary, struct buffer *line);

/* How many messages and collectives were matched, and how many were not. */
void put_links(const struct run_summary *summary, struct buffer *line);

/* What must be known before any figure: a hang, calls that have not returned, and pauses. */
void report_preamble(const struct run_summary *summary, struct buffer *out);

/* Which part of the run the figures are of, and what they lack. */
void report_selection(const struct run_summary *summary, const struct selection_summary *selection,
                      struct buffer *out);

/* The deadlock, and the collectives that some ranks have not reached. */
void report_hang(const struct run_summary *summary, struct buffer *out);
