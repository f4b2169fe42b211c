/* The part of a run that a page shows, read as slices. */
#pragma once

#include "output/common/lanes.h"
#include "output/common/stack_tree.h"
#include "output/page/names.h"
#include "output/page/slice.h"

struct source {
    struct reading reading;
    int64_t from_ns, to_ns; /* The second is not included. */
    struct names names;
    struct stack_tree stacks;
    struct array time_slices; /* struct window: where a thinned trace has every event. */
    struct lanes lanes;
    struct spool spans; /* struct laid_span, in the order of locations. */
    uint64_t rowless;   /* Slices that the latest walk left out, for lack of a row. */
};

/* It must stay where it is. Its time is the chosen one, as far as the run has it. */
void source_open(struct source *source, const struct selection *selection, size_t max_stacks);
int source_close(struct source *source, struct error *error);

/* Due before the first walk, and after a loop over the ranks with their totals. */
void source_lay_spans(struct source *source);

/* Visits the slices that touch the source's time, one thread after another. */
void source_walk(struct source *source, const char *stage, const struct track_visitor *visitor);

/* The rest is for the files that make slices. */
struct track_walk {
    struct source *source;
    const struct track_visitor *visitor;
    const struct rank *rank;
    struct thread_life life;
    struct window untold; /* The part of its life that the track of pauses has yet to come to. */
    struct gap gap;       /* The next for that track. */
};

/* False if the slice lies outside the source's time. */
HOT bool walk_emit(struct track_walk *walk, enum track_kind kind, uint64_t row,
                   const struct page_slice *slice)
{
    struct source *source = walk->source;
    if (!(slice->flags & SLICE_PART) &&
        (slice->to_ns < source->from_ns || slice->from_ns >= source->to_ns))
        return false;
    if (row >= MAX_ROWS)
        source->rowless++;
    else
        walk->visitor->visit(walk->visitor->context,
                             &(struct track_key){walk->life.rank, walk->life.thread, kind, row},
                             slice);
    return true;
}

/* Emits the value that `held` has, if any, up to `ns`. Then holds `next`. */
static inline void walk_change_value(struct track_walk *walk, enum track_kind kind, uint64_t row,
                                     struct page_slice *held, int64_t ns, struct page_slice next)
{
    if (held->label) {
        ns = held->to_ns = MAX(ns, held->from_ns);
        walk_emit(walk, kind, row, held);
    }
    *held = next;
    held->from_ns = ns;
}

/* Skips share a track with the pauses. They must come in order. */
void walk_add_skip(struct track_walk *walk, int64_t from_ns, int64_t to_ns);

void walk_slices(struct track_walk *walk);
