/* The status of a running or unfinished job: the members `deadlock` and `live` of its summary. */
#pragma once

#include "analysis/summary/run_summary.h"
#include "live/watch.h"

/* Sets those two, and no others. */
void job_status_of_watch(const struct watch *watch, struct symbols *symbols,
                         struct run_summary *summary, struct arena *arena);

/* The same for a run that is read only once. `symbols` must already name its code addresses. */
void job_status_of_run(const struct run *run, struct symbols *symbols, struct run_summary *summary,
                       struct arena *arena);
