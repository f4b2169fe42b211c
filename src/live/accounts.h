/* Compares the ranks' message counters, to tell what each open operation lacks.
 *
 * It goes by counts, so the ranks' heartbeats need not be from the same moment. Only
 * PROSPECT_MAY_NEED depends on times, since it rests on a call's failure to return. Whatever is
 * uncertain is PROSPECT_UNKNOWN. */
#pragma once

#include "live/watch.h"

/* Longer than the nodes' times of day differ, and than MPI takes to notice a message. */
#define MIN_QUIET_NS (HEARTBEAT_PERIOD_NS / 2)

enum prospect {
    PROSPECT_UNKNOWN,
    PROSPECT_MATCHED,  /* Its other side exists. It is complete, or data is on the way. */
    PROSPECT_NEEDS,    /* It cannot complete until another call is made. */
    PROSPECT_MAY_NEED, /* The same, unless MPI has chosen to complete it early. */
};

/* A request, or what a blocking call does. A probe has the kind EVENT_PROBE. */
struct open_operation {
    struct request_record record;
    enum prospect prospect;
    bool needs_any_member; /* A receive whose message went to one with MPI_ANY_SOURCE. Another
                              sender's could yet take that one's place. */
    uint64_t moving_bytes; /* If matched: the most that may be on the way. */
    int64_t
        quiet_ns;   /* For how long before the rank's heartbeat the others had made no new call. */
    size_t meeting; /* Of a collective: its place in `meetings`, plus one. */
};

/* The members of a communicator. MPI_COMM_SELF has one group for each rank. */
struct group {
    uint64_t communicator, owner;
    struct communicator_record record;
    struct array ranks; /* uint32_t, rising. */
    bool any_crowded;
    int64_t settled_ns; /* The latest of its members'. */
    uint32_t node;      /* For the caller. */
};

/* One collective call, as those who have made it see it. */
struct meeting {
    uint64_t communicator, owner, ordinal, family, root;
    const struct call_record *call;
    struct array absent;    /* uint32_t, rising: they have not reached it. */
    struct array differing; /* They have made another call in its place, or named another root. */
    bool certain;           /* Every other member is known to have reached it. */
    struct array waiting;   /* These three are for the caller. */
    uint64_t longest_ns;
    uint32_t nodes[2];
};

struct account {
    struct array operations; /* struct open_operation, in the order of their events. */
    int64_t settled_ns;      /* The time of day since when its threads have been where they are. */
    bool outdated;           /* Another rank has received more than this one has counted as sent. */
};

struct accounts {
    const struct watch *watch;
    struct account *ranks; /* NULL without memory. */
    struct table groups, meetings;
};

void accounts_open(struct accounts *accounts, const struct watch *watch);
void accounts_close(struct accounts *accounts);

/* NULL if the rank has no open operation on that communicator. */
struct group *accounts_group(const struct accounts *accounts, uint32_t rank, uint64_t communicator);

/* Whether all of its members are known, and can be told from those of any other. */
bool group_is_known(const struct group *group);

/* The two halves of accounts_open that set the prospects. */
void accounts_judge_messages(struct accounts *accounts);
void accounts_judge_collectives(struct accounts *accounts);

/* The event of what a thread's current call does. It follows all of the thread's others. */
static inline bool is_current_call(const struct request_record *record)
{
    return event_index(record->event) == event_index(UINT64_MAX);
}
