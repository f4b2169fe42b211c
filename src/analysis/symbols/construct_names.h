/* Names the OpenMP constructs that lie in a stripped library's unnamed code. */
#pragma once

#include "analysis/symbols/frames.h"

/* Gives each the exported function that forks its region, where samples or events show that. The
 * names go to the rank's `forks`, which must already continue its workers' stacks. */
void name_constructs(struct rank *rank, const struct run *run, struct frames *frames);

/* The site of the region that a thread is in after a call among threads, or zero if that is not
 * known. A fold may hide the start of any other. */
static inline uint64_t region_after(const struct signature *call, uint64_t region)
{
    if (call->kind == EVENT_SYNC_FOLD || !(call->flags & FLAG_IN_TEAM))
        return 0;
    return call->call == CALL_OMP_FORK || call->call == CALL_OMP_IDLE || call->call == CALL_OMP_JOIN
               ? call->site
               : region;
}
