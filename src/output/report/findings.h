/* The few things most worth fixing, in sentences, each with the run time that it may save. */
#pragma once

#include "analysis/profile/run_facts.h"
#include "analysis/summary/run_summary.h"

#define MIN_SAVING_SHARE 0.02 /* Of the run's length. */

/* Fills in the summary's findings, if the analysis has come to the causes. */
void findings_add(struct run_summary *summary, const struct run_facts *facts, struct arena *arena);

/* The rest is shared by the files that word them. */
struct findings {
    struct run_summary *summary;
    const struct run_facts *facts;
    struct arena *arena;
    double wall_s; /* Of the part that was traced. */
    double wait_s;
    double ranks;   /* See facts_working_ranks. */
    double workers; /* The threads among which work can be balanced. */

    struct buffer text;
    struct pool pool;
};

/* Takes the text so far. The saving may be unknown. `name` is what to fix, and `culprit` the
 * row of `blame` that shows where. Both may be NULL. */
void add_finding(struct findings *findings, double saving_s, const char *name,
                 const struct blame_summary *culprit);

/* Those that come from blame. */
void add_culprits(struct findings *findings);
