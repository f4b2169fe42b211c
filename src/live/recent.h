/* What the ranks that are running did in their last few seconds. */
#pragma once

#include "analysis/summary/live_summary.h"
#include "live/watch.h"

/* Sets `window_s`, `activities` and `regions`. */
void recent_describe(const struct watch *watch, struct symbols *symbols, struct live_summary *live,
                     struct arena *arena);

/* The share of its window that a rank spent in MPI. Unknown if it has no window. */
double recent_mpi_share(const struct watched *watched);
