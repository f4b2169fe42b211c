/* Follows a strand through the whole run, and fills a profile for each question asked of it. */
#pragma once

#include "analysis/activities.h"
#include "analysis/marks.h"

enum question_kind {
    QUESTION_WHOLE, /* Always the first. */
    QUESTION_PATH,
    QUESTION_LATE,
    QUESTION_WAITER,
    QUESTION_BIN,
    QUESTION_PHASE,
};

struct question {
    uint64_t kind;
    struct wait_group group; /* For a bin, `path` is its number, and for a phase its name. */
    struct profile profile;
    uint64_t waited_ns; /* Of a waiter: the waits that its stretches led to. */
    struct occasion longest_wait;
};

/* How long the strand itself waited in one group, within its stretches as the late one of another.
 */
struct own_wait {
    uint64_t path;
    struct wait_group waited_in;
    uint64_t ns;
};

/* The strand's time in a region that was begun outside all others. */
struct top_region {
    uint64_t identity, ns, useful_ns;
};

/* The instances of a region that were the innermost on some part of the critical path. */
struct path_region {
    uint64_t identity, count;
};

struct sweep {
    struct activities activities;
    struct table questions, own_waits, top_regions, path_regions;
};

/* The sorted marks of a worker's strands, read one ahead. */
struct mark_queue {
    struct sorter *sorter;
    const struct mark *next;
};

void sweep_strand(struct sweep *sweep, struct strand *strand, struct mark_queue *marks);
void sweep_free(struct sweep *sweep);

/* The width of the bins of utilization: 1 ms, doubled until few enough cover the run. */
uint64_t utilization_bin_ns(uint64_t wall_ns);
