/* Random graphs, against the definitions applied until nothing changes. */

#include "live/wait_graph.h"

#include "support/testing.h"

enum {
    NODES = 9
};

struct plain {
    bool waits[NODES][NODES], reaches[NODES][NODES];
    bool stuck[NODES];
};

static void solve_plainly(const struct wait_graph *graph, struct plain *plain)
{
    for (int round = 0; round <= NODES; round++) {
        for (uint32_t node = 0; node < NODES; node++) {
            bool all = true;
            bool any = false;
            for (int other = 0; other < NODES; other++) {
                all &= !plain->waits[node][other] || !plain->stuck[other];
                any |= plain->waits[node][other] && !plain->stuck[other];
            }
            plain->stuck[node] = !round || !(wait_node(graph, node)->kind == NEEDS_ALL ? all : any);
        }
    }
    for (int round = 0; round < NODES * NODES * NODES * NODES; round++) {
        const int from = round % NODES;
        const int by = round / NODES % NODES;
        const int to = round / NODES / NODES % NODES;
        plain->reaches[from][to] |=
            plain->stuck[from] && plain->stuck[to] &&
            (plain->waits[from][to] || (plain->reaches[from][by] && plain->waits[by][to]));
    }
}

static void check_node(const struct wait_graph *graph, const struct plain *plain, uint32_t node)
{
    const struct wait_node *found = wait_node(graph, node);
    bool in_cycle = false;
    bool waits_for_rank = false;
    for (uint32_t other = 0; other < NODES; other++) {
        const bool mutual = plain->reaches[node][other] && plain->reaches[other][node];
        const bool is_rank = other != node && wait_node(graph, other)->counts;
        in_cycle |= is_rank && mutual;
        waits_for_rank |= is_rank && plain->reaches[node][other];
        if (other != node && plain->stuck[node] && plain->stuck[other])
            assert_int_equal(found->component == wait_node(graph, other)->component, mutual);
    }
    assert_int_equal(found->stuck, plain->stuck[node]);
    assert_int_equal(found->is_cause,
                     found->stuck && found->counts && (in_cycle || !waits_for_rank));
}

TEST(stuck_nodes_and_causes_are_those_of_the_definitions)
{
    uint64_t random = 1;
    for (int trial = 0; trial < 2000; trial++) {
        struct wait_graph graph;
        struct plain plain = {0};
        wait_graph_init(&graph);
        for (uint32_t node = 0; node < NODES; node++) {
            wait_graph_add(&graph, random_below(&random, 2) ? NEEDS_ALL : NEEDS_ANY);
            wait_node(&graph, node)->counts = random_below(&random, 3);
        }
        for (uint64_t edges = random_below(&random, 25); edges; edges--) {
            const uint32_t waiter = (uint32_t)random_below(&random, NODES);
            const uint32_t awaited = (uint32_t)random_below(&random, NODES);
            wait_graph_link(&graph, waiter, awaited);
            plain.waits[waiter][awaited] = true;
        }
        assert_true(wait_graph_solve(&graph));
        solve_plainly(&graph, &plain);
        for (uint32_t node = 0; node < NODES; node++)
            check_node(&graph, &plain, node);
        wait_graph_free(&graph);
    }
}

TEST(a_ring_of_a_million_needs_no_deep_stack)
{
    enum {
        LENGTH = 1000000
    };
    struct wait_graph graph;
    wait_graph_init(&graph);
    for (uint32_t node = 0; node < LENGTH; node++) {
        wait_node(&graph, wait_graph_add(&graph, NEEDS_ALL))->counts = true;
        wait_graph_link(&graph, node, (node + 1) % LENGTH);
    }
    assert_true(wait_graph_solve(&graph));
    ARRAY_EACH (const struct wait_node, node, &graph.nodes)
        assert_true(node->is_cause);
    wait_graph_free(&graph);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stuck_nodes_and_causes_are_those_of_the_definitions),
        cmocka_unit_test(a_ring_of_a_million_needs_no_deep_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
