/* What the files of the Perfetto format share. */
#pragma once

#include "output/common/stack_tree.h"
#include "output/export/perfetto/packets.h"
#include "output/export/timeline/threads.h"

/* The order of the tracks of one thread. Those of values and memory come after all threads'. */
enum track_place {
    PLACE_PHASES,
    PLACE_CALLS,
    PLACE_PAIRS,
    PLACE_SAMPLES,
    PLACES
};

static inline uint32_t track_order(uint64_t thread, enum track_place place)
{
    return (uint32_t)thread * PLACES + place;
}

struct perfetto {
    struct export *export;
    struct packets packets;
    struct links links;
    uint64_t flows, waits; /* The user's, whose ids follow those of the messages. */
    uint64_t track;        /* Where slices go. */

    const struct rank *rank;
    uint64_t rank_track;
    struct stack_tree stacks; /* Its pool has the rank's other names too. */
    struct table object_names;
};

/* For the current rank. It makes a track only if there is something to show. */
void perfetto_write_samples(struct perfetto *perfetto, const struct thread_facts *thread);
