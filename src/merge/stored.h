/* Opens a run for a command that reads it. What a reader gets does not depend on which readers came
 * before: a finished summary is never written again, and a fresh one is given as it is stored. */
#pragma once

#include "analysis/summary/merged.h"

/* Fails for a pruned copy. */
int check_mergeable(const struct run *run, struct error *error);

/* NULL if there is none that can be read. Secrets that an earlier version stored are left out. */
struct run_summary *summary_load(const struct run *run, struct arena *arena);

/* The same for a copy of a run's summary.json, or what `mpiprof report --format json` has printed.
 * It may be a pipe. */
struct run_summary *summary_load_copy(const char *path, struct arena *arena, struct error *error);

/* Loads the stored results, or merges the run if they are missing or could be better. The merge is
 * stored unless the run is `read_only`. Without a summary, `merged->error` says why. merged_free is
 * due in either case. */
void merged_load(const struct run *run, struct merged *merged);
