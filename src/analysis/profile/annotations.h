/* What a rank's totals say of its annotations. The rank must have been loaded with them. */
#pragma once

#include "analysis/model/profile_table.h"
#include "analysis/model/rank.h"

/* Adds regions and intervals. Pairs come from the sums of their times, unless `pairs_joined`. */
void profile_regions(const struct rank *rank, bool pairs_joined, struct profile_table *table);

/* Adds events, values, phases, flows and counters. */
void profile_annotations(const struct rank *rank, struct profile_table *table);

void warn_of_annotations(struct warnings *warnings, const struct rank *rank);

/* A region of which only the count and the time are known. */
static inline struct profile_row pair_row(const char *name, uint64_t calls, uint64_t ns)
{
    return (struct profile_row){
        .kind = ROW_REGIONS, .name = name, .calls = calls, .total_ns = ns, .self_ns = ns};
}
