/* Follows an event back to its causes, one hop at a time. */
#pragma once

#include "analysis/analysed/analysed.h"

/* What a hop's event is to the one before it in the chain. */
enum relation {
    RELATION_START,
    RELATION_SEND,
    RELATION_LIKELY_SEND, /* The link is ambiguous. */
    RELATION_LAST_ARRIVAL,
    RELATION_RECEIVE_BEFORE,
    RELATION_OTHER_THREAD, /* The rank's latest receive, for a thread that had made none. */
    RELATION_PARENT_REGION,
    RELATION_HAND_OFF,
    RELATION_PICK_UP_BEFORE,
    RELATION_WINDOW,      /* It opened or closed an epoch, gave up a lock, or woke a thread. */
    RELATION_WAIT_BEFORE, /* For a thread that only works for others. */
    RELATIONS
};

const char *relation_name(enum relation relation);

/* Of the last to arrive, it is the entry that wants explaining, not the exit. */
static inline bool relation_is_to_entry(enum relation relation)
{
    return relation == RELATION_LAST_ARRIVAL || relation == RELATION_WINDOW;
}

struct hop {
    uint64_t position;
    enum relation relation;
};

/* Why a chain goes no further: a few fixed words, and a sentence without its full stop. */
struct chain_end {
    const char *reason;
    char detail[160];
};

/* What a search for a location's last receive found, and for which limits and times that holds.
 * With it, asking for the cause of each event in turn takes linear time. */
struct search {
    uint64_t location, first_limit, last_limit; /* Positions. */
    int64_t by_ns;                              /* The earliest. */
    uint64_t found;
};

#define KEPT_SEARCHES 64

/* All but the first start as zeros. */
struct causes {
    struct analysed *trace;
    struct search searches[KEPT_SEARCHES];
};

/* Replaces the hop with its cause. False, with `end` filled in, if it has none. */
bool cause_of(struct causes *causes, struct hop *hop, struct chain_end *end);
