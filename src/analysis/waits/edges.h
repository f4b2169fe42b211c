/* Turns links, collectives and hand-overs into edges, each at the worker that owns its call.
 *
 * A dependency between ranks on one clock is judged at once. The others wait for edges_deal, when
 * the links have corrected the clocks. */
#pragma once

#include "analysis/match/instances.h"
#include "analysis/match/rules.h"
#include "analysis/waits/location.h"

/* Beyond the kinds of wait, what the analysed trace keeps of an event. */
enum edge_kind {
    EDGE_COMPLETION = WAIT_KINDS, /* On a send or a collective. The cause is what completed it. */
    EDGE_PROBE,       /* Beside a link. The cause is the probe that found its message. */
    EDGE_MEMBERSHIP,  /* The cause is the first member. The value is a membership. */
    EDGE_INSTANCE,    /* On the first member. The value counts them on the communicator. */
    EDGE_UNLINKED,    /* The value is made of unlinked_flags. */
    EDGE_WAIT_BEGINS, /* The cause is the call that waited. The next edge is always the following.
                       */
    EDGE_WAIT_ENDS,   /* The cause is the location that ended it. The value is its kind. */
    EDGE_PATH_JOINS,  /* The critical path comes to this location. */
    EDGE_PATH_LEAVES,
    EDGE_KINDS
};

/* The flags of an EDGE_MEMBERSHIP, and of an EDGE_INSTANCE. */
enum membership_flags {
    MEMBER_NEEDS_OTHERS = 1 << 0, /* Its completion has an edge with EDGE_ALL or EDGE_PREFIX. */
    MEMBER_ENDS_PHASE = 1 << 1,   /* It is a blocking collective of all ranks' first threads. */
    MEMBER_OF_ALL = 1 << 2,       /* Every member made the call. */
    MEMBER_OF_OPEN = 1 << 3,      /* The communicator has members in another job. */
    MEMBER_OF_TEAM = 1 << 4,      /* It is a barrier of one rank's threads. */
    MEMBER_OF_SCAN = 1 << 5,      /* Members need only those before them. */
};

/* A member's place among those that made the call, and their number. */
static inline uint64_t membership_of(uint64_t place, uint64_t members)
{
    return members * MAX_RANKS + place;
}

static inline uint32_t membership_place(uint64_t membership)
{
    return (uint32_t)(membership % MAX_RANKS);
}

static inline uint32_t membership_size(uint64_t membership)
{
    return (uint32_t)(membership / MAX_RANKS);
}

struct edge {
    uint64_t rank, event; /* The call that depends, or a part of it. The key. */
    uint32_t kind, flags;
    uint64_t cause_rank, cause_event;
    uint64_t cause_ticks; /* Or the value. */
};

#define EDGE_KEY_WORDS 2

struct edges {
    const struct timeline *timeline;
    const struct worker *worker;
    bool keeps_all;
    bool keeps_dark; /* `for_waits` also tells of the calls whose other side was not traced. */
    uint64_t absence_ticks, absence_domain; /* MIN_ABSENCE_NS on the latest clock. */
    struct spool for_others, unjudged, arrivals;
    struct sorter for_waits; /* Those of this worker's ranks that may have ended a wait. */
    struct sorter all;       /* With `keeps_all`, every one of theirs, for the analysed trace. */
};

/* `keeps_all` may be set before anything is added. */
void edges_open(struct edges *edges, struct worker *worker, const struct timeline *timeline);
void edges_close(struct edges *edges);

void edges_add_links(struct edges *edges, const struct link_batch *links);
void edges_add_handover(struct edges *edges, const struct handover *handover);
void edges_add_instance(struct edges *edges, const struct instance *instance);
unlinked_visitor edges_add_unlinked;

/* Collective. Fills `for_waits` and `all`. */
void edges_deal(struct edges *edges, const struct analysis *analysis);

/* The rest is for collective_edges.c. */

/* One member's part in a collective. */
struct arrival {
    uint64_t enter_ns, rank; /* The first is zero until the clocks are final. */
    uint64_t enter_ticks, posted_event;
    uint64_t completed_event, exit_ticks;
    uint64_t class, flags, place, members;
};

void edges_route(struct edges *edges, const struct edge *edge);

/* Reads `arrivals`, and puts their edges into the shuffle. */
void collective_edges_deal(struct edges *edges, const struct analysis *analysis,
                           struct shuffle *shuffle);

/* For an edge of one of this worker's ranks. */
HOT void edges_deliver(struct edges *edges, const struct edge *edge)
{
    struct edge joined = *edge;
    join_halves(&joined.kind);
    if (edge->kind < WAIT_KINDS ? edge->flags & (EDGE_MAY_WAIT | EDGE_GLOBAL)
                                : edges->keeps_dark && edge->kind == EDGE_UNLINKED &&
                                      edge->cause_ticks & UNLINKED_IN_THE_DARK)
        sorter_put(&edges->for_waits, &joined);
    if (edges->keeps_all)
        sorter_put(&edges->all, &joined);
}

HOT void edges_send(struct edges *edges, struct shuffle *shuffle, const struct edge *edge)
{
    struct edge joined = *edge;
    join_halves(&joined.kind);
    if (worker_owns(edges->worker, edge->rank))
        edges_deliver(edges, edge);
    else
        shuffle_to_rank(shuffle, edge->rank, &joined);
}
