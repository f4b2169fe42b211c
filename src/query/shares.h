/* What the samples say about the time between calls.
 *
 * One interval holds too few samples, so like ones are added up: those of one thread, between the
 * same two call sites, whose lengths are within a factor of two. */
#pragma once

#include "query/intervals.h"

#define RECENT_KINDS 251

struct shares {
    struct table kinds;
    bool of_off_cpu;
    uint64_t samples;              /* That found the function. */
    uint32_t recent[RECENT_KINDS]; /* Guesses at a kind's place. */
};

/* `function` is named as in the summary, or NULL. Failures go to the trace's error. */
void shares_gather(struct shares *shares, struct analysed *trace, const char *function);
void shares_free(struct shares *shares);

/* The part of the interval's time outside MPI that the function and its callees took: 0 to 1. */
double shares_of_function(struct shares *shares, const struct interval *interval);

/* The sleep in the function's intervals, in proportion to its share of their samples. Samples
 * cannot tell whether it was the function that slept. */
double shares_off_cpu_beside_ns(const struct shares *shares);

/* Whether the time is part of a wait by polling: a short gap, or sleep. */
bool shares_is_waiting(struct shares *shares, const struct interval *interval);

/* Whether a name that the user gave means this function. C++ parameters may be left out. */
bool function_is_named(const char *function, const char *name);
