/* What a timeline is made of: something that a thread is in for a while, or a moment. */
#pragma once

#include "analysis/match/rules.h"
#include "analysis/match/spans.h"

enum slice_kind {
    SLICE_CALL, /* Or the span of an OpenMP construct. */
    SLICE_REGION,

    /* The profiler's own. */
    SLICE_PROGRAM,  /* A rank's first thread, from MPI_Init to MPI_Finalize. */
    SLICE_POLLING,  /* Around the calls of a fold that waits for something. */
    SLICE_OVERHEAD, /* The recorder's time. */
    SLICE_PAUSED,
    SLICE_UNTRACED, /* Outside the trace window, or from where a thread's stored events end. */

    /* These need not nest, and lie in lanes of their own. */
    SLICE_PHASE,
    SLICE_PAIR,
    SLICE_INTERVAL,

    /* Moments. */
    SLICE_MARK,
    SLICE_VALUE,
    SLICE_HAND_OFF,
    SLICE_PICK_UP,
    SLICE_PAIR_END, /* Only one that has a text. */
};

struct export_slice {
    enum slice_kind kind;
    uint64_t key;     /* Its kind and this tell it from others that are open. A call's event, or a
                         user's id. */
    const char *name; /* Valid while the rank is. */
    uint64_t calls;   /* Many for folded polls. None for a later piece, or an unfinished call. */
    const char *text; /* The user's, at this end. Valid during the visit. NULL if there is none. */
    bool is_unfinished;

    /* Of a call. */
    bool is_folded;
    struct signature signature;
    struct thread_cause {
        uint64_t event; /* Of another thread, which let this call go on. */
        int64_t ns;
        uint64_t wait_ns; /* Zero if it did not wait, and then so is the rest. */
        enum wait_kind kind;
    } cause;

    double value;
    uint64_t span_flags, end_rank; /* Of a slice in a lane, or an end of a flow. */
};

struct slice_visitor {
    void (*enter)(void *context, const struct export_slice *slice, int64_t ns);
    void (*leave)(void *context, const struct export_slice *slice, int64_t ns);
    void *context;
};

static inline bool slice_is_mpi_call(const struct export_slice *slice)
{
    return slice->kind == SLICE_CALL && paradigm_of(&slice->signature) == PARADIGM_MPI;
}

/* For another thread. Only the first piece of a slice says so. */
static inline bool slice_waited(const struct export_slice *slice)
{
    return slice->cause.wait_ns && slice->calls;
}

/* One word, by which users can select slices. */
const char *slice_category(const struct export_slice *slice);

/* The numbers that a slice may have in every format. */
enum attribute {
    ATTRIBUTE_CALLS,
    ATTRIBUTE_UNFINISHED,
    ATTRIBUTE_FAILED,
    ATTRIBUTE_AMBIGUOUS,
    ATTRIBUTE_ID,
    ATTRIBUTE_ITERATION,
    ATTRIBUTE_END_RANK,
    ATTRIBUTE_HALF_TRACED,
    ATTRIBUTE_WAIT,
    ATTRIBUTE_CAUSE_THREAD,
    SLICE_ATTRIBUTES
};

struct attribute_kind {
    const char *name, *description;
    unsigned bits;
};

extern const struct attribute_kind attribute_kinds[SLICE_ATTRIBUTES];

/* Visits those that the slice has. */
HOT void slice_each_attribute(const struct export_slice *slice,
                              void (*visit)(void *context, enum attribute, uint64_t value),
                              void *context)
{
    if (slice->calls != 1)
        visit(context, ATTRIBUTE_CALLS, slice->calls);
    if (slice->is_unfinished)
        visit(context, ATTRIBUTE_UNFINISHED, 1);
    if (slice->signature.flags & FLAG_FAILED)
        visit(context, ATTRIBUTE_FAILED, 1);
    if (slice_waited(slice)) {
        visit(context, ATTRIBUTE_WAIT, slice->cause.wait_ns);
        visit(context, ATTRIBUTE_CAUSE_THREAD, event_thread(slice->cause.event));
    }
    if (slice->kind == SLICE_PHASE)
        visit(context, ATTRIBUTE_ITERATION, slice->key);
    if (slice->kind == SLICE_PAIR || slice->kind >= SLICE_HAND_OFF)
        visit(context, ATTRIBUTE_ID, slice->key);
    if (slice->kind == SLICE_PAIR && !slice->is_unfinished)
        visit(context, ATTRIBUTE_END_RANK, slice->end_rank);
    if (slice->span_flags & SPAN_AMBIGUOUS)
        visit(context, ATTRIBUTE_AMBIGUOUS, 1);
    if (slice->span_flags & SPAN_HALF_TRACED)
        visit(context, ATTRIBUTE_HALF_TRACED, 1);
}
