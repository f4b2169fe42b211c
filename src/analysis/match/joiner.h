/* Turns a rank's events into whole operations, by joining each request with its completion.
 *
 * Only requests that are open take memory, so one that stays open all run holds nothing up. */
#pragma once

#include "analysis/match/instances.h"
#include "analysis/match/matcher.h"

struct operation_visitor {
    void (*visit)(void *context, const struct operation *operation);
    bool (*go_on)(void *context);
    void *context;
    struct table *carried; /* If set, receives that are still open wait here for the next walk. */

    /* If set, these take the operations in place of `visit`, so that each is written only once. */
    struct matcher *matcher;
    struct instances *instances;
};

/* Visits the operations, in no set order, leaving out cancelled ones and those with no peer. */
void operations_walk(const struct run *run, struct rank *rank,
                     const struct operation_visitor *visitor);
