/* Shows the legs of the critical path, to a running job that asks for it. */
#pragma once

#include "analysis/waits/waits.h"

/* They come in the order of their locations, and within a location by time. */
struct observer {
    void (*leg)(void *context, uint64_t location, uint64_t from_ns, uint64_t to_ns);
    void *context;
};

/* The step that takes the place of finding causes. Reads a spool of struct wait_span. */
void observe_waits(const struct analysis *analysis, struct spool *waits);
