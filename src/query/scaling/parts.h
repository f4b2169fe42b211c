/* Divides the time that a run's cores had among parts, in the same way for all runs of a study. */
#pragma once

#include "analysis/summary/run_summary.h"

#define PART_FUNCTION "function"
#define PART_CALL "call"           /* Without its waiting, where that is known. */
#define PART_CONSTRUCT "construct" /* The same. */
#define PART_WAIT "wait"           /* Named for its cause. */
#define PART_OTHER "other"         /* Whatever the kinds above leave. */
#define PART_REGION "region"       /* These overlap all the others. */

/* What every run can tell, and so what they are compared by. */
struct detail {
    bool has_functions, has_waits;
    bool has_threads; /* In any run. */
};

struct part {
    const char *kind, *name;
    double *seconds; /* In each run, summed over ranks and threads. */
};

typedef LIST_OF(struct part) part_list;

/* The threads that work, over all ranks, and the most that one rank has. */
int64_t run_cores(const struct run_summary *summary);
int64_t run_threads(const struct run_summary *summary);

/* The length of the run, less its pauses. */
double run_seconds(const struct run_summary *summary);

struct detail common_detail(const struct run_summary *const *runs, size_t count);

/* Apart from the regions, a run's parts add up to its cores times its length. */
part_list parts_of_runs(const struct run_summary *const *runs, size_t count, struct detail detail,
                        struct arena *arena);
