/* Analyses a run and stores the result in its folder. The same code serves MPI_Finalize and the
 * command, with any number of workers. */
#pragma once

#include "output/report/json.h"

/* What worker 0 is left with. The others get zeros. */
struct merged {
    json_t *summary;          /* NULL if even the totals failed. */
    struct timeline timeline; /* Valid with `summary`. */
    struct symbols symbols;
    int64_t deadline_ns; /* For a refiner, on the monotonic clock. Zero if there is none. */
    struct error error;  /* With a summary: why it could not be stored. */
};

/* Collective. Totals are stored first. The rest is left out if it would take more than `budget_ns`,
 * unless that is zero. */
void merge_run(const struct run *run, struct exchange *exchange, int64_t budget_ns,
               struct merged *merged);

void merged_free(struct merged *merged);

/* Adds to a finished summary. Returns whether it did. */
typedef bool merge_refiner(const struct run *run, struct merged *merged);

/* Stores the summary again if that changes it. Does nothing without one. */
void merged_refine(const struct run *run, struct merged *merged, merge_refiner *refine);

/* Collective. Merges, and has worker 0 write the brief report to `descriptor`, and complain of any
 * failure. Returns -1 there if the summary was not stored. */
int merge_and_tell(const struct run *run, struct exchange *exchange, int64_t budget_ns,
                   merge_refiner *refine, const char *shown_folder, int descriptor);
