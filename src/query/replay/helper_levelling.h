/* Plans how a function's or region's time changes when it is balanced among plain threads.
 *
 * Their steps are not known, so a *crew* is levelled as a whole: the threads of a rank whose lives
 * overlap, and its first thread until the next crew begins. Then all ranks get the same total. One
 * that has none of the work gets it evenly over its first thread's life. */
#pragma once

#include "query/replay/levelling.h"

struct helper_levelling {
    struct shares *shares;
    enum level level;
    struct table threads; /* Their work, by location and crew. */
    struct array crews;   /* By rank, and then by time. */
    struct array ranks;
    double rank_target_ns;
};

/* Collective. False if plain threads have next to none of the work. helper_levelling_close is due
 * in either case. */
bool helper_levelling_open(struct helper_levelling *plan, struct shares *shares, enum level level);
void helper_levelling_close(struct helper_levelling *plan);

/* What to add to the interval's named time. */
double helper_levelling_change_ns(const struct helper_levelling *plan,
                                  const struct interval *interval, double named_ns);
