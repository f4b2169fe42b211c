/* Gives things numbers, in a way that a signal handler may use, and tells later which are new.
 *
 * A number is a place in the caller's own array of REGISTRY_PLACES descriptions. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define REGISTRY_PLACES 8192U
#define REGISTRY_FULL UINT32_MAX

/* All zero is an empty one. */
struct registry {
    uint64_t identities[REGISTRY_PLACES];
    bool unpublished[REGISTRY_PLACES];
    bool any_unpublished;
};

/* If `is_new` comes back true, the caller fills in its description and calls registry_ready. */
uint32_t registry_place(struct registry *registry, uint64_t identity, bool *is_new);
void registry_ready(struct registry *registry, uint32_t place);

/* Calls `publish` once for each place that is ready. Not for a signal handler. */
void registry_publish(struct registry *registry, void (*publish)(void *context, uint32_t place),
                      void *context);
