/* What a timeline is made of: something that a thread is in for a while, or a moment. */
#pragma once

#include "analysis/match/spans.h"

enum slice_kind {
    SLICE_CALL,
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

struct slice {
    enum slice_kind kind;
    uint64_t key;     /* Its kind and this tell it from others that are open. A user's id. */
    const char *name; /* Valid while the rank is. */
    uint64_t calls;   /* Many for folded polls. None for a later piece, or an unfinished call. */
    const char *text; /* The user's, at this end. Valid during the visit. NULL if there is none. */
    bool is_unfinished;

    /* Of a call. */
    bool is_folded;
    uint64_t event;
    struct signature signature;

    double value;
    const struct user_span *span; /* Of a slice in a lane. */
};

struct slice_visitor {
    void (*enter)(void *context, const struct slice *slice, int64_t ns);
    void (*leave)(void *context, const struct slice *slice, int64_t ns);
    void *context;
};

static inline bool slice_is_mpi_call(const struct slice *slice)
{
    return slice->kind == SLICE_CALL && paradigm_of(&slice->signature) == PARADIGM_MPI;
}

/* One word, by which users can select slices. */
static inline const char *slice_category(const struct slice *slice)
{
    static const char *const words[] = {
        [SLICE_CALL] = "call",         [SLICE_REGION] = "region",     [SLICE_PHASE] = "phase",
        [SLICE_PAIR] = "pair",         [SLICE_INTERVAL] = "interval", [SLICE_MARK] = "mark",
        [SLICE_VALUE] = "value",       [SLICE_HAND_OFF] = "hand_off", [SLICE_PICK_UP] = "pick_up",
        [SLICE_PAIR_END] = "pair_end",
    };
    static const char *const paradigms[PARADIGMS] = {"mpi", "openmp", "thread", "io"};
    if (slice->kind == SLICE_CALL && paradigm_of(&slice->signature) < PARADIGMS)
        return paradigms[paradigm_of(&slice->signature)];
    return words[slice->kind] ? words[slice->kind] : "mpiprof";
}

/* What its key is to the user: "id", "iteration", or NULL for nothing. */
static inline const char *slice_key_name(const struct slice *slice)
{
    if (slice->kind == SLICE_PHASE)
        return "iteration";
    return slice->kind == SLICE_PAIR || slice->kind >= SLICE_HAND_OFF ? "id" : NULL;
}
