/* An operation is a send, a receive or a collective, with the calls that posted and completed it.
 */
#pragma once

#include "analysis/model/rank.h"

enum operation_flags {
    OPERATION_REVISITED = 1 << 14,  /* A message that has a probe or a comeback. */
    OPERATION_OF_THREADS = 1 << 15, /* Its rank has several, which may have raced for places. */
    OPERATION_DOUBTFUL = 1 << 0,    /* Its place in the order of its channel is not certain. */
    OPERATION_UNKNOWN = 1 << 1,     /* A receive that may or may not have taken some message. */
    OPERATION_POLLED = 1 << 2,      /* Polls may have come before the call that completed it. */
    OPERATION_UNTIMED =
        1 << 3, /* In a pause or outside the trace window. It only holds its place. */
    OPERATION_POST_UNTIMED = 1 << 4, /* A receive of which only the completion is timed. */
    OPERATION_NEAR_CUT = 1 << 5, /* The trace window ended, so its other side may not be stored. */
    OPERATION_LEFT_ALONE = 1 << 6,     /* MIN_ABSENCE_NS or more lie between its two steps. */
    OPERATION_SYNCHRONOUS = 1 << 7,    /* MPI_Ssend and its forms. */
    OPERATION_BUFFERED = 1 << 8,       /* Its completion only says that the message was copied. */
    OPERATION_SKIPPED = 1 << 9,        /* It is untimed, and stands for a tally of a skip. */
    OPERATION_MAY_BE_PAUSED = 1 << 10, /* That tally may include some that lay in a pause. */
};

/* The call that posted an operation, or the one that completed it. */
struct step {
    uint64_t enter_ticks;
    uint64_t event;
    uint64_t exit_ticks;
};

/* A peer that comes back to MPI sooner than this has not held a transfer up. */
#define MIN_ABSENCE_NS (20 * NS_PER_US)

/* A call that can move data, after such an absence. */
struct comeback {
    uint64_t enter_ticks, event;
};

enum unlinked_flags {
    UNLINKED_COLLECTIVE = 1 << 0,
    UNLINKED_IN_THE_DARK = 1 << 1, /* Its sender, or one of its fellow members, was untimed. */
    UNLINKED_SEND = 1 << 2,        /* It took no data, but sent some to a receiver in the dark. */
};

/* Gets each call that took data, or found some, and is in no link or instance. */
typedef void unlinked_visitor(void *context, uint64_t rank, uint64_t event, unsigned flags);

struct operation {
    enum event_kind kind; /* EVENT_SEND, EVENT_RECEIVE or EVENT_COLLECTIVE. */
    uint32_t flags;
    uint16_t call;
    int32_t peer, tag; /* Wildcards only with OPERATION_UNKNOWN. */
    uint64_t communicator, bytes;
    struct step posted;
    struct step completed; /* Zero if it was not seen to complete. */
    union {
        uint64_t probed_by; /* One more than the id of the probe that found its message, or zero. */
        uint64_t skipped;   /* With OPERATION_SKIPPED: for how many it stands. */
    };
    struct comeback comeback; /* The first between the two steps, or else for a receive one just
                                 before them. Zero for none. */
};

/* How many messages a send adds to the run's traffic. They have its `bytes` together. */
static inline uint64_t messages_sent(uint64_t flags, uint64_t skipped)
{
    if (flags & OPERATION_SKIPPED)
        return flags & OPERATION_MAY_BE_PAUSED ? 0 : skipped;
    return !(flags & OPERATION_UNTIMED);
}

struct link_batch;
struct pair;
struct instance;

/* What matching makes of them. Each link, pair and instance is visited on one worker. A function
 * may be NULL. Links and instances that have an untimed side are left out. */
struct link_visitor {
    void (*links)(void *context, const struct link_batch *links);
    void (*pair)(void *context, const struct pair *pair); /* Counts unmatched sends too. */
    void (*instance)(void *context, const struct instance *instance);
    void *context;
    unlinked_visitor *unlinked;

    /* Of a thinned trace: the members that are not in skips, after each was told to `unlinked`. */
    void (*partial_instance)(void *context, const struct instance *instance);
};
