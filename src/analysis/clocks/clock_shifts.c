/* Solves for the shifts, one moment after another. */

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/clocks/clock_solver.h"
#include "util/common.h"
#include "util/memory.h"

/* The moments at which a domain lay between bounds in both directions, and so had a known rate. */
struct history {
    size_t first_held, last_held, held_count;
    bool held_from, held_to;
};

static void note_held(const struct solver *solver, size_t moment, struct history *histories)
{
    ARRAY_EACH (const struct edge, edge, &solver->edges) {
        bool holds = edge->next != edge->first && edge->next != edge->end;
        histories[edge->from].held_from |= holds;
        histories[edge->to].held_to |= holds;
    }
    for (struct history *history = histories; history < histories + solver->domains; history++) {
        if (history->held_from && history->held_to) {
            history->first_held = history->held_count++ ? history->first_held : moment;
            history->last_held = moment;
        }
        history->held_from = history->held_to = false;
    }
}

/* The best guess for a moment is the one before it, moved on at the latest rate known. A rate
 * needs a base so long that an error of one margin in it matters less than the wander. */
static void guess_from_past(const struct solver *solver, const struct grid *grid,
                            const struct history *histories, size_t moment, int64_t *shifts_ns)
{
    enum {
        BEST_BASE = 10 /* Times the least. */
    };
    const size_t min_steps =
        (size_t)((double)solver->margin_ns / MAX_WANDER / (double)grid->step_ns) + 1;
    for (size_t domain = 0; domain < grid->domains; domain++) {
        const struct history *history = &histories[domain];
        int64_t *shifts = shifts_ns + domain;
        size_t last = history->last_held;
        size_t steps = MIN(last - history->first_held, BEST_BASE * min_steps);
        int64_t rise_ns = shifts[last * grid->domains] - shifts[(last - steps) * grid->domains];
        bool carried = last < moment && steps >= min_steps;
        shifts[moment * grid->domains] =
            shifts[(moment - 1) * grid->domains] + (carried ? rise_ns / (int64_t)steps : 0);
    }
}

void bounds_solve(const struct array *bounds, const struct grid *grid, int64_t margin_ns,
                  int64_t *shifts_ns)
{
    SCOPED(solver) solver = solver_for(bounds, grid->domains, margin_ns);
    memset(shifts_ns, 0, grid->moments * grid->domains * sizeof *shifts_ns);
    struct history *histories = memory_allocate(grid->domains, sizeof *histories);
    for (size_t moment = 0; solver_has_memory(&solver) && histories && moment < grid->moments;
         moment++) {
        int64_t *shifts = shifts_ns + moment * grid->domains;
        edges_move_to(&solver.edges, grid_ns(grid, moment));
        note_held(&solver, moment, histories);
        if (moment)
            guess_from_past(&solver, grid, histories, moment, shifts_ns);
        /* First all edges draw the shifts to the line between their bounds. Then those whose
         * bounds lie near have the last word. */
        solver.max_allowance_ns = UNBOUNDED;
        solver_settle(&solver, shifts);
        solver.max_allowance_ns = llround(2 * MAX_WANDER * (double)grid->step_ns);
        solver_settle(&solver, shifts);
    }
    free(histories);
}

void bounds_solve_steady(const struct array *bounds, size_t domains, int64_t *shifts_ns)
{
    SCOPED(solver) solver = solver_for(bounds, domains, NS_PER_US);
    memset(shifts_ns, 0, domains * sizeof *shifts_ns);
    ARRAY_EACH (struct edge, edge, &solver.edges) {
        edge->limit.ns = edge->first->min_ns;
        for (const struct bound *bound = edge->first; bound < edge->end; bound++)
            edge->limit.ns = MIN(edge->limit.ns, bound->min_ns);
    }
    if (solver_has_memory(&solver))
        solver_settle(&solver, shifts_ns);
}
