#include "analysis/clocks/clock_solver.h"

#include <stdlib.h>
#include <string.h>

#include "util/common.h"
#include "util/memory.h"

#define CHOSEN_EDGES 6

struct node {
    size_t moved_by, seen_from; /* Domains, plus one. */
    struct tightest {
        int64_t slack_ns;
        const struct edge *edge;
    } tightest[2][CHOSEN_EDGES]; /* From it and to it, tightest first. */
};

/* Domains that move each other in a circle would go on for ever. */
static bool moves_in_a_circle(struct solver *solver)
{
    struct node *nodes = solver->nodes;
    for (size_t i = 0; i < solver->domains; i++)
        nodes[i].seen_from = 0;
    for (size_t start = 1; start <= solver->domains; start++) {
        size_t at = start;
        for (; at && !nodes[at - 1].seen_from; at = nodes[at - 1].moved_by)
            nodes[at - 1].seen_from = start;
        if (at && nodes[at - 1].seen_from == start)
            return true;
    }
    return false;
}

bool solver_relax(struct solver *solver, const struct array *edges, bool raise, int64_t *values)
{
    for (size_t i = 0; i < solver->domains; i++)
        solver->nodes[i].moved_by = 0;
    for (size_t round = 0; round <= solver->domains && !moves_in_a_circle(solver); round++) {
        bool settled = true;
        for (size_t i = 0; i < edges->count; i++) {
            const struct edge *edge = array_at(edges, round % 2 ? edges->count - 1 - i : i);
            int64_t excess = values[edge->from] - values[edge->to] - edge->wanted_ns;
            if (excess <= 0)
                continue;
            settled = false;
            size_t moved = raise ? edge->to : edge->from;
            values[moved] += raise ? excess : -excess;
            solver->nodes[moved].moved_by = 1 + (raise ? edge->from : edge->to);
        }
        if (settled)
            return true;
    }
    return false;
}

static void offer(struct tightest *list, struct tightest offered)
{
    size_t place = CHOSEN_EDGES;
    for (; place && (!list[place - 1].edge || offered.slack_ns < list[place - 1].slack_ns); place--)
        if (place < CHOSEN_EDGES)
            list[place] = list[place - 1];
    if (place < CHOSEN_EDGES)
        list[place] = offered;
}

/* Collectives join every domain to every other. Only the few edges of each domain that are nearest
 * to being overstepped have a say, so that solving does not cost the square of the domains. */
static void choose_edges(struct solver *solver, const int64_t *shifts)
{
    solver->chosen.count = 0;
    if (solver->edges.count <= solver->domains * 2 * CHOSEN_EDGES) {
        ARRAY_EACH (const struct edge, edge, &solver->edges)
            array_push(&solver->chosen, edge);
        return;
    }
    memset(solver->nodes, 0, solver->domains * sizeof *solver->nodes);
    ARRAY_EACH (const struct edge, edge, &solver->edges) {
        struct tightest offered = {edge->limit.ns - shifts[edge->from] + shifts[edge->to], edge};
        offer(solver->nodes[edge->from].tightest[0], offered);
        offer(solver->nodes[edge->to].tightest[1], offered);
    }
    for (size_t i = 0; i < solver->domains * 2; i++) {
        const struct tightest *list = solver->nodes[i / 2].tightest[i % 2];
        for (size_t place = 0; place < CHOSEN_EDGES && list[place].edge; place++)
            array_push(&solver->chosen, list[place].edge);
    }
}

/* Asks every edge for a share of its allowance and of the margin. A negative share gives way
 * instead. The mean of the solutions from below and from above is one too, and favours no side. */
static bool try_share(struct solver *solver, double share, const int64_t *guess, int64_t *shifts)
{
    ARRAY_EACH (struct edge, edge, &solver->chosen) {
        int64_t spare_ns = MIN(edge->limit.allowance_ns, solver->max_allowance_ns);
        spare_ns = solver->margin_ns + (share > 0 ? spare_ns : 0);
        edge->wanted_ns = edge->limit.ns - (int64_t)(share * (double)spare_ns);
    }
    const size_t domains = solver->domains;
    int64_t *lowered = memcpy(solver->scratch, guess, domains * sizeof *guess);
    int64_t *raised = memcpy(solver->scratch + domains, guess, domains * sizeof *guess);
    if (!solver_relax(solver, &solver->chosen, false, lowered) ||
        !solver_relax(solver, &solver->chosen, true, raised))
        return false;
    for (size_t i = 0; i < domains; i++)
        shifts[i] = (lowered[i] - lowered[0] + raised[i] - raised[0]) / 2;
    return true;
}

void solver_settle(struct solver *solver, int64_t *shifts)
{
    enum {
        BISECTIONS = 6
    };
    const int64_t *guess =
        memcpy(solver->scratch + 2 * solver->domains, shifts, solver->domains * sizeof *shifts);
    choose_edges(solver, guess);
    double refused = 1;
    double kept = 1;
    while (!try_share(solver, kept, guess, shifts)) {
        refused = kept;
        kept = 2 * kept - 2;
        if (-kept * (double)solver->margin_ns > (double)UNBOUNDED)
            return;
    }
    for (int i = 0; i < BISECTIONS && kept < refused; i++) {
        double share = (kept + refused) / 2;
        *(try_share(solver, share, guess, shifts) ? &kept : &refused) = share;
    }
}

struct solver solver_for(const struct array *bounds, size_t domains, int64_t margin_ns)
{
    return (struct solver){
        .edges = edges_of(bounds),
        .chosen = ARRAY_OF(struct edge),
        .domains = domains,
        .margin_ns = MAX(margin_ns, 1),
        .scratch = memory_allocate(3 * domains, sizeof(int64_t)),
        .nodes = memory_allocate(domains, sizeof(struct node)),
    };
}

bool solver_has_memory(const struct solver *solver)
{
    return solver->scratch && solver->nodes;
}

void solver_free(struct solver *solver)
{
    array_free(&solver->edges);
    array_free(&solver->chosen);
    free(solver->scratch);
    free(solver->nodes);
}
