#include "live/wait_graph.h"

#include <stdlib.h>

#include "util/common.h"
#include "util/memory.h"

#define NO_COMPONENT UINT32_MAX

void wait_graph_init(struct wait_graph *graph)
{
    *graph = (struct wait_graph){ARRAY_OF(struct wait_node), ARRAY_OF(struct wait_edge)};
}

static void neighbours_free(struct neighbours *neighbours)
{
    free(neighbours->starts);
    free(neighbours->nodes);
    *neighbours = (struct neighbours){0};
}

void wait_graph_free(struct wait_graph *graph)
{
    array_free(&graph->nodes);
    array_free(&graph->edges);
    neighbours_free(&graph->awaited);
}

uint32_t wait_graph_add(struct wait_graph *graph, enum node_kind kind)
{
    graph->failed |= !array_push(&graph->nodes, &(struct wait_node){kind});
    return graph->failed ? 0 : (uint32_t)graph->nodes.count - 1;
}

void wait_graph_link(struct wait_graph *graph, uint32_t waiter, uint32_t awaited)
{
    graph->failed |= !array_push(&graph->edges, &(struct wait_edge){waiter, awaited});
}

static struct neighbours index_edges(struct wait_graph *graph, bool by_waiter)
{
    struct neighbours index = {memory_allocate(graph->nodes.count + 2, sizeof(uint32_t)),
                               memory_allocate(graph->edges.count + 1, sizeof(uint32_t))};
    graph->failed |= !index.starts || !index.nodes;
    if (graph->failed)
        return index;
    ARRAY_EACH (const struct wait_edge, edge, &graph->edges)
        index.starts[2 + (by_waiter ? edge->waiter : edge->awaited)]++;
    for (size_t node = 2; node < graph->nodes.count + 2; node++)
        index.starts[node] += index.starts[node - 1];
    ARRAY_EACH (const struct wait_edge, edge, &graph->edges)
        index.nodes[index.starts[1 + (by_waiter ? edge->waiter : edge->awaited)]++] =
            by_waiter ? edge->awaited : edge->waiter;
    return index;
}

/* What the search keeps for each node. Its stacks have room for all of them. */
struct mark {
    uint32_t missing;         /* How many more must come free before it does. */
    uint32_t order, earliest; /* When it was reached, and the earliest that it leads back to. */
    uint32_t next_edge;
    bool leads_to_rank; /* Of a component's first node: it holds or reaches one that counts. */
};

struct search {
    struct wait_graph *graph;
    struct mark *marks;
    uint32_t *pending, *path;
    uint32_t pending_count, depth, reached;
};

static void free_all_that_can_be(struct search *search, const struct neighbours *waiters)
{
    const struct wait_graph *graph = search->graph;
    for (uint32_t node = 0; node < graph->nodes.count; node++) {
        struct wait_node *state = wait_node(graph, node);
        const uint32_t edges = graph->awaited.starts[node + 1] - graph->awaited.starts[node];
        search->marks[node].missing = state->kind == NEEDS_ALL ? edges : 1;
        *state = (struct wait_node){state->kind, state->counts, search->marks[node].missing > 0,
                                    .component = NO_COMPONENT};
        if (!state->stuck)
            search->pending[search->pending_count++] = node;
    }
    while (search->pending_count) {
        const uint32_t freed = search->pending[--search->pending_count];
        for (uint32_t edge = waiters->starts[freed]; edge < waiters->starts[freed + 1]; edge++) {
            const uint32_t waiter = waiters->nodes[edge];
            if (wait_node(graph, waiter)->stuck && --search->marks[waiter].missing == 0) {
                wait_node(graph, waiter)->stuck = false;
                search->pending[search->pending_count++] = waiter;
            }
        }
    }
}

/* Components close in an order in which all that they wait for have closed already. */
static void close_component(struct search *search, uint32_t first)
{
    const struct wait_graph *graph = search->graph;
    const struct neighbours *awaited = &graph->awaited;
    const uint32_t end = search->pending_count;
    uint32_t ranks = 0;
    bool waits_for_rank = false;
    for (uint32_t node = NO_COMPONENT; node != first;) {
        node = search->pending[--search->pending_count];
        wait_node(graph, node)->component = first;
        ranks += wait_node(graph, node)->counts;
        for (uint32_t edge = awaited->starts[node]; edge < awaited->starts[node + 1]; edge++) {
            const uint32_t other = wait_node(graph, awaited->nodes[edge])->component;
            waits_for_rank |= other != NO_COMPONENT && search->marks[other].leads_to_rank;
        }
    }
    search->marks[first].leads_to_rank = ranks || waits_for_rank;
    for (uint32_t i = search->pending_count; i < end; i++) {
        struct wait_node *node = wait_node(graph, search->pending[i]);
        node->is_cause = node->counts && (ranks > 1 || !waits_for_rank);
    }
}

static void reach(struct search *search, uint32_t node)
{
    struct mark *mark = &search->marks[node];
    mark->order = mark->earliest = ++search->reached;
    mark->next_edge = search->graph->awaited.starts[node];
    search->pending[search->pending_count++] = search->path[search->depth++] = node;
}

/* Tarjan's algorithm over the stuck nodes, with a stack of its own. */
static void find_components(struct search *search, uint32_t root)
{
    const struct wait_graph *graph = search->graph;
    for (reach(search, root); search->depth;) {
        const uint32_t node = search->path[search->depth - 1];
        struct mark *mark = &search->marks[node];
        if (mark->next_edge == graph->awaited.starts[node + 1]) {
            search->depth--;
            if (mark->earliest == mark->order)
                close_component(search, node);
            continue;
        }
        const uint32_t next = graph->awaited.nodes[mark->next_edge];
        const struct wait_node *state = wait_node(graph, next);
        if (state->stuck && !search->marks[next].order) {
            reach(search, next);
            continue;
        }
        if (state->stuck && state->component == NO_COMPONENT)
            mark->earliest = MIN(mark->earliest, search->marks[next].earliest);
        mark->next_edge++;
    }
}

bool wait_graph_solve(struct wait_graph *graph)
{
    const size_t count = graph->nodes.count;
    neighbours_free(&graph->awaited);
    graph->awaited = index_edges(graph, true);
    struct neighbours waiters = index_edges(graph, false);
    struct search search = {graph, memory_allocate(count + 1, sizeof(struct mark)),
                            memory_allocate(count + 1, sizeof(uint32_t)),
                            memory_allocate(count + 1, sizeof(uint32_t))};
    graph->failed |= !search.marks || !search.pending || !search.path;
    if (!graph->failed) {
        free_all_that_can_be(&search, &waiters);
        for (uint32_t node = 0; node < count; node++)
            if (wait_node(graph, node)->stuck && !search.marks[node].order)
                find_components(&search, node);
    }
    free(search.marks);
    free(search.pending);
    free(search.path);
    neighbours_free(&waiters);
    return !graph->failed;
}
