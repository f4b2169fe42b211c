/* Where a running or unfinished job stands: the members `deadlock` and `live` of its summary. */
#pragma once

#include "analysis/summary/run_summary.h"
#include "live/watch.h"

/* Sets those two, and no others. */
void standing_of_watch(const struct watch *watch, struct symbols *symbols,
                       struct run_summary *summary, struct arena *arena);

/* The same for a run that is looked at once, and whose code addresses have their names. */
void standing_of_run(const struct run *run, struct symbols *symbols, struct run_summary *summary,
                     struct arena *arena);
