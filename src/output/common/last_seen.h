/* Where the threads of a job that has not ended were last seen. Those at one place share a row. */
#pragma once

#include "analysis/summary/run_summary.h"
#include "util/pool.h"

#define MAX_LAST_SEEN_ROWS 16 /* In a report. */

struct last_seen {
    const struct thread_summary *first;
    const char *ranks, *doing, *peers, *tags, *time_s, *mpi_percent;
};

/* The smallest group comes first. Beyond `max_rows`, peers and tags no longer tell groups apart. */
struct array last_seen_rows(const struct live_summary *live, size_t max_rows, struct pool *pool);
