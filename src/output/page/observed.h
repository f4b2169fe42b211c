/* The waits and the critical path that the analysis finds, kept so that they can be read again. */
#pragma once

#include "analysis/waits/waits.h"
#include "output/report/merge.h"

/* Records that start with their location, in the order of locations and then of time. */
struct replayable {
    struct spool spool;
    struct segment all;
};

struct observed {
    struct replayable waits; /* struct wait_span */
    struct replayable legs;  /* They have only a location and times. */
    bool complete;           /* False for a profile, and for a pruned copy, which lacks causes. */
};

/* Failures go to the worker. */
void observed_open(struct observed *observed, struct worker *worker, const struct merged *merged);
void observed_close(struct observed *observed);

/* Reads them one ahead. */
struct feed {
    struct spool_reader reader;
    const uint64_t *next;
};

void feed_open(struct feed *feed, struct replayable *records);
void feed_advance(struct feed *feed);

/* Skips earlier locations. NULL if this one has no more. */
const void *feed_peek(struct feed *feed, uint64_t location);
