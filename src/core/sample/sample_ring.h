/* Hands samples from one writer to one reader, without a lock. Safe in a signal handler. */
#pragma once

#include "trace/sample.h"

struct sample_ring {
    uint64_t *words;
    uint64_t size; /* A power of two. */
    uint64_t written, taken;
};

/* With a full ring the sample is lost. */
void sample_ring_put(struct sample_ring *ring, const struct sample *sample);

/* The time of the oldest sample, or UINT64_MAX if there is none. */
uint64_t sample_ring_next_ticks(const struct sample_ring *ring);

/* Takes the oldest sample. There must be one. */
void sample_ring_take(struct sample_ring *ring, struct sample *sample);
