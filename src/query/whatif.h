/* Predicts the run time after one change. */
#pragma once

#include "analysis/summary/run_summary.h"
#include "query/replay.h"

enum whatif_change {
    WHATIF_SPEEDUP,
    WHATIF_BALANCE,
    WHATIF_IDEAL_NETWORK
};

struct whatif_question {
    enum whatif_change change;
    const char *name; /* A region, or else a function. Not for the network. */
    double factor;    /* Of a speed-up. */
};

struct whatif_answer {
    struct replay_result times;
    bool is_region;
    int64_t named_ns;   /* The measured time in it, outside MPI, summed over ranks. */
    int64_t off_cpu_ns; /* Beside a function, and so not changed with it. */
    uint64_t samples;   /* That found a function. */
};

/* Fails for a name that the run does not have, and for a run whose trace has holes. */
int whatif_predict(struct analysed *trace, const struct run_summary *summary,
                   const struct whatif_question *question, struct whatif_answer *answer);
