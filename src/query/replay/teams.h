/* Sees the work of an OpenMP team as a whole, from one barrier to the next. Such a span is a
 * *round*.
 *
 * A worker is in none of the regions that were marked before its share began. So it takes over the
 * part of a round that the team's first thread spent within such a region. */
#pragma once

#include "analysis/engine/pages.h"
#include "query/replay/shares.h"

/* The subject's time in one round, outside critical sections. */
struct round {
    uint64_t threads; /* Zero for no round. */
    uint64_t barrier; /* The position at which the first thread ends it. */
    double sum_ns, least_ns, most_ns;
    double inherited_share;
    bool has_construct; /* That which is the subject. */
};

struct teams {
    struct shares *shares;
    struct pages places; /* By position: one more than the `barrier` of its round. */
    struct pages rounds; /* By that. */
    struct array
        folded_shares; /* For each own rank: what is inherited in regions too short to be rounds. */
};

/* Failures go to the trace's error. Costs nothing if the run has no teams. */
void teams_open(struct teams *teams, struct shares *shares);
void teams_close(struct teams *teams);

/* A construct's time lies only in the rounds that have it. */
struct round teams_round(struct teams *teams, const struct interval *interval);

/* As shares_named_ns, with what a worker inherits. */
double teams_named_ns(struct teams *teams, const struct interval *interval);

/* What to add to the interval if each team had so many threads. The subject must be SUBJECT_ALL. */
double teams_resize_ns(struct teams *teams, const struct interval *interval, double threads);
