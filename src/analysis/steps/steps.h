/* The analysis of a run, step by step. */
#pragma once

#include "analysis/profile/run_facts.h"
#include "analysis/steps/refinement.h"
#include "analysis/waits/edges.h"

/* The two halves of the analysis, both collective. The first takes time in proportion to the
 * program's code and its samples, and ignores the deadline. The second reads the events. The first
 * begins the refinement, which says which of them. */
enum outcome summarize_totals(struct run_facts *facts, struct worker *worker,
                              struct refinement *refinement);
enum outcome summarize_events(struct run_facts *facts, struct worker *worker);

/* Stands in for the first half where only waits are wanted, and each worker has its only rank. */
enum outcome summarize_clocks(struct run_facts *facts, struct worker *worker,
                              const struct rank_row *row);

/* The steps of the second half. The first two fill `edges`, from which the waits are found. */
typedef enum outcome summary_step(struct run_facts *facts, struct worker *worker,
                                  struct edges *edges);
summary_step summarize_links, summarize_handovers, summarize_causes;
