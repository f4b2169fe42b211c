/* Reads a thread as intervals: the time outside MPI, and the call or marker that ends it.
 *
 * Intervals never overlap, so a call with others inside it counts from the last of those. Reading
 * the clock ends no interval. */
#pragma once

#include "query/graph.h"

#define SHORT_GAP_NS 5000 /* As between the polls of one fold. */
#define POLL_SITES 8

struct interval {
    const struct graph_thread *thread;
    int64_t from_ns, enter_ns, exit_ns;
    uint64_t position, end; /* The event and its parts. The thread's last interval has none. */
    struct node node;
    uint64_t after;     /* The subject of the event before. */
    uint64_t phase;     /* How many events with MARK_PHASE_END came before. */
    bool in_region;     /* The chosen region was open. */
    bool polls;         /* The call found nothing. */
    bool between_polls; /* The call before found nothing, and this one asks again. */
    bool last;
};

struct intervals {
    struct graph *graph;
    struct interval current;
    uint64_t region, depth;
    uint64_t poll_sites[POLL_SITES];
    size_t polls_seen;
};

/* `region` is an identity, or zero. `current` is an empty interval before the first. */
struct intervals intervals_of(struct graph *graph, const struct graph_thread *thread,
                              uint64_t region);

/* Moves `current` on. False after the last. */
bool intervals_next(struct intervals *intervals);

static inline int64_t interval_gap_ns(const struct interval *interval)
{
    return interval->enter_ns - interval->from_ns;
}

static inline bool node_communicates(const struct node *node)
{
    return kind_is_call(node->kind) &&
           ((node->class >= CLASS_SEND && node->class <= CLASS_CONSTRUCTOR) ||
            node->class == CLASS_ONE_SIDED || node->class == CLASS_WINDOW_SYNC);
}

/* The thread whose life is the rank's. The others begin and end with their own events. */
static inline bool thread_is_first(const struct graph *graph, const struct graph_thread *thread)
{
    return thread == array_at(&graph->threads, graph_rank(graph, thread->rank)->first_thread);
}
