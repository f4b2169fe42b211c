/* Predicts the run time after one change. */
#pragma once

#include "analysis/summary/run_summary.h"
#include "query/replay.h"

enum whatif_change {
    WHATIF_SPEEDUP,
    WHATIF_BALANCE,
    WHATIF_TRIM,
    WHATIF_PARALLELISE,
    WHATIF_THREADS,
    WHATIF_IDEAL_NETWORK,
    WHATIF_CHANGES
};

/* As the JSON has it. */
const char *whatif_change_name(enum whatif_change change);

struct whatif_question {
    enum whatif_change change;
    const char *name; /* A region, function, library or call path. Not for the last two changes. */
    double factor;    /* Of a speed-up, or the number of threads. */
    const char *file; /* Of the function, or NULL for any. */
    bool is_function; /* Even if a region has its name. */
    bool is_library;  /* Even if a region or a function has its name. */
};

struct whatif_answer {
    struct replay_result times;
    struct replay_result ideal; /* With an ideal network: if local calls were free too. */
    bool is_region, is_library, is_construct;
    int64_t named_ns; /* The measured time in it, outside MPI, summed over ranks. */
    int64_t sleep_ns; /* Beside a function, and so not changed with it. */
    uint64_t samples; /* That found a function. */

    /* Of the ranks' time outside MPI. Zero unless it is enough to put the answer in doubt. */
    double no_core_share;
    /* Balancing came out slower where ranks wait for others to call MPI. The replay ties such a
     * wait to one call, though any would end it. */
    bool hinges_on_progress;
    bool is_void; /* One of those doubts leaves nothing of `times`. */
};

/* Fails, with the reason, for a name that the run does not have and for a run or change that a
 * replay cannot be right about. */
int whatif_predict(struct analysed *trace, const struct run_summary *summary,
                   const struct whatif_question *question, struct whatif_answer *answer);
