/* What the order of events says about the clocks, and what follows from it.
 *
 * If something from domain A took L to reach B by the first fits, then at that moment A's clock can
 * be shifted forward against B's by at most L. A negative L shows that the fits are wrong.
 *
 * Two assumptions carry a bound to other moments. The rates of two clocks differ by at most
 * 100 ppm, and that difference wanders by at most 10 ppm to either side. */
#pragma once

#include "util/array.h"

struct bound {
    uint64_t from, to;
    int64_t at_ns, min_ns;
};

/* Shifts are given at evenly spaced moments, as [moment][domain], and run straight between them. */
struct grid {
    size_t domains, moments;
    int64_t start_ns, step_ns;
};

static inline int64_t grid_ns(const struct grid *grid, size_t moment)
{
    return grid->start_ns + (int64_t)moment * grid->step_ns;
}

/* Sorts the bounds, and drops those that others imply. The functions below need this done. */
void bounds_prepare(struct array *bounds);

/* Finds shifts by which everything takes `margin_ns`, or as near to it as can be. Domain 0 stays,
 * and the others move no further than needed. */
void bounds_solve(const struct array *bounds, const struct grid *grid, int64_t margin_ns,
                  int64_t *shifts_ns);

/* The same with one shift for each domain, which holds for the whole run. */
void bounds_solve_steady(const struct array *bounds, size_t domains, int64_t *shifts_ns);

/* The most that any two domains can disagree after these shifts, however they were chosen.
 * Negative if some domain has no bounds in both directions. */
int64_t bounds_error_ns(const struct array *bounds, const struct grid *grid,
                        const int64_t *shifts_ns);
