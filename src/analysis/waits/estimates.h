/* Scales the waits that one location of a thinned trace shows, to those of the whole run.
 *
 * Long calls are all there, and so is the run's end, so their waits count as they are. Of the other
 * calls, only the time in the slices counts. At each call site it is scaled to the exact time that
 * the site's totals leave for it. A call whose other side was left out may be in the dark. Then it
 * is not measured, and counts as if it lay outside the slices. */
#pragma once

#include "analysis/waits/wait_paths.h"
#include "analysis/waits/wait_span.h"

/* The slices are dealt into so many groups. How much those differ gives the error. */
#define SLICE_GROUPS 16
#define MIN_GROUPS_FOR_RATIO 4 /* Fewer agree too often by chance. */

/* Of the sum of these parts, one for each group. It is meant to hold 19 times in 20. */
double error_of_groups(const double *parts, const struct thinning_record *thinning);

/* A factor for the residuals of a ratio that only so many groups have a part in. The others say
 * nothing of how it varies. */
double widening_for_groups(size_t groups);

struct estimator {
    struct location *location;
    struct wait_paths *paths;
    struct table sites;
    struct spool waits;
    uint64_t skip_end_ns, polled_site; /* Of the latest skip, and the latest poll. */

    /* The present call. */
    struct call_path call;
    uint64_t enter_ns, exit_ns;
    bool is_mpi, is_poll, is_dark;
};

void estimator_open(struct estimator *estimator, struct location *location,
                    struct wait_paths *paths);

/* Ends the present call, whose wait must have come by now. NULL only ends it. */
void estimator_begin_call(struct estimator *estimator, const struct event *call);

/* Takes the present call or a part of it, if that is of the kind EVENT_POLL. */
void estimator_add_polls(struct estimator *estimator, const struct event *polls);

/* Says that a skip has the other side of the present call, or a member of its collective. */
void estimator_miss_other_side(struct estimator *estimator);

/* Takes the present call's wait. So much of it lies outside calls. */
void estimator_add_wait(struct estimator *estimator, const struct call_path *path,
                        struct wait_span wait, uint64_t outside_ns);

typedef void estimate_visitor(void *context, const struct wait_span *wait, uint64_t outside_ns);

/* Visits the waits in order, each with its `extra_ns`, and adds them to their paths. Adds the
 * errors and what was not measured to the run's `causes`. */
void estimator_close(struct estimator *estimator, estimate_visitor *visit, void *context);
