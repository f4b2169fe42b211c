/* Makes the summary from what the analysis has gathered on worker 0. */
#pragma once

#include "analysis/profile/run_facts.h"
#include "analysis/summary/run_summary.h"

/* Fills in as much as the analysis has come to, apart from the findings and the live part. The
 * result lies in the arena, and does not point into `facts`. NULL without memory. */
struct run_summary *summary_build(struct run_facts *facts, struct arena *arena);

/* Like the summary's blame, but for the facts' culprits, and without names. */
blame_list blame_of_culprits(const struct run_facts *facts, struct arena *arena);

/* A rank of which nothing is known. */
struct rank_summary unknown_rank(void);

/* The parts of that. Each leaves unknown what the analysis has not come to. */
typedef void summary_part(struct run_summary *summary, const struct run_facts *facts,
                          struct arena *arena);
summary_part build_totals, build_efficiency, build_waits, build_causes, build_activity, build_farms,
    build_estimate;

/* What is known of the waiting in a row of the totals, a call or a site. */
struct row_wait {
    double wait_s, error_s;
};

struct row_wait wait_of_row(const struct run_facts *facts, const struct profile_row *row);
