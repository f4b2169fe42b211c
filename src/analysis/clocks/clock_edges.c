#include "analysis/clocks/clock_edges.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include "util/common.h"

static struct limit drifted(const struct bound *bound, int64_t at_ns)
{
    int64_t allowance_ns = llround(MAX_DRIFT * (double)llabs(at_ns - bound->at_ns));
    return (struct limit){bound->min_ns + allowance_ns, allowance_ns};
}

/* Between two bounds a steady drift cancels, and only the wander has to be allowed for. */
static struct limit between(const struct bound *before, const struct bound *after, int64_t at_ns)
{
    double share = (double)(at_ns - before->at_ns) / (double)(after->at_ns - before->at_ns);
    int64_t allowance_ns = llround(2 * MAX_WANDER * share * (double)(after->at_ns - at_ns));
    int64_t rise_ns = llround(share * (double)(after->min_ns - before->min_ns));
    return (struct limit){before->min_ns + rise_ns + allowance_ns, allowance_ns};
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
    return drifted(next, last->at_ns).ns <= last->min_ns ||
           (count > 1 && on_one_edge(last - 1, next) &&
            between(last - 1, next, last->at_ns).ns <= last->min_ns);
}

void bounds_prepare(struct array *bounds)
{
    array_sort(bounds, by_edge_and_time);
    struct bound *all = bounds->items;
    size_t kept = 0;
    for (size_t i = 0; i < bounds->count; i++) {
        if (kept && on_one_edge(&all[kept - 1], &all[i]) &&
            drifted(&all[kept - 1], all[i].at_ns).ns <= all[i].min_ns)
            continue;
        while (is_superseded(all, kept, &all[i]))
            kept--;
        all[kept++] = all[i];
    }
    bounds->count = kept;
}

struct array edges_of(const struct array *bounds)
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

void edges_move_to(struct array *edges, int64_t at_ns)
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
