/* Adds up one location's waits by call, call site, and the callers above that site. */
#pragma once

#include "analysis/waits/location.h"
#include "util/words.h"

#define MAX_CALLERS 4
#define RECENT_PATHS 64
/* In place of a call's id. A pick-up has its flow's name for a site. */
#define CALL_PATH_FINALIZE UINT64_MAX
#define CALL_PATH_PICK_UP (UINT64_MAX - 1)

struct call_path {
    uint64_t call, site;
    uint64_t callers[MAX_CALLERS]; /* Innermost first, then zeros. Only long calls have any. */
};

struct path_sum {
    struct call_path path;
    struct profile_row row;
    uint64_t long_calls;
};

struct wait_paths {
    const struct location *location;
    struct table sums;
    struct frames frames;
    struct path_sum *recent[RECENT_PATHS]; /* By a hash of the site. */
};

void wait_paths_open(struct wait_paths *paths, const struct location *location);

/* Adds the sums to the run's `causes`. */
void wait_paths_close(struct wait_paths *paths);

/* Gives a path its callers from the stack of a long call. Inside a library, those are the function
 * that the user's code called, and that code. */
void wait_paths_take_stack(struct wait_paths *paths, struct call_path *path, const uint64_t *stack,
                           size_t depth);

/* NULL without memory. */
struct path_sum *wait_paths_look_up(struct wait_paths *paths, struct call_path path);

/* Returns the key of the path's row, which is the same on all ranks. */
HOT uint64_t wait_paths_add(struct wait_paths *paths, const struct call_path *path,
                            uint64_t wait_ns)
{
    struct path_sum **guess = &paths->recent[(path->site ^ path->site >> 6) % RECENT_PATHS];
    struct path_sum *sum = *guess;
    if (UNLIKELY(!sum ||
                 !are_same_words(&sum->path, path, offsetof(struct call_path, callers[1])) ||
                 (path->callers[0] && !are_same_words(&sum->path, path, sizeof *path))) &&
        !(sum = *guess = wait_paths_look_up(paths, *path)))
        return 0;
    sum->row.calls++;
    sum->row.total_ns += wait_ns;
    return sum->row.key;
}
