/* What the analysis of a run leaves for its readers, whether it was just made or was stored. */
#pragma once

#include "analysis/analysed/analysed.h"
#include "analysis/clocks/timeline.h"
#include "analysis/summary/run_summary.h"
#include "analysis/symbols/symbols.h"

struct merged {
    struct run_summary *summary; /* NULL if even the totals failed. */
    struct arena arena;          /* It owns the summary, */
    struct arena status_arena;   /* but for where an incomplete run stands. */
    struct timeline timeline; /* These two are valid with the summary, and on the other workers. */
    struct symbols symbols;
    int64_t deadline_ns; /* For adding to the summary, on the monotonic clock. Zero is none. */
    struct exchange *exchange; /* While the merge's workers are there to share in that. */
    struct error error;        /* With a summary: why it could not be stored. */
};

void merged_free(struct merged *merged);

/* Opens the analysed trace. Fails for a run without events. While the merge has a deadline, which
 * it has inside a job, a trace that must be made is made on one thread and not stored.
 * analysed_close is due in either case. */
int merged_open_trace(struct analysed *trace, const struct run *run, struct merged *merged,
                      struct error *error);

/* The same, but where the analysis had room only for slices of the events, so has this. */
int merged_open_as_analysed(struct analysed *trace, const struct run *run, struct merged *merged,
                            struct error *error);

/* Collective. Makes the worker's part of that, for a run that has events and is not pruned. It
 * fails on all workers or on none. */
int merged_open_part(struct analysed *part, struct worker *worker, struct merged *merged);
