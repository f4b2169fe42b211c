/* What numbered events add to a rank's totals, and which of their pairs do not match up. */
#pragma once

#include "analysis/model/rank.h"

/* The last step of loading a rank's totals. Does nothing for a rank without such events. */
void mpe_ids_recount(struct rank *rank, const struct run *run);

/* These take a rank with its totals. For the first, the run must have its numbering. */
void mpe_ids_add_strays(struct table *descriptions, struct rank *rank, const struct run *run);
void warn_of_mpe_ids(struct warnings *warnings, const struct rank *rank);
