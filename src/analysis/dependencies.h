/* What a message or a hand-over may make a call wait for. Waits and replays both start from these.
 */
#pragma once

#include "analysis/handovers.h"
#include "analysis/matcher.h"

/* Of two enabling events at the same moment, the kind that comes first here counts. */
enum wait_kind {
    WAIT_LATE_SENDER,
    WAIT_LATE_RECEIVER,
    WAIT_COLLECTIVE,
    WAIT_NEIGHBOURHOOD,
    WAIT_ONE_SIDED,
    WAIT_LOCK,
    WAIT_HAND_OFF,
    WAIT_LATE_PROGRESS,
    WAIT_FINALIZE,
    WAIT_KINDS
};

/* One call may have waited for another to be entered. */
struct dependency {
    enum wait_kind kind;
    bool needed; /* It cannot have returned before that, whatever clocks say. */
    uint64_t rank, event;
    uint64_t from_ticks,
        to_ticks; /* It did not wait before the first, and returned at the second. */
    uint64_t cause_rank, cause_event, cause_ticks;
};

#define MOST_LINK_DEPENDENCIES 7

/* Returns how many there are. */
size_t link_dependencies(const struct link *link, const struct timeline *timeline,
                         struct dependency found[MOST_LINK_DEPENDENCIES]);

/* False if the hand-over makes nothing wait. */
bool handover_dependency(const struct handover *handover, struct dependency *found);
