/* Tries one change on all workers: plans it, and replays the run with it. */
#pragma once

#include "query/replay/farm_replay.h"
#include "query/replay/replay.h"

enum whatif_change {
    WHATIF_SPEEDUP,
    WHATIF_BALANCE,
    WHATIF_TRIM,
    WHATIF_PARALLELISE,
    WHATIF_THREADS,
    WHATIF_IDEAL_NETWORK,
    WHATIF_CHANGES
};

/* A change, with its name looked up. */
struct trial {
    uint64_t change, subject, is_library;
    double factor;
    const char *name; /* As the subject spells it. */
    const char *file;
};

struct trial_result {
    struct replay_result times;
    struct replay_result ideal; /* With an ideal network: if local calls were free too. */
    struct traced_part part;
    int64_t named_ns; /* The measured time in the subject, outside MPI, summed over ranks. */
    int64_t sleep_ns; /* Beside a function, and so not changed with it. */
    uint64_t samples; /* That found a function. */
    bool lacks_steps; /* In the slices, so that only the ranks' totals were levelled. */
};

/* Collective. `trace` is the worker's part, and `trial` is taken from worker 0. A run with a farm
 * needs a worker that has all ranks. After a failure, worker 0 has the reason. */
enum outcome trial_run(struct analysed *trace, struct worker *worker, struct trial trial,
                       const struct farm_summary *farm, struct trial_result *result);
