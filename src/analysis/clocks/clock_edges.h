/* The bounds between each two domains, and what they allow at any one moment. */
#pragma once

#include "analysis/clocks/clock_bounds.h"

#define MAX_DRIFT 100e-6
#define MAX_WANDER 10e-6

/* What holds at one moment: shift[from] - shift[to] <= ns. */
struct limit {
    int64_t ns;
    int64_t allowance_ns; /* How far below `ns` the limit is likely to be. */
};

/* The bounds from one domain to another. */
struct edge {
    uint64_t from, to;
    const struct bound *next, *first, *end;
    struct limit limit;
    int64_t wanted_ns; /* The limit, less some margin. */
};

/* An array of struct edge, which point into `bounds`. */
struct array edges_of(const struct array *bounds);

/* Sets each edge's limit. Moments must come in rising order. */
void edges_move_to(struct array *edges, int64_t at_ns);
