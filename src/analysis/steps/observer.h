/* Shows the single waits and the legs of the critical path that the summary adds up. */
#pragma once

#include "analysis/waits/waits.h"

/* Waits come first. Both come in the order of their locations, and within a location by time. */
struct observer {
    void (*wait)(void *context, const struct wait_span *wait);
    void (*leg)(void *context, uint64_t location, uint64_t from_ns, uint64_t to_ns); /* Or NULL. */
    void *context;
};

/* Analyses the run again, in the calling thread, and stores nothing. */
int observe_run(const struct run *run, const struct observer *observer, struct error *error);

/* The step that takes the place of finding causes. Reads a spool of struct wait_span. */
void observe_waits(const struct analysis *analysis, struct spool *waits);
