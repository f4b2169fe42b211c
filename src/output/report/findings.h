/* The few things most worth fixing, in sentences, each with the run time that it may save. */
#pragma once

#include "output/report/json.h"

#define MIN_SAVING_SHARE 0.02 /* Of the run's length. */

struct findings {
    const json_t *root;
    const struct summary *summary;
    double wall_s; /* Of the part that was traced. */
    double wait_s;
    double ranks;   /* See summary_working_ranks. */
    double workers; /* The threads among which work can be balanced. */
    json_t *rows;
    struct buffer text;
    struct pool pool;
};

/* Takes the text so far. A negative saving is not known. `name` is what to fix, and `culprit` the
 * row of `blame` that shows where. Both may be NULL. */
void add_finding(struct findings *findings, double saving_s, const char *name,
                 const json_t *culprit);

/* Those that come from blame. */
void add_culprits(struct findings *findings);
