/* A scaling study: how the time of one program changes with its ranks and threads, and why.
 * docs/scaling.md defines the figures. */
#pragma once

#include "query/scaling/forecast.h"
#include "query/scaling/parts.h"
#include "util/buffer.h"
#include "util/error.h"

#define NAME_OVERLAP "[overlap]"

struct study_input {
    const char *path; /* For messages. */
    const struct run_summary *summary;
};

struct study_request {
    LIST_OF(struct study_input) inputs;
    bool is_weak;
    int64_t wanted_size; /* Zero for no prediction. */
};

/* The runs with one number of ranks and of threads. Its figures are those of the median run, or the
 * mean of the middle two. */
struct study_size {
    int64_t ranks, threads, cores;
    int64_t size; /* Whichever of these the study varies. */
    double time_s, min_s, max_s, speedup, efficiency;
    struct pop_factors factors;
    double computation, global;
    bool is_short_of_cores;
    text_list paths;
    int64_t repeats;
};

struct loss {
    const char *kind, *name;
    double loss;
    LIST_OF(double) times_s; /* At each size, as the mean over the cores. */
};

enum model_obstacle {
    OBSTACLE_NONE,
    OBSTACLE_FEW_SIZES,
    OBSTACLE_EQUAL_CORES, /* Two sizes differ only in how ranks and threads share the cores. */
};

struct study {
    const char *program;
    const char *unit; /* "rank", "thread" or "core" */
    bool is_weak;
    int64_t wanted_size;
    struct detail detail;
    LIST_OF(struct study_size) sizes; /* At least two, smallest first. */

    /* Largest first. The region NAME_OVERLAP takes the other regions off again, so that the list
     * adds up to 1 - efficiency. */
    LIST_OF(struct loss) losses;

    enum model_obstacle obstacle;
    struct forecast forecast; /* All zero if there is an obstacle. */

    /* What limits the comparison. */
    bool has_pauses, has_estimates;
};

/* Fails for runs that cannot be compared. The study points into the inputs and the arena. */
int study_make(struct study *study, const struct study_request *request, struct arena *arena,
               struct error *error);

static inline const struct study_size *study_largest(const struct study *study)
{
    return &study->sizes.rows[study->sizes.count - 1];
}

/* What a run of this size would take at an efficiency of 1. */
double study_ideal_s(const struct study *study, double size);
