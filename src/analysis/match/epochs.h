/* The synchronisation epochs of one-sided communication, with the accesses made in each. */
#pragma once

#include "analysis/engine/worker.h"
#include "analysis/model/rank.h"

enum epoch_kind {
    EPOCH_FENCE,
    EPOCH_LOCK,
    EPOCH_LOCK_ALL,
    EPOCH_ACCESS,
    EPOCH_EXPOSURE
};

struct epoch {
    uint64_t window, kind;
    int64_t target; /* Of a lock; else PEER_NONE. */
    uint64_t open_ticks;
    uint64_t close_ticks; /* Zero if it was never closed. */
    uint64_t puts, put_bytes, gets, get_bytes;
};

/* A fence's epoch is visited if another fence ends it. */
void epochs_walk(struct worker *worker, struct rank *rank,
                 void (*visit)(void *context, const struct epoch *epoch), void *context);
