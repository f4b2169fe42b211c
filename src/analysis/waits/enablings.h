/* The events on other threads that a call may have waited for.
 *
 * They are noted while messages and collectives are linked, and get their times afterwards, when
 * those links have corrected the clocks. */
#pragma once

#include "analysis/match/dependencies.h"
#include "analysis/waits/location.h"

enum enabling_flags {
    ENABLING_NEEDED = 1 << 0, /* The call cannot have returned before it, whatever clocks say. */
    ENABLING_GLOBAL = 1 << 1, /* At this moment all ranks of the job were in the same call. */
};

struct enabling {
    uint64_t rank, event; /* The call that may have waited, or a part of it. The key. */
    uint64_t cause;       /* A location. */
    uint64_t time;        /* In its ticks. */
    uint64_t kind, flags;
};

struct enablings {
    const struct timeline *timeline;
    const struct worker *worker;
    struct spool for_others, arrivals;
    struct sorter sorted; /* Those of this worker's ranks. */
};

void enablings_open(struct enablings *enablings, struct worker *worker,
                    const struct timeline *timeline);
void enablings_close(struct enablings *enablings);

void enablings_add_link(struct enablings *enablings, const struct link *link);
void enablings_add_handover(struct enablings *enablings, const struct handover *handover);
void enablings_add_instance(struct enablings *enablings, const struct instance *instance);

/* Collective. Puts each struct enabling into `sorted` at the worker that owns its rank. */
void enablings_deal(struct enablings *enablings, const struct analysis *analysis);
