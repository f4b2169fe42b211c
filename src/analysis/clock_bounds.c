#include "analysis/clock_bounds.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "util/common.h"
#include "util/memory.h"

#define MOST_ROUNDS 64
#define NS_PER_DRIFTED_NS 500000
#define UNBOUNDED (INT64_MAX / 4)

struct span {
    const struct bound *first, *end;
};

/* Bellman-Ford on shift[from] - shift[to] <= least - margin. It either only lowers shifts or only
 * raises them. False if they do not settle, which means that no shifts can keep the margin. */
static bool relax(struct span span, size_t domains, int64_t margin_ns, bool raise, int64_t *shifts)
{
    for (size_t round = 0; round <= LESSER(domains, MOST_ROUNDS); round++) {
        bool settled = true;
        for (const struct bound *bound = span.first; bound < span.end; bound++) {
            int64_t excess = shifts[bound->from] - shifts[bound->to] - bound->least_ns + margin_ns;
            if (excess <= 0)
                continue;
            settled = false;
            if (raise)
                shifts[bound->to] += excess;
            else
                shifts[bound->from] -= excess;
        }
        if (settled)
            return true;
    }
    return false;
}

/* Ever lower: halves down to zero, then doubles below it. */
static int64_t lower_margin(int64_t margin_ns)
{
    enum {
        STEP_NS = 250
    };
    if (margin_ns > 0)
        return margin_ns > STEP_NS ? margin_ns / 2 : 0;
    return margin_ns ? margin_ns + margin_ns / 2 : -STEP_NS;
}

/* The mean of the solution from below and the one from above is one too, and favours no side. */
static void solve_window(struct span span, size_t domains, int64_t margin_ns, int64_t *shifts,
                         int64_t *scratch)
{
    int64_t *lowered = scratch;
    int64_t *raised = scratch + domains;
    for (; margin_ns > -UNBOUNDED; margin_ns = lower_margin(margin_ns)) {
        memcpy(lowered, shifts, domains * sizeof *shifts);
        memcpy(raised, shifts, domains * sizeof *shifts);
        if (relax(span, domains, margin_ns, false, lowered) &&
            relax(span, domains, margin_ns, true, raised)) {
            for (size_t i = 0; i < domains; i++)
                shifts[i] = (lowered[i] - lowered[0] + raised[i] - raised[0]) / 2;
            return;
        }
    }
}

void bounds_solve(const struct bounds *bounds, int64_t margin_ns, int64_t *shifts_ns)
{
    const size_t domains = bounds->domains;
    int64_t *scratch = memory_allocate(2 * domains, sizeof *scratch);
    memset(shifts_ns, 0, bounds->windows * domains * sizeof *shifts_ns);
    size_t next = 0;
    for (size_t window = 0; scratch && window < bounds->windows; window++) {
        /* An offset wanders, so the best guess for a window is the one before it. */
        int64_t *shifts = shifts_ns + window * domains;
        if (window)
            memcpy(shifts, shifts - domains, domains * sizeof *shifts);
        size_t end = array_count_up_to(bounds->sorted, window);
        if (next < end)
            solve_window(
                (struct span){array_at(bounds->sorted, next), array_at(bounds->sorted, end)},
                domains, margin_ns, shifts, scratch);
        next = end;
    }
    free(scratch);
}

static bool lower_to(int64_t *value, int64_t candidate)
{
    if (candidate >= *value)
        return false;
    *value = candidate;
    return true;
}

/* `limits` is [window][domain]: how far ahead of domain 0, or behind it, a domain can be. */
static bool spread_limits(const struct bounds *bounds, bool ahead, int64_t *limits)
{
    const size_t domains = bounds->domains;
    const size_t count = bounds->windows * domains;
    const int64_t drift_ns = bounds->window_ns / NS_PER_DRIFTED_NS;
    bool changed = false;
    ARRAY_EACH (const struct bound, bound, bounds->sorted) {
        int64_t *row = limits + bound->window * domains;
        int64_t slack_ns = llabs(bound->least_ns) + drift_ns;
        changed |= ahead ? lower_to(&row[bound->to], row[bound->from] + slack_ns)
                         : lower_to(&row[bound->from], row[bound->to] + slack_ns);
    }
    for (size_t i = domains; i < count; i++)
        changed |= lower_to(&limits[i], limits[i - domains] + drift_ns);
    for (size_t i = count; i-- > domains;)
        changed |= lower_to(&limits[i - domains], limits[i] + drift_ns);
    return changed;
}

int64_t bounds_error_ns(const struct bounds *bounds)
{
    const size_t count = bounds->windows * bounds->domains;
    int64_t *limits = memory_allocate(count, sizeof *limits);
    int64_t worst_ns = limits ? 0 : UNBOUNDED;
    for (int ahead = 0; limits && ahead < 2; ahead++) {
        for (size_t i = 0; i < count; i++)
            limits[i] = i % bounds->domains ? UNBOUNDED : 0;
        for (size_t round = 0; round <= bounds->domains && spread_limits(bounds, ahead, limits);)
            round++;
        for (size_t i = 0; i < count; i++)
            worst_ns = GREATER(worst_ns, limits[i]);
    }
    free(limits);
    return worst_ns < UNBOUNDED ? worst_ns : -1;
}
