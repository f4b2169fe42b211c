/* What one rank adds to the summary. */
#pragma once

#include "analysis/profile/summary.h"

/* The rank must have been loaded with its totals. Ranks must come in rising order. */
void summary_add_rank(struct summary *summary, struct worker *worker, struct rank *rank);

/* The names of a call site's row. */
struct profile_row site_row(const struct rank *rank, struct symbols *symbols, uint64_t call,
                            uint64_t site);
