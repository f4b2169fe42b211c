/* Says how much of the time between two calls went to one function or region.
 *
 * A region's time is measured. For a function one interval holds too few samples, so like ones are
 * added up: those of one thread, between the same two call sites, of about the same length. */
#pragma once

#include "analysis/symbols/stack_pattern.h"
#include "query/replay/intervals.h"
#include "query/replay/traced_part.h"

#define RECENT_KINDS 251

enum subject_kind {
    SUBJECT_NONE,
    SUBJECT_ALL,
    SUBJECT_CONSTRUCT, /* All work, of which query/replay/teams.h takes the rounds that have the
                        * construct.
                        */
    SUBJECT_REGION,
    SUBJECT_FUNCTION, /* With all that it calls. */
    SUBJECT_ON_CPU,
    SUBJECT_OFF_CPU,
};

/* A thinned trace is replayed twice. See query/replay/extrapolation.h. */
enum chosen_intervals {
    INTERVALS_ALL,
    INTERVALS_BY_CHANCE,
    INTERVALS_CERTAIN,
};

struct shares {
    struct analysed *trace; /* The worker's part. */
    struct worker *worker;
    const struct traced_part *part;
    enum subject_kind subject;
    uint64_t region; /* For intervals_of. */
    struct table kinds, threads;
    struct table construct_calls; /* By rank, and the subject of their intervals. */
    uint64_t samples;             /* That found the function. */
    /* The sleep in the function's intervals, in proportion to its share of their samples. Only
     * sleep without a stack counts, of which nothing tells whether it was the function's. */
    double sleep_beside_ns;
    double
        unseen_factor; /* By which the skips have more of the subject than the slices can show. */
    enum chosen_intervals chosen; /* The others have no time outside calls. */
    struct chosen_time slices;    /* With INTERVALS_BY_CHANCE, those of this rank. */
    const struct analysed_rank *sliced_rank;
    uint32_t recent[RECENT_KINDS]; /* Guesses at a kind's place. */
};

/* Collective. The members up to `subject` must be set. `name` is that of a region or a construct.
 * `pattern` picks a function's samples. Failures go to the worker. */
void shares_gather(struct shares *shares, const char *name, const struct stack_pattern *pattern);
void shares_free(struct shares *shares);

/* Their phases are those in which the chosen intervals are levelled. What follows is for those of
 * the rank that was last asked for. */
struct intervals shares_intervals(struct shares *shares, const struct analysed_location *location);

/* Whether a change applies to the interval. A rank may have kept more than the slices, and that
 * work has no counterpart on the others. */
static inline bool shares_chooses(const struct shares *shares, const struct interval *interval)
{
    const struct traced_part *part = shares->part;
    if (interval->is_skip || interval->exit_ns <= part->from_ns)
        return false;
    if (LIKELY(shares->chosen == INTERVALS_ALL))
        return true;
    return shares->chosen == INTERVALS_BY_CHANCE
               ? traced_in_slices_ns(part, &shares->slices, interval->from_ns, interval->exit_ns) >
                     0
               : !traced_by_chance(part, interval->from_ns, interval->exit_ns);
}

/* The part of the interval's gap that the subject took. A function's is on the CPU or blocked. */
double shares_named_ns(struct shares *shares, const struct interval *interval);

/* The gap's time in the program's own code. */
double shares_outside_ns(struct shares *shares, const struct interval *interval);

/* The part of the gap in which the thread works in a team that it forked within the subject, if
 * that is a region. */
double shares_enclosed_ns(struct shares *shares, const struct interval *interval);

/* How long the location takes for each second of that time. It is above 1 for a function whose
 * thread waits for a core, since that wait shrinks and grows with the work. */
double shares_slowdown(const struct shares *shares, const struct analysed_location *location);

/* The part of the gap that lies in calls which end no interval, such as MPI_Wtime. */
int64_t shares_folded_ns(struct shares *shares, const struct interval *interval);

/* Whether the time is part of a wait by polling: a short gap, or sleep. */
bool shares_is_waiting(struct shares *shares, const struct interval *interval);
