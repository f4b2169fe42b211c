/* What the order of events says about the clocks, window by window, and what follows from it.
 *
 * If everything from domain A took at least L to reach B, by the present fits, then A's clock can
 * move forward against B's by at most L. A negative L shows that the fits are wrong. */
#pragma once

#include "util/array.h"

struct bound {
    uint64_t window, from, to;
    int64_t least_ns;
};

struct bounds {
    const struct array *sorted; /* struct bound, by window. */
    size_t domains, windows;
    int64_t window_ns;
};

/* Finds how far to move each domain in each window, no further than needed, so that everything
 * takes `margin_ns` or as near to it as can be. Domain 0 stays. `shifts_ns` is [window][domain]. */
void bounds_solve(const struct bounds *bounds, int64_t margin_ns, int64_t *shifts_ns);

/* The most that any domain can be off from domain 0, if clocks drift apart by no more than
 * 2 ppm beyond their fits. Negative if some domain has no bounds in both directions. */
int64_t bounds_error_ns(const struct bounds *bounds);
