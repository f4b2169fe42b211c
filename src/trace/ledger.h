/* A rank's accounts with the others: how much went through each channel, and what is still open.
 *
 * Two ranks' ledgers tell whether a message is on its way, without any of their events. The memory
 * is bounded. */
#pragma once

#include "trace/chunk.h"
#include "trace/pulse.h"

struct ledger {
    struct table channels; /* struct channel_record */
    struct table requests; /* Each begins with a struct request_record. */
    bool crowded;          /* See PULSE_CROWDED. */
    bool lost;             /* It has given up, for lack of room. */
    struct ledger_work *work;
};

void ledger_init(struct ledger *ledger);
void ledger_free(struct ledger *ledger);

/* Replaces the contents of `copy`. */
void ledger_copy(struct ledger *copy, const struct ledger *ledger);

/* Each thread's chunks must be sound, and come in order. Returns how many of the events post or
 * complete something. */
uint64_t ledger_add_chunk(struct ledger *ledger, const struct chunk *chunk);

/* The request that this event posted. NULL unless it is open. */
struct request_record *ledger_request(const struct ledger *ledger, uint64_t event);

/* Writes records for a pulse: all of them if they are few or `in_full` is set. Returns the
 * pulse_flags that say what was written. */
uint64_t ledger_write(const struct ledger *ledger, bool in_full, struct buffer *out);

/* The key of a channel. */
static inline struct channel_record channel_key(uint64_t kind, uint64_t communicator, int64_t peer,
                                                int64_t tag)
{
    if (kind == EVENT_COLLECTIVE)
        return (struct channel_record){kind, communicator};
    return (struct channel_record){kind, communicator, peer, (uint64_t)tag % TAG_BUCKETS};
}
