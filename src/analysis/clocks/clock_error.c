/* Bounds the error that is left after the shifts. */

#include <math.h>
#include <stdlib.h>

#include "analysis/clocks/clock_solver.h"
#include "util/common.h"
#include "util/memory.h"

/* Where a domain's true shift can lie. */
struct interval {
    int64_t low_ns, high_ns;
};

/* False if some domain has no chain of edges to domain 0, or none from it. */
static bool find_intervals(struct solver *solver, const int64_t *shifts, struct interval *intervals)
{
    /* An edge that is overstepped shows an error at least as large. */
    ARRAY_EACH (struct edge, edge, &solver->edges)
        edge->wanted_ns = llabs(edge->limit.ns - shifts[edge->from] + shifts[edge->to]);
    int64_t *above = solver->scratch;
    int64_t *below = solver->scratch + solver->domains;
    for (size_t i = 0; i < solver->domains; i++) {
        above[i] = i ? UNBOUNDED : 0;
        below[i] = -above[i];
    }
    solver_relax(solver, &solver->edges, false, above);
    solver_relax(solver, &solver->edges, true, below);
    for (size_t i = 0; i < solver->domains; i++) {
        if (above[i] == UNBOUNDED || below[i] == -UNBOUNDED)
            return false;
        intervals[i] = (struct interval){shifts[i] + below[i], shifts[i] + above[i]};
    }
    return true;
}

/* A rate that was measured holds on, give or take the wander. That says more than the greatest
 * drift does beyond a domain's first and last bounds. */
static void carry_rates(const struct grid *grid, bool forward, struct interval *intervals)
{
    enum {
        BASE_STEPS = 16
    };
    const size_t count = grid->moments * grid->domains;
    const ptrdiff_t back = forward ? -(ptrdiff_t)grid->domains : (ptrdiff_t)grid->domains;
    const int64_t wander_ns = llround(2 * MAX_WANDER * (double)grid->step_ns) + 1;
    for (size_t i = (BASE_STEPS + 1) * grid->domains; i < count; i++) {
        struct interval *here = &intervals[forward ? i : count - 1 - i];
        const struct interval last = here[back];
        const struct interval base = here[(BASE_STEPS + 1) * back];
        int64_t high_ns = last.high_ns + (last.high_ns - base.low_ns) / BASE_STEPS + wander_ns;
        int64_t low_ns = last.low_ns + (last.low_ns - base.high_ns) / BASE_STEPS - wander_ns;
        /* Clocks that broke the assumptions are left with what was seen of them. */
        if (low_ns <= here->high_ns && high_ns >= here->low_ns)
            *here = (struct interval){MAX(here->low_ns, low_ns), MIN(here->high_ns, high_ns)};
    }
}

static int64_t disagreement(size_t domains, const int64_t *shifts, const struct interval *intervals)
{
    int64_t worst_ns = 0;
    int64_t max_ahead_ns = 0;
    int64_t max_behind_ns = 0;
    for (size_t i = 1; i < domains; i++) {
        int64_t ahead_ns = shifts[i] - intervals[i].low_ns;
        int64_t behind_ns = intervals[i].high_ns - shifts[i];
        worst_ns = MAX(worst_ns, MAX(ahead_ns + max_behind_ns, behind_ns + max_ahead_ns));
        max_ahead_ns = MAX(max_ahead_ns, ahead_ns);
        max_behind_ns = MAX(max_behind_ns, behind_ns);
    }
    return worst_ns;
}

int64_t bounds_error_ns(const struct array *bounds, const struct grid *grid,
                        const int64_t *shifts_ns)
{
    const size_t domains = grid->domains;
    SCOPED(solver) solver = solver_for(bounds, domains, 0);
    struct interval *intervals = memory_allocate(grid->moments * domains, sizeof *intervals);
    bool bounded = intervals && solver_has_memory(&solver);
    for (size_t moment = 0; bounded && moment < grid->moments; moment++) {
        edges_move_to(&solver.edges, grid_ns(grid, moment));
        bounded =
            find_intervals(&solver, shifts_ns + moment * domains, intervals + moment * domains);
    }
    int64_t worst_ns = -1;
    if (bounded) {
        carry_rates(grid, true, intervals);
        carry_rates(grid, false, intervals);
        for (size_t first = 0; first < grid->moments * domains; first += domains) {
            int64_t error_ns = disagreement(domains, shifts_ns + first, intervals + first);
            worst_ns = MAX(worst_ns, error_ns);
        }
        /* The clocks also wander between the moments. */
        worst_ns += llround(MAX_WANDER * (double)grid->step_ns / 2);
    }
    free(intervals);
    return worst_ns;
}
