/* The dependency graph of a run: every event, with what it had to wait for on other ranks.
 *
 * It lies in a file, which a complete run keeps in its folder as a cache. Events are named by
 * their position, which runs through each thread of each rank in turn. */
#pragma once

#include "analysis/engine/pages.h"
#include "output/report/merge.h"

#define RUN_INDEX "index"
#define NOWHERE UINT64_MAX

enum node_marks {
    MARK_UNLINKED = 1 << 0,    /* It took data from others, and the trace does not say from whom. */
    MARK_COLLECTIVE = 1 << 1,  /* It completed a collective. */
    MARK_TAKES_DATA = 1 << 2,  /* It completed that or a receive. */
    MARK_PHASE_END = 1 << 3,   /* It ended a collective that held up all ranks' first threads. */
    MARK_UNTIMED = 1 << 4,     /* It lies in a pause, or outside the trace window. */
    MARK_IN_THE_DARK = 1 << 5, /* What it took data from does. */
};

/* An event. The two distances count events back on its thread, and are zero for none. */
struct node {
    int64_t enter_ns, exit_ns;
    uint64_t subject;   /* The call site, or an annotation's name. */
    uint32_t to_call;   /* From a part. */
    uint32_t to_region; /* To the begin of the innermost region around it. */

    int32_t peer;
    uint16_t call, flags;
    uint8_t kind, class, marks, unused[5];
};

enum edge_kind {
    EDGE_MESSAGE,   /* The source is the send. */
    EDGE_AMBIGUOUS, /* The same, but it may have been another send of that channel. */
    EDGE_RECEIVER,  /* The source posted the receive that this send had to wait for. */
    EDGE_MEMBER,    /* The source is a member of the same collective. */
    EDGE_PROGRESS,  /* The peer came back to MPI, and only then did the transfer end. */
    EDGE_WINDOW,    /* The source opened or closed an epoch, or gave up a lock. */
    EDGE_FLOW,      /* The source is the hand-off. */
};

/* The call of `target` could not end before the call of `source` began. */
struct edge {
    uint64_t target, source, kind;
    int64_t source_ns;
    /* If it needed several members of a collective, these. The source is the last to arrive. */
    uint64_t first_arrival, arrivals;
};

struct arrival {
    uint64_t position;
    int64_t enter_ns;
};

struct graph_thread {
    uint64_t first, count; /* Positions. */
    uint64_t rank, first_event;
    int64_t start_ns, end_ns; /* Of the rank. */
    uint64_t is_relay;
};

enum stream_state {
    STREAM_MISSING,
    STREAM_WHOLE,
    STREAM_CUT,     /* Damaged, or it ends before MPI_Finalize. */
    STREAM_LIMITED, /* It reached MPIPROF_MAX_SIZE. */
};

struct graph_rank {
    uint64_t first_thread, threads; /* One that can be read has at least one thread. */
    uint64_t state;
    uint64_t has_gaps, has_flows;
};

/* The file holds this, and then nodes, arrivals, edges in the order of targets, threads, ranks. */
struct graph_header {
    char magic[8];
    uint64_t fingerprint;
    uint64_t nodes, arrivals, edges, threads;
    uint64_t phase_ends;
};

/* What a search for a thread's last receive found, and for which limits and times that holds. With
 * it, asking for the cause of each event in turn takes linear time. */
struct search {
    uint64_t thread, first_limit, last_limit; /* Positions. */
    int64_t by_ns;                            /* The earliest. */
    uint64_t found;
};

#define KEPT_SEARCHES 64

struct graph {
    const struct run *run;
    struct merged *merged;
    struct graph_header header;
    struct array threads, ranks;
    struct pages pages;
    int64_t deadline_ns; /* For building it. Zero if there is none. */
    struct error *error; /* Gets the failures of all later reads. */
    struct search searches[KEPT_SEARCHES];
};

/* Opens the cached graph, or builds it. graph_close is due in either case. */
int graph_open(struct graph *graph, const struct run *run, struct merged *merged,
               struct error *error);

/* The same, but one that it builds is not kept, and must be ready by the merge's deadline. */
int graph_open_briefly(struct graph *graph, const struct run *run, struct merged *merged,
                       struct error *error);

/* Also removes a cache that turned out to be damaged. */
void graph_close(struct graph *graph);

struct node graph_node(struct graph *graph, uint64_t position);
struct arrival graph_arrival(struct graph *graph, uint64_t place);

/* Past the last edge, one whose target is NOWHERE. */
struct edge graph_edge(struct graph *graph, uint64_t place);

/* The place of the first edge whose target is at `position` or later. */
uint64_t graph_edges_from(struct graph *graph, uint64_t position);

/* NOWHERE if the run has no such event. */
uint64_t graph_position(const struct graph *graph, uint64_t rank, uint64_t event);

const struct graph_thread *graph_thread_at(const struct graph *graph, uint64_t position);

/* NULL if the thread stored no events. */
const struct graph_thread *graph_thread_of(const struct graph *graph, uint64_t rank,
                                           uint64_t thread);

static inline const struct graph_rank *graph_rank(const struct graph *graph, uint64_t rank)
{
    return array_at(&graph->ranks, rank);
}

/* What `mpiprof prune` says of the copy that it made: {from_s, to_s}. NULL for any other run. */
static inline const json_t *graph_pruning(const struct graph *graph)
{
    return json_at(graph->merged->summary, "run.pruned");
}

/* For the files that build the graph. */
void graph_put_node(struct graph *graph, uint64_t position, const struct node *node);
void graph_add_arrival(struct graph *graph, struct arrival arrival);
void graph_add_edge(struct graph *graph, const struct edge *edge);
void graph_add_nodes(struct graph *graph, uint32_t rank);
void graph_add_edges(struct graph *graph, struct worker *worker);
