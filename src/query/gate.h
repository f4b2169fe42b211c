/* Holds the runs after a change to thresholds, against those before it. */
#pragma once

#include "query/noise.h"
#include "query/quantities.h"

struct threshold {
    enum quantity quantity;
    struct run_part parts[SIDES]; /* A function's parameters may have changed. */
    double share;                 /* By which it may grow. */
};

struct compared_run {
    const char *path;
    const struct run_summary *summary;
};

struct comparison {
    LIST_OF(struct compared_run) sides[SIDES]; /* Each has at least one. */
    LIST_OF(struct threshold) thresholds;
    bool is_same_program;     /* The user says so. */
    bool allows_shared_cores; /* Runs that were short of cores then stop only what is a time. */
    bool is_strict; /* With one run a side, no time is taken to be within its threshold. */
};

/* The last that any threshold has is that of the gate. */
enum verdict {
    VERDICT_NONE,
    VERDICT_PASS,
    VERDICT_UNDECIDED, /* The noise allows both no growth, or little, and too much. */
    VERDICT_REFUSED,
    VERDICT_REGRESSION
};

enum refusal {
    REFUSAL_NONE,
    REFUSAL_PROGRAMS,
    REFUSAL_INCOMPLETE,
    REFUSAL_CORES,
    REFUSAL_UNMEASURED,
    REFUSAL_MISSING, /* The runs after lack the region or function. */
};

struct judgement {
    struct threshold threshold; /* Its share is NO_NUMBER for a quantity that is only shown. */
    struct change change;
    double growth, least_growth, most_growth; /* As shares. Unknown for growth from nothing. */
    enum verdict verdict;
    enum refusal refusal;
    const char *refused_path; /* Of the run that is the reason, if one is. */
    double settling_runs;     /* About so many a side would settle what is undecided. */
};

typedef LIST_OF(struct judgement) judgement_list;

/* One for each threshold, in order, and then for the run's quantities that have none. */
judgement_list gate_judge(const struct comparison *comparison, bool is_one_program,
                          struct arena *arena);

struct noise_test comparison_test(const struct comparison *comparison, size_t quantities);

/* The first of either side for which `holds`, or NULL. */
const struct compared_run *comparison_find(const struct comparison *comparison,
                                           bool (*holds)(const struct run_summary *));

static inline bool is_incomplete(const struct run_summary *summary)
{
    return !summary->run.complete;
}
