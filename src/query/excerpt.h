/* Writes the part of a rank's stream that lies in a window of time.
 *
 * Links come from counting, so a message or collective must count on all sides or on none. Those
 * that are not certainly linked within the window keep their events, with PEER_OUTSIDE as peer. So
 * do their probes, and the end of a pair or flow whose beginning is not kept. */
#pragma once

#include "analysis/engine/pages.h"
#include "query/selection.h"

/* Writes the streams of the chosen ranks into `copy`. */
void excerpt_write(const struct selection *selection, const struct run *copy, struct error *error);

/* The rest is for the two files of this module. */

enum fate {
    FATE_NONE, /* It is no end of a link, or one that has no data to take. */
    FATE_KEPT,
    FATE_CUT,
};

struct excerpt {
    const struct run *run;
    struct window window;
    struct analysed trace; /* These two only for a part of the time. */
    struct pages linked;   /* An enum fate for each position, as a byte. */
    struct error *error;
};

/* Only for a part of the time. */
static inline int64_t excerpt_ns(const struct excerpt *excerpt, uint64_t rank, uint64_t ticks)
{
    return timeline_ns(excerpt->trace.source.timeline, rank, ticks);
}

static inline bool excerpt_holds(const struct excerpt *excerpt, uint64_t rank, uint64_t ticks)
{
    return window_holds(excerpt->window, excerpt_ns(excerpt, rank, ticks));
}

void excerpt_find_links(struct excerpt *excerpt);
