#include "analysis/clock_bounds.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "util/common.h"
#include "util/memory.h"

#define MOST_DRIFT 100e-6
#define MOST_WANDER 10e-6
#define CHOSEN_EDGES 6
#define UNBOUNDED (INT64_MAX / 4)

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

static struct limit drifted(const struct bound *bound, int64_t at_ns)
{
    int64_t allowance_ns = llround(MOST_DRIFT * (double)llabs(at_ns - bound->at_ns));
    return (struct limit){bound->least_ns + allowance_ns, allowance_ns};
}

/* Between two bounds a steady drift cancels, and only the wander has to be allowed for. */
static struct limit between(const struct bound *before, const struct bound *after, int64_t at_ns)
{
    double share = (double)(at_ns - before->at_ns) / (double)(after->at_ns - before->at_ns);
    int64_t allowance_ns = llround(2 * MOST_WANDER * share * (double)(after->at_ns - at_ns));
    int64_t rise_ns = llround(share * (double)(after->least_ns - before->least_ns));
    return (struct limit){before->least_ns + rise_ns + allowance_ns, allowance_ns};
}

static bool on_one_edge(const struct bound *a, const struct bound *b)
{
    return a->from == b->from && a->to == b->to;
}

static int by_edge_and_time(const void *left, const void *right)
{
    const struct bound *a = left;
    const struct bound *b = right;
    if (!on_one_edge(a, b))
        return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->to, b->to);
    return COMPARE(a->at_ns, b->at_ns);
}

/* Whether the last bound kept says nothing that `next` and the one before it do not. */
static bool is_superseded(const struct bound *kept, size_t count, const struct bound *next)
{
    if (!count || !on_one_edge(&kept[count - 1], next))
        return false;
    const struct bound *last = &kept[count - 1];
    return drifted(next, last->at_ns).ns <= last->least_ns ||
           (count > 1 && on_one_edge(last - 1, next) &&
            between(last - 1, next, last->at_ns).ns <= last->least_ns);
}

void bounds_prepare(struct array *bounds)
{
    array_sort(bounds, by_edge_and_time);
    struct bound *all = bounds->items;
    size_t kept = 0;
    for (size_t i = 0; i < bounds->count; i++) {
        if (kept && on_one_edge(&all[kept - 1], &all[i]) &&
            drifted(&all[kept - 1], all[i].at_ns).ns <= all[i].least_ns)
            continue;
        while (is_superseded(all, kept, &all[i]))
            kept--;
        all[kept++] = all[i];
    }
    bounds->count = kept;
}

static struct array edges_of(const struct array *bounds)
{
    struct array edges = ARRAY_OF(struct edge);
    ARRAY_EACH (const struct bound, bound, bounds) {
        struct edge *edge = array_last(&edges);
        if (edge && on_one_edge(edge->first, bound))
            edge->end = bound + 1;
        else
            array_push(&edges, &(struct edge){bound->from, bound->to, bound, bound, bound + 1});
    }
    return edges;
}

/* Moments must come in rising order. */
static void move_edges_to(struct array *edges, int64_t at_ns)
{
    ARRAY_EACH (struct edge, edge, edges) {
        while (edge->next < edge->end && edge->next->at_ns <= at_ns)
            edge->next++;
        if (edge->next == edge->first)
            edge->limit = drifted(edge->next, at_ns);
        else if (edge->next == edge->end) /* What is likely here is left to guess_from_past. */
            edge->limit = (struct limit){drifted(edge->next - 1, at_ns).ns, 0};
        else
            edge->limit = between(edge->next - 1, edge->next, at_ns);
    }
}

struct solver {
    struct array edges;
    struct array chosen; /* Copies of the edges that are being solved for. */
    size_t domains;
    int64_t margin_ns;
    int64_t most_allowance_ns; /* How much of its allowance an edge may be asked to give up. */
    int64_t *scratch;          /* Three values for each domain. */
    struct node {
        size_t moved_by, seen_from; /* Domains, plus one. */
        struct tightest {
            int64_t slack_ns;
            const struct edge *edge;
        } tightest[2][CHOSEN_EDGES]; /* From it and to it, tightest first. */
    } * nodes;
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

/* Bellman-Ford on what the edges want. It either only lowers values or only raises them, and
 * sweeps to and fro so that long chains settle soon. False if the values do not settle. */
static bool relax(struct solver *solver, const struct array *edges, bool raise, int64_t *values)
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
        int64_t spare_ns = LESSER(edge->limit.allowance_ns, solver->most_allowance_ns);
        spare_ns = solver->margin_ns + (share > 0 ? spare_ns : 0);
        edge->wanted_ns = edge->limit.ns - (int64_t)(share * (double)spare_ns);
    }
    const size_t domains = solver->domains;
    int64_t *lowered = memcpy(solver->scratch, guess, domains * sizeof *guess);
    int64_t *raised = memcpy(solver->scratch + domains, guess, domains * sizeof *guess);
    if (!relax(solver, &solver->chosen, false, lowered) ||
        !relax(solver, &solver->chosen, true, raised))
        return false;
    for (size_t i = 0; i < domains; i++)
        shifts[i] = (lowered[i] - lowered[0] + raised[i] - raised[0]) / 2;
    return true;
}

/* Moves the shifts so that the edges keep the greatest share that they all can. */
static void settle(struct solver *solver, int64_t *shifts)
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

static struct solver solver_for(const struct array *bounds, size_t domains, int64_t margin_ns)
{
    return (struct solver){
        .edges = edges_of(bounds),
        .chosen = ARRAY_OF(struct edge),
        .domains = domains,
        .margin_ns = GREATER(margin_ns, 1),
        .scratch = memory_allocate(3 * domains, sizeof(int64_t)),
        .nodes = memory_allocate(domains, sizeof(struct node)),
    };
}

static bool has_memory(const struct solver *solver)
{
    return solver->scratch && solver->nodes;
}

static void solver_free(struct solver *solver)
{
    array_free(&solver->edges);
    array_free(&solver->chosen);
    free(solver->scratch);
    free(solver->nodes);
}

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
    const size_t least_steps =
        (size_t)((double)solver->margin_ns / MOST_WANDER / (double)grid->step_ns) + 1;
    for (size_t domain = 0; domain < grid->domains; domain++) {
        const struct history *history = &histories[domain];
        int64_t *shifts = shifts_ns + domain;
        size_t last = history->last_held;
        size_t steps = LESSER(last - history->first_held, BEST_BASE * least_steps);
        int64_t rise_ns = shifts[last * grid->domains] - shifts[(last - steps) * grid->domains];
        bool carried = last < moment && steps >= least_steps;
        shifts[moment * grid->domains] =
            shifts[(moment - 1) * grid->domains] + (carried ? rise_ns / (int64_t)steps : 0);
    }
}

void bounds_solve(const struct array *bounds, const struct grid *grid, int64_t margin_ns,
                  int64_t *shifts_ns)
{
    struct solver solver = solver_for(bounds, grid->domains, margin_ns);
    memset(shifts_ns, 0, grid->moments * grid->domains * sizeof *shifts_ns);
    struct history *histories = memory_allocate(grid->domains, sizeof *histories);
    for (size_t moment = 0; has_memory(&solver) && histories && moment < grid->moments; moment++) {
        int64_t *shifts = shifts_ns + moment * grid->domains;
        move_edges_to(&solver.edges, grid_ns(grid, moment));
        note_held(&solver, moment, histories);
        if (moment)
            guess_from_past(&solver, grid, histories, moment, shifts_ns);
        /* First all edges draw the shifts to the line between their bounds. Then those whose
         * bounds lie near have the last word. */
        solver.most_allowance_ns = UNBOUNDED;
        settle(&solver, shifts);
        solver.most_allowance_ns = llround(2 * MOST_WANDER * (double)grid->step_ns);
        settle(&solver, shifts);
    }
    free(histories);
    solver_free(&solver);
}

void bounds_solve_steady(const struct array *bounds, size_t domains, int64_t *shifts_ns)
{
    struct solver solver = solver_for(bounds, domains, NS_PER_US);
    memset(shifts_ns, 0, domains * sizeof *shifts_ns);
    ARRAY_EACH (struct edge, edge, &solver.edges) {
        edge->limit.ns = edge->first->least_ns;
        for (const struct bound *bound = edge->first; bound < edge->end; bound++)
            edge->limit.ns = LESSER(edge->limit.ns, bound->least_ns);
    }
    if (has_memory(&solver))
        settle(&solver, shifts_ns);
    solver_free(&solver);
}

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
    relax(solver, &solver->edges, false, above);
    relax(solver, &solver->edges, true, below);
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
    const int64_t wander_ns = llround(2 * MOST_WANDER * (double)grid->step_ns) + 1;
    for (size_t i = (BASE_STEPS + 1) * grid->domains; i < count; i++) {
        struct interval *here = &intervals[forward ? i : count - 1 - i];
        const struct interval last = here[back];
        const struct interval base = here[(BASE_STEPS + 1) * back];
        int64_t high_ns = last.high_ns + (last.high_ns - base.low_ns) / BASE_STEPS + wander_ns;
        int64_t low_ns = last.low_ns + (last.low_ns - base.high_ns) / BASE_STEPS - wander_ns;
        /* Clocks that broke the assumptions are left with what was seen of them. */
        if (low_ns <= here->high_ns && high_ns >= here->low_ns)
            *here =
                (struct interval){GREATER(here->low_ns, low_ns), LESSER(here->high_ns, high_ns)};
    }
}

static int64_t disagreement(size_t domains, const int64_t *shifts, const struct interval *intervals)
{
    int64_t worst_ns = 0;
    int64_t most_ahead_ns = 0;
    int64_t most_behind_ns = 0;
    for (size_t i = 1; i < domains; i++) {
        int64_t ahead_ns = shifts[i] - intervals[i].low_ns;
        int64_t behind_ns = intervals[i].high_ns - shifts[i];
        worst_ns = GREATER(worst_ns, GREATER(ahead_ns + most_behind_ns, behind_ns + most_ahead_ns));
        most_ahead_ns = GREATER(most_ahead_ns, ahead_ns);
        most_behind_ns = GREATER(most_behind_ns, behind_ns);
    }
    return worst_ns;
}

int64_t bounds_error_ns(const struct array *bounds, const struct grid *grid,
                        const int64_t *shifts_ns)
{
    const size_t domains = grid->domains;
    struct solver solver = solver_for(bounds, domains, 0);
    struct interval *intervals = memory_allocate(grid->moments * domains, sizeof *intervals);
    bool bounded = intervals && has_memory(&solver);
    for (size_t moment = 0; bounded && moment < grid->moments; moment++) {
        move_edges_to(&solver.edges, grid_ns(grid, moment));
        bounded =
            find_intervals(&solver, shifts_ns + moment * domains, intervals + moment * domains);
    }
    int64_t worst_ns = -1;
    if (bounded) {
        carry_rates(grid, true, intervals);
        carry_rates(grid, false, intervals);
        for (size_t first = 0; first < grid->moments * domains; first += domains) {
            int64_t error_ns = disagreement(domains, shifts_ns + first, intervals + first);
            worst_ns = GREATER(worst_ns, error_ns);
        }
        /* The clocks also wander between the moments. */
        worst_ns += llround(MOST_WANDER * (double)grid->step_ns / 2);
    }
    free(intervals);
    solver_free(&solver);
    return worst_ns;
}
