/* Finds the calling contexts of one thread's samples, and keeps their number small.
 *
 * All samples are seen first. A context that has next to none of them then gives up its outer
 * callers, and if need be all. */
#pragma once

#include "analysis/profile/contexts.h"
#include "analysis/symbols/frames.h"

struct sampled_contexts {
    struct frames frames;
    struct contexts seen;
    struct table sightings;
    uint64_t sampled_ns[2]; /* Running, and blocked. */
    struct contexts *kept;
};

/* Those that are kept go into `kept`. */
void sampled_contexts_open(struct sampled_contexts *sampled, const struct rank *rank,
                           struct symbols *symbols, struct contexts *kept);
void sampled_contexts_close(struct sampled_contexts *sampled);

/* Takes a sample that has a stack. Returns the key for the next function. */
uint64_t sampled_contexts_see(struct sampled_contexts *sampled, const struct sample *sample);

/* The context that such a sample counts for, valid until `kept` grows. NULL without memory. */
const struct context *sampled_contexts_keep(struct sampled_contexts *sampled, uint64_t key);
