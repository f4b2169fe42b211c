/* Predicts the run time after one change. */
#pragma once

#include "analysis/summary/run_summary.h"
#include "query/replay/trial.h"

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
    struct trial_result trial;
    bool is_region, is_library, is_construct;

    /* Of the ranks' time outside MPI. Zero unless it is enough to put the answer in doubt. */
    double no_core_share;
    /* Balancing came out slower where ranks wait for others to call MPI. The replay ties such a
     * wait to one call, though any would end it. */
    bool hinges_on_progress;
    bool is_void; /* One of those doubts leaves nothing of the times. */
};

/* Fails, with the reason, for a name that the run does not have and for a run or change that a
 * replay cannot be right about. It takes as many threads as the trace was opened with. */
int whatif_predict(struct analysed *trace, const struct run_summary *summary,
                   const struct whatif_question *question, struct whatif_answer *answer);

/* Collective. The same on workers that each have their part of the trace. Only worker 0 needs the
 * summary and the question, and gets the answer. Failures go to the part's error. */
int whatif_predict_together(struct analysed *part, struct worker *worker,
                            const struct run_summary *summary,
                            const struct whatif_question *question, struct whatif_answer *answer);

/* Whether the workers can share the run's replays. A farm's tasks are handed out in one place. */
static inline bool whatif_is_shared(const struct run_summary *summary)
{
    return !summary->farms.count && !summary->run.pruned.known && summary_has_events(summary);
}
