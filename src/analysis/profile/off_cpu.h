/* Says where a rank was while it was off the CPU: in which region, between which MPI calls. */
#pragma once

#include "analysis/model/tally.h"
#include "analysis/symbols/symbols.h"

/* Adds the places to the rank's tally, for threads that were off the CPU long enough to matter. */
void off_cpu_tally(struct worker *worker, struct rank *rank, struct symbols *symbols,
                   struct tally *tally);
