/* Joins what belongs together across threads and ranks without being a message or a collective:
 * one-sided synchronisation, neighbours, and the user's flows and pairs. */
#pragma once

#include "analysis/clocks/timeline.h"
#include "analysis/engine/sorter.h"
#include "analysis/model/rank.h"

enum handover_kind {
    HANDOVER_POST,      /* From MPI_Win_post to MPI_Win_start, and to MPI_Win_complete. */
    HANDOVER_COMPLETE,  /* From MPI_Win_complete to MPI_Win_wait. */
    HANDOVER_NEIGHBOUR, /* From entering a neighbourhood collective to a neighbour's completion. */
    HANDOVER_LOCK,      /* From an unlock to a call that the lock held up. */
    HANDOVER_PROGRESS,  /* From a rank's return to MPI to an access that needed it there. */
    HANDOVER_FLAG,      /* From a write to the last of the reads that polled its window. */
    HANDOVER_FLOW,
    HANDOVER_PAIR,
};

enum party_flags {
    PARTY_UNTIMED = 1 << 0,
    PARTY_EXCLUSIVE = 1 << 1, /* Of a lock, as is the next. */
    PARTY_LOCKING = 1 << 2,   /* The call is the one that asks for it. */
    PARTY_BULK = 1 << 3,      /* The access moves so much that it may take long by itself. */
};

/* One end of a hand-over. Those with the same first three words may belong together. */
struct party {
    uint64_t kind, subject, id; /* For a flow or a pair, its name and its id. */
    uint64_t order, takes, rank, event;
    uint64_t enter_ticks, exit_ticks, flags;
    int64_t target;       /* Of a lock. */
    uint64_t since_ticks; /* When it got the lock, had left MPI, or began to poll. */
};

#define PARTY_KEY_WORDS 7

/* A flow or a pair may lack one end. It is ambiguous if several were open under its id. */
struct handover {
    const struct party *giver, *taker;
    bool ambiguous;
};

struct handover_visitor {
    void (*visit)(void *context, const struct handover *handover);
    void *context;
};

/* Whether a rank that was loaded with its totals has any. */
bool rank_has_handovers(const struct rank *rank);

/* Collective. Opens `parties`, and gives this worker its share of all ranks' parties. */
void handovers_gather(struct worker *worker, const struct timeline *timeline,
                      struct sorter *parties);

/* Visits the hand-overs among them, and closes `parties`. Not collective. */
void handovers_join(const struct timeline *timeline, struct sorter *parties,
                    const struct handover_visitor *visitor);
