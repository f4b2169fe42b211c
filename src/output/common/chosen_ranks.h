/* The ranks that a user chose, one at a time, with a line of progress. */
#pragma once

#include "analysis/engine/worker.h"
#include "analysis/model/rank.h"
#include "output/common/progress.h"

struct chosen_ranks {
    struct worker *worker;
    const struct array *set; /* As in util/ranges.h. */
    struct progress *progress;
    const char *stage;
};

/* Visits those that can be read, in order, until `visit` returns false or the worker must stop.
 * `load` is rank_load or rank_load_totals. With the second, a step of progress is an event. */
void chosen_ranks_each(const struct chosen_ranks *chosen, __typeof__(rank_load) *load,
                       bool (*visit)(void *context, struct rank *rank), void *context);
