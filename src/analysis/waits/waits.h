/* Finds each call's wait: from entering it to the latest cause before it returned. */
#pragma once

#include "analysis/waits/edges.h"
#include "analysis/waits/wait_span.h"

/* Puts the waits of this worker's ranks into `waits`, and adds their sums to the run's
 * `causes`. `edges` is what edges_deal has put into `for_waits`. */
void waits_find(const struct analysis *analysis, struct sorter *edges, struct spool *waits);
