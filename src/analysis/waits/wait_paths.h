/* Adds up one location's waits by call, call site, and the callers above that site. */
#pragma once

#include "analysis/waits/location.h"

#define MAX_CALLERS 4
#define RECENT_PATHS 61
/* In place of a call's id. A pick-up has its flow's name for a site. */
#define CALL_PATH_FINALIZE UINT64_MAX
#define CALL_PATH_PICK_UP (UINT64_MAX - 1)

struct call_path {
    uint64_t call, site;
    uint64_t callers[MAX_CALLERS]; /* Innermost first, then zeros. Only long calls have any. */
};

struct wait_paths {
    const struct location *location;
    struct table sums;
    uint32_t recent[RECENT_PATHS]; /* By site: a guess at the position of its sum. */
};

void wait_paths_open(struct wait_paths *paths, const struct location *location);

/* Adds the sums to the summary's `causes`. */
void wait_paths_close(struct wait_paths *paths);

/* Returns the key of the path's row, which is the same on all ranks. */
uint64_t wait_paths_add(struct wait_paths *paths, const struct call_path *path, uint64_t wait_ns);
