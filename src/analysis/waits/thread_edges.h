/* The rules for calls among a rank's threads. Each such event names its own cause. */
#pragma once

#include "analysis/waits/edges.h"

/* Adds the edges of this worker's ranks. */
void thread_edges_add(struct edges *edges, struct worker *worker);
