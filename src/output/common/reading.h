/* What the page, an export or a table needs to read a part of a run, one rank at a time. */
#pragma once

#include "analysis/symbols/frames.h"
#include "output/common/progress.h"
#include "query/selection.h"

struct reading {
    const struct run *run;
    struct merged *merged;
    const struct array *ranks;
    struct window window, kept; /* The second is the time that a pruned copy has. */
    struct exchange exchange;
    struct worker worker;  /* The only one. Failures go to it. */
    struct analysed trace; /* Empty unless it is asked for, and in a run without events. */
    struct progress progress;
    bool tells_of_damage;

    /* Of the latest loop over the ranks. */
    __typeof__(rank_load) *load;
    struct rank rank;
    struct frames frames;
    uint32_t next_rank, ranks_read;
    bool has_regions, has_spans; /* The second are phases, pairs, intervals and flows. */
};

/* It must stay where it is. The selection must have been checked. */
void reading_open(struct reading *reading, const struct selection *selection);

/* Due before the present rank's samples are read as stacks. */
void reading_find_forks(struct reading *reading);

/* False after a failure. */
bool reading_open_trace(struct reading *reading);

/* Passes on any failure. */
int reading_close(struct reading *reading, struct error *error);

/* Loops over the chosen ranks that can be read, until the worker must stop. `load` is rank_load or
 * rank_load_totals. A terminal is told the stage, unless that is NULL. */
#define READING_EACH_RANK(rank, reading, stage, load)                                              \
    for (struct rank * (rank) = reading_first_rank(reading, stage, load); (rank);                  \
         (rank) = reading_next_rank(reading))

struct rank *reading_first_rank(struct reading *reading, const char *stage,
                                __typeof__(rank_load) *load);
struct rank *reading_next_rank(struct reading *reading);

static inline int64_t reading_ns(const struct reading *reading, uint64_t rank, uint64_t ticks)
{
    return timeline_ns(&reading->merged->timeline, rank, ticks);
}
