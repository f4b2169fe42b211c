/* Keeps one thread's slices properly nested, in order of time, and within a window.
 *
 * A slice that reaches into the window, or that a gap or another's end cuts through, is shown in
 * pieces. */
#pragma once

#include "output/export/timeline/slice.h"
#include "query/selection.h"

#define MAX_SLICE_DEPTH 200 /* Perfetto limits the depth of a track. */
#define MAX_CALL_DEPTH 400  /* Only damaged traces go deeper, and each end takes a search. */

struct nesting {
    struct slice_visitor visitor;
    struct window window;
    bool started, stopped; /* Whether time has reached the two ends of the window. */
    int64_t now_ns;        /* A time before this is taken to be this. */
    uint64_t calls;        /* Of the slices of MPI's calls that were shown. */
    struct array open;     /* struct export_slice, outermost first. */
    struct table too_deep; /* Regions that were shown without length. */
    bool in_gap;
    int64_t gap_ns; /* When it began. */
};

void nesting_init(struct nesting *nesting, struct window window, struct slice_visitor visitor);
void nesting_free(struct nesting *nesting);

/* Moves on to a time. False if nothing is shown then. */
bool nesting_advance(struct nesting *nesting, int64_t ns);

void nesting_enter(struct nesting *nesting, const struct export_slice *slice, int64_t ns);

/* Leaves the latest slice with the kind and key of `end`, which may have a text. Does nothing if
 * none is open. */
void nesting_leave(struct nesting *nesting, const struct export_slice *end, int64_t ns);

void nesting_leave_all(struct nesting *nesting, int64_t ns);

/* Between these two, `gap` alone is shown. What is entered there counts if it outlasts the gap. */
void nesting_begin_gap(struct nesting *nesting, int64_t ns);
void nesting_end_gap(struct nesting *nesting, const struct export_slice *gap, int64_t ns);
