/* What each wait in a thinned trace stands for, by the method of analysis/waits/estimates.h. */
#pragma once

#include "analysis/analysed/slices.h"
#include "analysis/profile/scope.h"

struct wait_scales {
    const struct scope *scope;
    struct chosen_time slices;
    struct table sites;
};

/* For one thread of a rank that was loaded with its totals. */
void wait_scales_open(struct wait_scales *scales, const struct scope *scope, struct analysed *trace,
                      const struct rank *rank, const struct thread_facts *thread);
void wait_scales_free(struct wait_scales *scales);

/* `node` is the one that the wait ends with. */
uint64_t scaled_wait_ns(const struct wait_scales *scales, const struct node *node,
                        const struct node_wait *wait);
