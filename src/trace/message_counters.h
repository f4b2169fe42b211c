/* A rank's message counters: how much went through each channel, and which requests are open.
 *
 * Comparing two ranks' counters tells whether a message is on its way, without reading any of their
 * events. The memory is bounded. */
#pragma once

#include "trace/chunk.h"
#include "trace/heartbeat.h"

struct message_counters {
    struct table channels; /* struct channel_record */
    struct table requests; /* Each begins with a struct request_record. */
    bool crowded;          /* See HEARTBEAT_CROWDED. */
    bool lost;             /* Counting has stopped, for lack of room. */
    struct message_counters_work *work;
};

void message_counters_init(struct message_counters *counters);
void message_counters_free(struct message_counters *counters);

/* Replaces the contents of `copy`. */
void message_counters_copy(struct message_counters *copy, const struct message_counters *counters);

/* Each thread's chunks must be sound, and come in order. Returns how many of the events post or
 * complete something. */
uint64_t message_counters_add_chunk(struct message_counters *counters, const struct chunk *chunk);

/* The request that this event posted. NULL unless it is open. */
struct request_record *message_counters_request(const struct message_counters *counters,
                                                uint64_t event);

/* Writes records for a heartbeat: all of them if they are few or `in_full` is set. Returns the
 * heartbeat_flags that say what was written. */
uint64_t message_counters_write(const struct message_counters *counters, bool in_full,
                                struct buffer *out);

/* The key of a channel. */
static inline struct channel_record channel_key(uint64_t kind, uint64_t communicator, int64_t peer,
                                                int64_t tag)
{
    if (kind == EVENT_COLLECTIVE)
        return (struct channel_record){kind, communicator};
    return (struct channel_record){kind, communicator, peer, (uint64_t)tag % TAG_BUCKETS};
}
