/* What a rank's totals say of its annotations. The rank must have been loaded with them. */
#pragma once

#include "analysis/model/rank.h"
#include "analysis/model/tally.h"

/* Adds regions and intervals. Pairs come from the sums of their times, unless `pairs_joined`. */
void regions_tally(const struct rank *rank, bool pairs_joined, struct tally *tally);

/* Adds events, values, phases, flows and counters. */
void annotations_tally(const struct rank *rank, struct tally *tally);

void warn_of_annotations(struct warnings *warnings, const struct rank *rank);

/* A region of which only the count and the time are known. */
static inline struct tally_row pair_row(const char *name, uint64_t calls, uint64_t ns)
{
    return (struct tally_row){
        .kind = TALLY_REGIONS, .name = name, .calls = calls, .total_ns = ns, .self_ns = ns};
}
