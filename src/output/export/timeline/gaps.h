/* Shows a rank's pauses, and its time outside the trace window, on one thread's timeline. */
#pragma once

#include "output/export/export.h"
#include "output/export/timeline/nesting.h"

struct gaps {
    struct export *export;
    const struct rank *rank;
    struct nesting *nesting;
    struct gap next; /* The one that the thread is in, or comes to. */
};

struct gaps gaps_of(struct export *export, const struct rank *rank, struct nesting *nesting);

/* Moves on to a moment. A call that has times and began in a gap ends that gap for its thread. */
void gaps_pass(struct gaps *gaps, uint64_t ticks, bool is_timed_call);

/* Leaves all slices at the end of the thread. If it `is_cut`, the rest of its time is a gap. */
void gaps_finish(struct gaps *gaps, int64_t end_ns, bool is_cut);
