/* Who waits for whom, where a node needs either all or any one of those it waits for.
 *
 * A node is stuck if no order of events frees it. Time and memory are linear in the graph's size.
 */
#pragma once

#include <stdbool.h>

#include "util/array.h"

/* Without edges, the first kind is free and the second is stuck. */
enum node_kind {
    NEEDS_ALL,
    NEEDS_ANY
};

struct wait_node {
    enum node_kind kind;
    bool counts; /* It stands for a rank that has not ended. Set by the caller. */

    /* Results. */
    bool stuck;
    bool is_cause; /* It counts, and is in a cycle with another that does, or waits for none. */
    uint32_t component; /* Equal for stuck nodes that wait for each other. */
};

struct wait_edge {
    uint32_t waiter, awaited;
};

/* For each node, a stretch of `nodes`. */
struct neighbours {
    uint32_t *starts, *nodes;
};

struct wait_graph {
    struct array nodes, edges;
    struct neighbours awaited; /* After solving. */
    bool failed;               /* For lack of memory. Nothing is then stuck. */
};

void wait_graph_init(struct wait_graph *graph);
void wait_graph_free(struct wait_graph *graph);

/* Nodes are numbered from zero. */
uint32_t wait_graph_add(struct wait_graph *graph, enum node_kind kind);
void wait_graph_link(struct wait_graph *graph, uint32_t waiter, uint32_t awaited);

static inline struct wait_node *wait_node(const struct wait_graph *graph, uint32_t node)
{
    return array_at(&graph->nodes, node);
}

/* Fills in the nodes' results. May be repeated after a change. False if the graph has failed. */
bool wait_graph_solve(struct wait_graph *graph);
