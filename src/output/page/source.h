/* The part of a run that a page shows, read as slices. */
#pragma once

#include "analysis/summary/merged.h"
#include "output/common/progress.h"
#include "output/page/marked.h"
#include "output/page/slice.h"
#include "output/page/stack_tree.h"
#include "util/ranges.h"

#define MAX_ROWS 24 /* Of one kind on one thread. */

struct source {
    struct worker *worker; /* The only one. Failures go to it. */
    struct merged *merged;
    const struct array *ranks; /* A set. */
    int64_t from_ns, to_ns;    /* The second is not included. */
    struct names names;
    struct stack_tree stacks;
    struct analysed trace; /* Empty for a run without events. */
    struct marked marked;
    struct progress progress;
    uint64_t rowless; /* Slices that the latest walk left out, for lack of a row. */
};

/* Visits each chosen rank that can be read, loaded with its totals and entered in `names`, until
 * `visit` returns false. A terminal is told the stage. */
void source_each_rank(struct source *source, const char *stage,
                      bool (*visit)(void *context, struct rank *rank), void *context);

/* Visits the slices that touch the source's time, one thread after another. */
void source_walk(struct source *source, const char *stage, const struct slice_visitor *visitor);

/* The rest is for the files that make slices. */
struct thread_walk {
    struct source *source;
    const struct slice_visitor *visitor;
    const struct rank *rank;
    const struct thread_facts *facts;
    struct thread_life life;
};

static inline uint64_t walk_location(const struct thread_walk *walk)
{
    return location_id(walk->life.rank, walk->life.thread);
}

static inline int64_t walk_ns(const struct thread_walk *walk, uint64_t ticks)
{
    return timeline_ns(&walk->source->merged->timeline, walk->rank->number, ticks);
}

/* False if the slice lies outside the source's time. */
bool walk_emit(struct thread_walk *walk, enum track_kind kind, uint64_t row,
               const struct slice *slice);

/* Emits the value that `held` has, if any, up to `ns`. Then holds `next`, unless that is NULL. */
void walk_change_value(struct thread_walk *walk, enum track_kind kind, uint64_t row,
                       struct slice *held, int64_t ns, const struct slice *next);

void walk_nodes(struct thread_walk *walk);
