/* Turns a rank's events into whole operations, by joining each request with its completion.
 *
 * Only requests that are open take memory, so one that stays open all run holds nothing up. */
#pragma once

#include "analysis/rank.h"

enum operation_flags {
    OPERATION_DOUBTFUL = 1 << 0, /* Its place in the order of its channel is not certain. */
    OPERATION_UNKNOWN = 1 << 1,  /* A receive that may or may not have taken some message. */
    OPERATION_POLLED = 1 << 2,   /* Polls may have come before the call that completed it. */
};

/* The call that posted an operation, or the one that completed it. */
struct step {
    uint64_t enter_ticks;
    uint64_t event;
    uint64_t exit_ticks;
};

struct operation {
    enum event_kind kind; /* EVENT_SEND, EVENT_RECEIVE or EVENT_COLLECTIVE. */
    uint32_t flags;
    uint16_t call;
    int32_t peer, tag; /* Wildcards only with OPERATION_UNKNOWN. */
    uint64_t communicator, bytes;
    struct step posted;
    struct step completed; /* Zero if it was not seen to complete. */
    uint64_t probed_by;    /* One more than the id of the probe that found its message, or zero. */
};

struct operation_visitor {
    void (*visit)(void *context, const struct operation *operation);
    bool (*go_on)(void *context);
    void *context;
};

/* Visits the operations, in no set order, leaving out cancelled ones and those with no peer. */
void operations_walk(const struct run *run, struct rank *rank,
                     const struct operation_visitor *visitor);
