/* Finds a shift for each domain that keeps the edges' limits at one moment. */
#pragma once

#include <stdbool.h>

#include "analysis/clocks/clock_edges.h"

#define UNBOUNDED (INT64_MAX / 4)

struct solver {
    struct array edges;
    struct array chosen; /* Copies of the edges that are being solved for. */
    size_t domains;
    int64_t margin_ns;
    int64_t max_allowance_ns; /* How much of its allowance an edge may be asked to give up. */
    int64_t *scratch;         /* Three values for each domain. */
    struct node *nodes;
};

/* solver_free is due even without memory. */
struct solver solver_for(const struct array *bounds, size_t domains, int64_t margin_ns);
bool solver_has_memory(const struct solver *solver);
void solver_free(struct solver *solver);

/* Bellman-Ford on what the edges want. It either only lowers values or only raises them, and
 * sweeps to and fro so that long chains settle soon. False if the values do not settle. */
bool solver_relax(struct solver *solver, const struct array *edges, bool raise, int64_t *values);

/* Moves the shifts so that the edges keep the greatest share of their margins that they all can. */
void solver_settle(struct solver *solver, int64_t *shifts);
