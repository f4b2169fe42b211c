/* Writes the part of a rank's stream that lies in a window of time.
 *
 * Links come from counting, so a message or collective must count on all sides or on none. Those
 * that are not certainly linked within the window keep their events, with PEER_OUTSIDE as peer. */
#pragma once

#include "query/prune.h"

struct excerpt {
    const struct run *run;
    struct window window;
    bool whole_time;
    struct graph graph;  /* These two only for a part of the time. */
    struct pages linked; /* A byte for each position: whether the event keeps its link. */
    struct error *error;
};

/* Failures of all three go to `error`. */
void excerpt_open(struct excerpt *excerpt, const struct run *run, struct merged *merged,
                  struct window window, struct error *error);
void excerpt_write(struct excerpt *excerpt, uint32_t rank, const struct run *copy);
void excerpt_close(struct excerpt *excerpt);
