/* Thins the streams of a built run, as the recorder does when they reach the size cap. */
#pragma once

#include "trace/run.h"

struct thinning_wish {
    double share; /* Of the run's time. */
    uint64_t slices, long_events;
    uint64_t sample_ns;
    double whole_end; /* The share of the stream that stays as it is. */
};

void thin_rank(const struct run *run, uint32_t rank, struct thinning_wish wish);
void thin_run(const struct run *run, struct thinning_wish wish);

/* Of any one rank. */
uint64_t most_events(const struct run *run);

/* What keeps about this share of the events. */
struct thinning_wish wish_for_share(const struct run *run, double share);
