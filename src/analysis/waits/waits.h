/* Finds each call's wait: from entering it to the latest cause before it returned. */
#pragma once

#include "analysis/waits/edges.h"

#define WAIT_IN_FINALIZE UINT64_MAX

/* In `since_ns`: it is when the two locations last met, whatever other waits have come between. */
#define MET_EXACTLY (UINT64_C(1) << 63)

struct wait_span {
    uint64_t location, cause; /* Who waited, and the location that ended it. */
    uint64_t from_ns, to_ns;
    uint64_t path;     /* The key of its row of ROW_WAIT_PATHS. */
    uint64_t since_ns; /* When all ranks, or the threads of its team, last met before it. */
    uint64_t event;    /* The call that waited, or WAIT_IN_FINALIZE. */
    uint64_t kind;
    uint64_t is_idle; /* That of a relay or a sleeping thread: no loss, but blame passes through. */
    uint64_t unchosen_ns; /* The part of it that is no loss either. See scoped_waits.h. */
};

/* Puts the waits of this worker's ranks into `waits`, and adds their sums to the run's
 * `causes`. `edges` is what edges_deal has put into `for_waits`. */
void waits_find(const struct analysis *analysis, struct sorter *edges, struct spool *waits);
