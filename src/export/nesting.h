/* Keeps one thread's slices properly nested, in order of time, and within a window.
 *
 * A slice that reaches into the window, or that another's end cuts through, is shown in pieces. */
#pragma once

#include "query/prune.h"

#define MOST_SLICE_DEPTH 200 /* Perfetto shows no more than 255. */

enum slice_kind {
    SLICE_CALL,
    SLICE_REGION,
    SLICE_PROGRAM,  /* A rank's first thread, from MPI_Init to MPI_Finalize. */
    SLICE_POLLING,  /* Around the calls of a fold that waits for something. */
    SLICE_OVERHEAD, /* The recorder's own time. */
    SLICE_UNTRACED, /* From where a thread's stored events end. */
};

struct slice {
    enum slice_kind kind;
    uint64_t key;     /* Its kind and this tell it from others that are open. */
    const char *name; /* Valid while the rank is. */
    uint64_t calls;   /* Many for folded polls. None for a later piece, or an unfinished call. */

    /* Of a call. */
    uint64_t event;
    struct signature signature;
    bool is_folded, is_unfinished;
};

struct slice_visitor {
    void (*enter)(void *context, const struct slice *slice, int64_t ns);
    void (*leave)(void *context, const struct slice *slice, int64_t ns);
    void *context;
};

struct nesting {
    struct slice_visitor visitor;
    struct window window;
    bool started, stopped; /* Whether time has reached the two ends of the window. */
    int64_t now_ns;        /* A time before this is taken to be this. */
    uint64_t calls;        /* Of the slices of calls that were shown. */
    struct array open;     /* struct slice, outermost first. */
    struct table too_deep; /* Regions that were shown without length. */
};

void nesting_init(struct nesting *nesting, struct window window, struct slice_visitor visitor);
void nesting_free(struct nesting *nesting);

/* Moves on to a time. False if that lies outside the window. */
bool nesting_advance(struct nesting *nesting, int64_t ns);

void nesting_enter(struct nesting *nesting, const struct slice *slice, int64_t ns);

/* Leaves the latest such slice. Does nothing if none is open. */
void nesting_leave(struct nesting *nesting, enum slice_kind kind, uint64_t key, int64_t ns);

/* Leaves all slices but the outermost `depth`. */
void nesting_unwind(struct nesting *nesting, size_t depth, int64_t ns);
