/* Compares the summaries of two runs. Times are per rank, so that any two rank counts compare. */
#pragma once

#include "analysis/summary/run_summary.h"

struct diff_side {
    const char *program;
    int64_t ranks;
    double wall_s, paused;
    bool complete;
    struct efficiency_summary efficiency;
};

/* The mean over ranks, and the most that one rank has. */
struct diff_row {
    const char *name;
    double before_s, after_s, change_s, before_max_s, after_max_s;
};

typedef LIST_OF(struct diff_row) diff_list;

struct diff {
    struct diff_side before, after;
    double change_s, change, scaling_efficiency, threshold;
    enum truth regression;
    diff_list regions, functions, calls; /* Functions are unknown if only one run has samples. */
};

/* `threshold` is the share by which the run time may grow, or NO_NUMBER. The result points into the
 * summaries and the arena. */
struct diff diff_summaries(const struct run_summary *before, const struct run_summary *after,
                           double threshold, struct arena *arena);

/* What the rows are ordered by. Balancing leaves the mean as it was, and shows on the slowest rank
 * alone. */
double diff_row_size(const struct diff_row *row);
