/* What the analysis of one epoch of a running job leaves to the next, so that links stay right.
 *
 * All ranks meet between epochs, so nothing in one can end a wait in another. Only places in the
 * order of a channel have to be kept. */
#pragma once

#include "util/table.h"

#define MAX_CARRIED_MESSAGES 262144

struct carry {
    struct table receives; /* Open requests, as operations_walk keeps them. Zeros at first. */
    struct array lone_sends, lone_receives; /* struct message_end */
    struct table collectives, handovers;    /* struct sequence */
};

/* How many there have been under a key. */
struct sequence {
    uint64_t key, count;
};

/* How many came before this one. */
static inline uint64_t next_in_sequence(struct table *sequences, uint64_t key)
{
    struct sequence *sequence = table_get(sequences, &key);
    return sequence ? sequence->count++ : 0;
}
