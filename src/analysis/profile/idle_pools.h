/* Knows the spinning of a library's pool of threads while it has nothing to do, such as OpenBLAS's
 * or TBB's. That is neither work nor a fault. */
#pragma once

#include "analysis/symbols/frames.h"
#include "trace/sample.h"

/* Never on a thread that calls MPI, whose spinning is a part of the call that it made. It uses
 * frames_at. */
bool is_idle_pool(struct frames *frames, const struct sample *sample);

/* Sets each thread's `idle_pool_ns`. */
void idle_pools_measure(struct rank *rank, const struct run *run, struct symbols *symbols);
