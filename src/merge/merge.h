/* Analyses a run and stores the result in its folder. The same code serves MPI_Finalize and the
 * command, with any number of workers. */
#pragma once

#include "analysis/summary/merged.h"

/* Collective. Totals are stored first. The rest is left out if it would take more than `budget_ns`,
 * unless that is zero. Worker 0 is left with the result. merged_free is due on all. */
void merge_run(const struct run *run, struct exchange *exchange, int64_t budget_ns,
               struct merged *merged);

/* Adds to a finished summary, if there is one. Returns whether it did. It is collective if `merged`
 * has an exchange. */
typedef bool merge_refiner(const struct run *run, struct merged *merged);

/* Stores the summary again if that changes it. */
void merged_refine(const struct run *run, struct merged *merged, merge_refiner *refine);

/* Collective. Merges, and has worker 0 write the brief report to `descriptor`, and complain of any
 * failure. Returns -1 there if the summary was not stored. */
int merge_and_tell(const struct run *run, struct exchange *exchange, int64_t budget_ns,
                   merge_refiner *refine, const char *shown_folder, int descriptor);
