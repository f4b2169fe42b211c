/* The bytes that a member of a collective sent and received, as Score-P counts them: as if each
 * block went straight to each rank that needs it, which is the sender too unless it works in place.
 */
#pragma once

#include <otf2/otf2.h>

#include "output/export/timeline/slices.h"

/* `posted` is the action that posted it, or NULL if that is not at hand. What the trace does not
 * tell is zero. */
struct collective_traffic collective_traffic(const struct rank *rank, OTF2_CollectiveOp operation,
                                             const struct event_link *link,
                                             const struct action *posted);
