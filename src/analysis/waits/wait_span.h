/* One wait of one location. */
#pragma once

#include "util/common.h"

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
    int64_t extra_ns; /* It counts for so much more than its length, or less. See estimates.h and
                         scoped_waits.h. */
    uint64_t skip_end_ns; /* If it is set, the two may have met unseen until then. */
};

HOT uint64_t wait_counted_ns(const struct wait_span *wait)
{
    return wait->to_ns - wait->from_ns + (uint64_t)wait->extra_ns;
}

/* For how many like it a wait stands, and at least for itself. */
HOT uint64_t wait_weight(const struct wait_span *wait)
{
    const uint64_t ns = wait->to_ns - wait->from_ns;
    return UNLIKELY(wait->extra_ns > 0) && ns ? (wait_counted_ns(wait) + ns / 2) / ns : 1;
}
