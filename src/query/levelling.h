/* Plans how a function's or region's time changes when the ranks are brought to one level.
 *
 * A *phase* lies between two collectives of the whole job. A *step* is the part of a rank's phase
 * up to a call that usually follows the work. Where all ranks that work take as many steps, each
 * step is levelled on its own, and otherwise the phase as a whole. A rank that has none of the work
 * gets its share before the same calls, or else at the points of the program where the rank with
 * the most, the *leader*, did that work. */
#pragma once

#include "analysis/engine/pages.h"
#include "query/shares.h"

enum level {
    LEVEL_MEAN,
    LEVEL_LEAST,
};

struct levelling {
    struct shares *shares;
    enum level level;
    uint64_t phase_count, step_count;
    uint64_t sharing_ranks;
    struct table anchors; /* The call sites that end steps. */
    struct pages phases, parts, steps;
    struct array progress; /* By rank. */
};

/* Failures go to the trace's error. levelling_close is due in either case. */
void levelling_open(struct levelling *plan, struct shares *shares, enum level level);

/* Does nothing to a struct of zeros. */
void levelling_close(struct levelling *plan);

/* What to add to the interval's named time. It must be asked for each of a location's in turn. */
double levelling_change_ns(struct levelling *plan, const struct interval *interval,
                           double named_ns);
