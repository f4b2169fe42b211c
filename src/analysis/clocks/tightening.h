/* Corrects the clock fits until effects follow their causes, and bounds the error that is left. */
#pragma once

#include "analysis/clocks/alignment.h"
#include "analysis/engine/spool.h"

/* Collective, and only once. `orderings` is this worker's share of them, to which those that
 * alignment_fit has `proven` on worker 0 are added. Corrects the timeline on all workers, over the
 * lives of worker 0's `ranks` (struct rank_row). Returns there how many messages still arrive
 * before they left. */
uint64_t tighten_timeline(struct timeline *timeline, struct spool *orderings,
                          const struct array *proven, const struct array *ranks);
