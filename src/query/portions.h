/* Divides all the time of a selection among call stacks, as the report's tables divide it among
 * functions and calls. The tree, the source lines and a selection's summary are its sinks. */
#pragma once

#include "analysis/symbols/frames.h"
#include "query/call_times.h"
#include "query/selection.h"

#define NAME_NO_CALLERS "[callers not recorded]"

/* What the innermost frame is. */
enum portion_kind {
    PORTION_FUNCTION,
    PORTION_STAND_IN, /* Time off the CPU, or the like. */
    PORTION_MPI_CALL,
    PORTION_THREAD_CALL, /* A call of OpenMP's or among threads, or the pick-up of a flow. */
};

struct portion {
    struct stack stack; /* It has at least one frame, and begins at `main` or the like. */
    enum portion_kind kind;
    double ns, wait_ns;
    bool is_sample;
};

/* What else is known of a rank, once its portions have been given. */
struct chosen_rank {
    const struct rank *rank;
    const struct call_times *calls;
    uint64_t ns, traced_ns; /* The most that one of its threads lived in the selection. */
    uint64_t calling_ns;    /* The sum of that over the threads that call MPI. */
    double mpi_ns;          /* Of all its portions of MPI calls. */
};

struct portion_sink {
    void *context;
    void (*portion)(void *context, const struct portion *portion);
    void (*rank)(void *context, const struct chosen_rank *rank); /* May be NULL. */
};

/* `trace` is NULL for a run without events. Says in `covered` what the figures are of and what they
 * lack, with texts in the merged run's arena. Fails if that is nothing. */
int portions_walk(const struct selection *selection, struct analysed *trace,
                  const struct portion_sink *sink, struct selection_summary *covered,
                  struct error *error);
