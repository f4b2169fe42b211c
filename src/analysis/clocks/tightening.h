/* Corrects the clock fits until effects follow their causes, and bounds the error that is left. */
#pragma once

#include "analysis/clocks/alignment.h"
#include "analysis/engine/spool.h"

struct tightening {
    struct worker *worker;
    struct spool orderings; /* This worker's share. */
    int64_t margin_ns;      /* On worker 0: the time that a quick message is taken to need. */
};

/* `proven` is from alignment_fit, and empty except on worker 0. */
void tightening_open(struct tightening *tightening, struct worker *worker,
                     const struct timeline *timeline, const struct array *proven);
void tightening_close(struct tightening *tightening);

/* Collective, and only once. Corrects the timeline on all workers, over the lives of worker 0's
 * `ranks` (struct rank_row). Returns there how many messages still arrive before they left. */
uint64_t tightening_apply(struct tightening *tightening, struct timeline *timeline,
                          const struct array *ranks);
