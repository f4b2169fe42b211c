/* Follows one thread's pair markers, and adds up each region's time.
 *
 * A region's total runs while it is open at all, so recursion is not counted twice. Its self time
 * runs while it is the latest begun of those open. Both hold for pairs that cross. */
#pragma once

#include "trace/schema.h"

struct region_state {
    struct region_total total;
    uint64_t depth;
    uint64_t unstacked; /* Instances begun while the stack was full. */
    uint64_t early;     /* Open instances from before MPI_Init, which may well outlast the run. */
    uint64_t since_ticks;
    uint64_t uncounted; /* Open instances that were begun in a pause. */
    uint64_t paused_at_ticks;
    uint64_t visited_call; /* For regions_first_visit. */
};

struct regions {
    struct table states; /* struct region_state */
    struct array stack;  /* Identities, outermost first. */
    uint64_t last_ticks;
    uint16_t guesses[64]; /* By an identity's low bits, where in `states` it may be. */
};

void regions_init(struct regions *regions);
void regions_free(struct regions *regions);

/* Into regions that are still empty. */
void regions_copy(struct regions *copy, const struct regions *regions);

void regions_begin(struct regions *regions, uint64_t identity, uint64_t ticks, bool early);
void regions_end(struct regions *regions, uint64_t identity, uint64_t ticks);

/* For a begin in a pause. It counts as a call only if the region's clock moves before its end. */
void regions_begin_paused(struct regions *regions, uint64_t identity, uint64_t ticks, bool early);

/* Ends all that is still open, and counts it as unclosed. */
void regions_close_all(struct regions *regions, uint64_t ticks);

/* Whether the innermost region is an instance that this has not been asked of before. */
bool regions_first_visit(struct regions *regions);

/* Zero outside any region. */
uint64_t regions_innermost(const struct regions *regions);
