/* How far a rank's threads have to wait for cores, and what that can cost. */
#pragma once

#include "analysis/model/rank.h"
#include "analysis/model/rank_row.h"

/* The rank must have been given to idle_pools_measure. */
struct contention_row contention_of(const struct rank *rank, uint64_t wall_ns,
                                    uint64_t busy_threads);
