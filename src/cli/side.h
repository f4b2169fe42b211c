/* The runs on one side of a comparison. */
#pragma once

#include "cli/stored.h"

struct side_run {
    const char *path;
    struct stored stored;
};

typedef LIST_OF(struct side_run *) side_runs;

/* Among the `needs`: the runs need not be repeats. */
#define SIDE_OF_ANY_JOBS (1U << 16)

/* Each path is a run, a copy of its summary.json, or a folder of those. The runs must be repeats of
 * one job, and one that comes twice is taken once. side_free is due in either case. */
int side_open(side_runs *side, char *const *paths, size_t count, unsigned needs,
              struct arena *arena, struct error *error);

void side_free(side_runs *side);
