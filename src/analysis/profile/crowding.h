/* Warns of placements that cost time: ranks that are not bound, and ranks that share cores. */
#pragma once

#include "analysis/profile/run_facts.h"

/* `ranks` holds struct rank_row. */
void warn_of_crowding(const struct array *ranks, struct warnings *warnings);

/* Those that cannot have a core each, as a set of util/ranges.h that the caller frees. */
struct array ranks_sharing_cores(const struct array *ranks);

/* Whether more of its threads contend than it has processors. */
bool threads_are_crowded(const struct rank_row *row);
