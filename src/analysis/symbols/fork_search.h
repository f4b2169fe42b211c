/* Finds which stacks fork the regions that a rank's OpenMP workers run. */
#pragma once

#include "analysis/symbols/symbols.h"

/* Fills in the rank's `forks`, once. From then on the walks give its workers' samples with whole
 * stacks. It must have been loaded with its totals. Costs nothing if it has no workers. */
void forks_search(struct rank *rank, const struct run *run, struct symbols *symbols);
