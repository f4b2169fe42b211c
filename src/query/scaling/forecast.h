/* Models the time of a run as a sum of laws, one for each large part, and predicts other sizes. */
#pragma once

#include "analysis/summary/values.h"

#define MIN_MODELLED_SIZES 4
#define MAX_MISS 0.15         /* By which a model may miss a size that it was fitted without. */
#define MIN_DOUBLING_GAIN 0.1 /* Of the time for the same work, for more cores to pay. */
#define MAX_REACH 64          /* Times the largest size, up to which the laws are searched. */

#define KIND_REST "rest" /* All parts that have no model of their own. */
#define KIND_WHOLE "run" /* Where that is better known than the sum of the parts. */

/* A time at each size, as the mean over the cores. */
struct series {
    const char *kind, *name;
    const double *seconds;
};

struct model {
    const char *kind, *name, *formula;
    double miss; /* The worst, as a share of the part's time, or for a small part of the run's. */
    double predicted_s;
};

struct prediction {
    double size, time_s, low_s, high_s;
};

/* The size that a model misses most when it is fitted without it. */
struct check {
    double miss, size;
};

struct forecast {
    /* All have passed the check. They add up to the run, unless one is of KIND_WHOLE: that one then
     * stands for it alone. */
    LIST_OF(struct model) models;
    LIST_OF(struct series) failed; /* The large parts that have no model. */

    /* Of the run's time. What follows these is known only if it has passed. */
    struct check check;
    bool has_passed;

    /* Each is unknown if it lies beyond MAX_REACH. Weak scaling has no fastest size. */
    double stops_paying_at, fastest_at;

    struct prediction prediction;     /* For the size that was asked for. */
    LIST_OF(struct prediction) curve; /* From the smallest size to beyond the largest. */
};

struct forecast_request {
    size_t count;
    const double *sizes; /* Rising. */
    const double *seconds;
    const struct series *parts; /* They need not add up to `seconds`. */
    size_t part_count;
    bool is_weak;
    double wanted_size; /* Zero for none. */
};

struct forecast forecast_make(const struct forecast_request *request, struct arena *arena);
