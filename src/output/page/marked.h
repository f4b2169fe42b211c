/* What the user marked with two ends, as analysis/match/spans.h gives it, put in the order of
 * beginnings.
 */
#pragma once

#include "analysis/engine/pages.h"
#include "analysis/engine/spool.h"

struct source;
struct thread_walk;

struct marked {
    struct spool spans; /* In the order of locations. */
    struct spool_reader *reader;
    const struct kept_span *next;
    struct pages texts;
    uint64_t text_bytes;
};

/* Keeps those of the source's ranks and time. Failures go to its worker. */
void marked_open(struct marked *marked, struct source *source);
void marked_close(struct marked *marked);

/* Due before each walk through the locations. */
void marked_rewind(struct marked *marked);

/* Emits one location's, each on the highest row that is free when it begins. */
void marked_emit(struct thread_walk *walk);
