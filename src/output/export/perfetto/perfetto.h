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
    uint64_t flows; /* The user's, whose ids follow those of the messages. */
    uint64_t track; /* Where slices go. */

    const struct rank *rank;
    uint64_t rank_track;
    struct stack_tree stacks; /* Its pool has the rank's other names too. */
    struct table object_names;
};

/* The category, name and arguments that any slice or moment may have. */
void perfetto_describe(struct packets *packets, const struct export_slice *slice);

/* For struct thread_visitor, with a struct perfetto as its context. */
void perfetto_note_moment(void *context, const struct export_slice *moment, int64_t ns);
void perfetto_begin_lane(void *context, const struct laid_span *span);
void perfetto_write_flow(void *context, const struct user_span *flow, const char *name);

/* These two are for the current rank, and make a track only if there is something to show. */
void perfetto_write_samples(struct perfetto *perfetto, const struct thread_facts *thread);
void perfetto_write_memory(struct perfetto *perfetto);
