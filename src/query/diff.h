/* Compares the summaries of the runs before a change with those after it. Times are per rank, so
 * that any two rank counts compare. */
#pragma once

#include "query/gate.h"

/* Where shared cores are allowed, a side with so many runs that had their cores drops the others.
 */
#define MIN_UNCROWDED_RUNS 3

struct diff_side {
    const char *program;
    int64_t ranks, runs, dropped;
    double wall_s, min_wall_s, max_wall_s;
    bool complete;
    int64_t short_of_cores;             /* So many of the runs. */
    double no_core;                     /* The largest share. */
    const struct compared_run *crowded; /* The run that has it, if it is short of cores. */
    double paused;                      /* These two are of the run with the median time. */
    struct efficiency_summary efficiency;
};

/* What is compared of a region, function, call, kind of wait or cause. Each has only some. */
enum measure {
    MEASURE_TIME, /* A function's own, and otherwise all. */
    MEASURE_MAX,  /* The same, on the rank that has most. */
    MEASURE_TOTAL,
    MEASURE_TOTAL_MAX,
    MEASURE_SELF,
    MEASURE_WAIT,
    MEASURE_CALLS,
    MEASURE_BYTES,
    MEASURES
};

struct diff_row {
    const char *name;
    struct change of[MEASURES];
};

typedef LIST_OF(struct diff_row) diff_list;

/* Other than the program, what sets the sides apart. */
struct circumstances {
    bool arguments, hosts, mpi_library, mode;
    bool order; /* All runs of one side were made before those of the other. */
};

struct diff {
    struct diff_side before, after;
    bool same_program, allows_shared_cores;
    struct circumstances differ;
    judgement_list judgements;
    struct judgement run_time; /* One of those. */
    enum verdict verdict;
    double scaling_efficiency;
    double sample_s; /* On the side whose samples are coarser. */
    /* Functions, waits and causes are unknown unless all runs have measured them. */
    diff_list regions, functions, calls, waits, causes;
};

/* The result points into the comparison, its summaries and the arena. */
struct diff diff_runs(const struct comparison *given, struct arena *arena);
