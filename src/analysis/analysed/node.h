/* A node is an event of the analysed trace: what its stream says, and what the analysis found. */
#pragma once

#include "analysis/waits/edges.h"
#include "trace/walk.h"

#define NOWHERE UINT64_MAX

enum node_marks {
    MARK_PHASE_END = 1 << 0,   /* It is a blocking collective of all ranks' first threads. */
    MARK_WORKS = 1 << 1,       /* It tests, or begins polls, in the midst of work. */
    MARK_UNLINKED = 1 << 2,    /* It took data from others, and the trace does not say from whom. */
    MARK_COLLECTIVE = 1 << 3,  /* That was in a collective. */
    MARK_IN_THE_DARK = 1 << 4, /* What it took data from was not being traced. */
    MARK_UNTIMED = 1 << 5,     /* It lies in a pause, or outside the trace window. */
    MARK_END = 1 << 6,         /* It is no event, but follows a location's last. */
    MARK_UNFINISHED = 1 << 7,  /* That end is a call that never returned. */
};

/* As a struct edge, with its cause's time on the merged timeline. */
struct node_edge {
    int64_t ns;
    uint64_t event, value;
    uint32_t rank;
    uint16_t kind, flags;
};

/* What its pointers lead to lasts while a few other nodes are read. For the node that a cursor
 * gave last, it lasts until any cursor moves. */
struct node {
    struct event event;
    int64_t enter_ns, exit_ns;
    uint64_t position; /* It runs through each location in turn. */
    const struct node_edge *edges, *edges_end;

    /* These two count nodes back, and are zero for none. */
    uint32_t to_call;   /* From a part. */
    uint32_t to_region; /* To the begin of the innermost region around it. */

    /* From the signature, and good for ever. */
    uint64_t subject; /* The call site, or an annotation's name. */
    int32_t peer;
    uint16_t call, flags;
    uint8_t kind, class, paradigm, marks;
};

#define NODE_EACH_EDGE(edge, node)                                                                 \
    for (const struct node_edge *(edge) = (node)->edges; (edge) < (node)->edges_end; (edge)++)

/* The first of that kind, or NULL. */
static inline const struct node_edge *node_edge_of(const struct node *node, unsigned kind)
{
    NODE_EACH_EDGE (edge, node)
        if (edge->kind == kind)
            return edge;
    return NULL;
}

/* The edge from the other thread that let a call among threads go on, or NULL. */
static inline const struct node_edge *node_thread_edge(const struct node *node)
{
    NODE_EACH_EDGE (edge, node)
        if (wait_is_among_threads(edge->kind) &&
            event_thread(edge->event) != event_thread(node->event.id))
            return edge;
    return NULL;
}

/* Whether it is a poll, a fold of them or a part of one, and waits for something. */
static inline bool node_waits_by_polling(const struct node *node)
{
    return node->flags & FLAG_POLLING && !(node->marks & MARK_WORKS);
}

/* A wait hangs on the first node that ends after it began, which may be before the call that
 * waited.
 */
struct node_wait {
    int64_t from_ns, to_ns;
    uint64_t event; /* That call, or WAIT_IN_FINALIZE. */
    uint32_t cause_rank, cause_thread;
    enum wait_kind kind;
};

/* From an EDGE_WAIT_ENDS. */
static inline struct node_wait wait_ending_with(const struct node_edge *edge)
{
    return (struct node_wait){edge[-1].ns,
                              edge->ns,
                              edge[-1].event,
                              edge->rank,
                              event_thread(edge->event),
                              (enum wait_kind)edge->value};
}
