/* What one rank adds to the run's facts. */
#pragma once

#include "analysis/profile/run_facts.h"

/* The rank must have been loaded with its totals. Ranks must come in rising order. */
void facts_add_rank(struct run_facts *facts, struct worker *worker, struct rank *rank);

/* The names of a call site's row. */
struct profile_row site_row(const struct rank *rank, struct symbols *symbols, uint64_t call,
                            uint64_t site);

/* Adds the sizes of the messages that it sent. */
void profile_sizes(const struct rank *rank, struct profile_table *table);
