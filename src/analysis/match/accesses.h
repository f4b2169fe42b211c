/* Finds the parties of one-sided accesses that wait for something other than a lock: for their
 * target to call MPI, or for another rank to write the place that they keep reading. */
#pragma once

#include "analysis/match/handovers.h"

/* Gets a party whose rank, event and times are still to be taken from the event. */
typedef void party_sender(void *context, const struct event *event, struct party party);

struct accesses {
    party_sender *send;
    void *context;
    const struct rank *rank;
    struct table threads, open;
};

void accesses_open(struct accesses *accesses, const struct rank *rank, party_sender *send,
                   void *context);
void accesses_add(struct accesses *accesses, const struct event *event);
void accesses_close(struct accesses *accesses);
