/* Opens the analysed trace of a run that has been merged. */
#pragma once

#include "analysis/analysed/analysed.h"
#include "output/report/merge.h"

/* Fails for a run without events. While the merge has a deadline, which it has inside a job, a
 * trace that must be made is made on one thread and not stored. analysed_close is due in either
 * case. */
int merged_open_trace(struct analysed *trace, const struct run *run, struct merged *merged,
                      struct error *error);
