/* Pairs each receive with the send that it matched.
 *
 * MPI lets no message overtake another on its channel, so there the k-th send is the k-th receive
 * in posting order. Both sides are sorted that way at the worker that owns the receiver. */
#pragma once

#include "analysis/engine/sorter.h"
#include "analysis/match/operations.h"

struct channel {
    uint64_t receiver, sender, communicator, tag;
};

/* One side of a message. The channel and the start of the posting call are its key. */
struct message_end {
    struct channel channel;
    struct step posted, completed;
    uint64_t bytes, flags;
    uint64_t probed_by; /* As in struct operation. */
    struct comeback comeback;
};

struct link {
    const struct message_end *send, *receive;
    bool ambiguous;
};

/* The messages that one rank sent to another. */
struct pair {
    uint64_t sender, receiver, messages, bytes;
};

struct message_counts {
    uint64_t linked, linked_bytes, ambiguous;
    uint64_t unmatched_sends, unmatched_receives;
    uint64_t leaving, entering; /* To and from other jobs. */
    uint64_t half_traced;       /* One side was in a pause, or outside the trace window. */
};

struct matcher {
    struct worker *worker;
    struct sorter sends, receives;
    struct table unknown; /* Receives that may have taken a message, by their pattern. */
    struct message_counts counts;
};

void matcher_open(struct matcher *matcher, struct worker *worker);
void matcher_close(struct matcher *matcher);

/* Describes one rank's send or receive. */
HOT void message_end_set(struct message_end *end, uint32_t rank, const struct operation *operation)
{
    const uint64_t peer = (uint64_t)operation->peer;
    const bool sends = operation->kind == EVENT_SEND;
    end->channel = (struct channel){sends ? peer : rank, sends ? rank : peer,
                                    operation->communicator, (uint64_t)operation->tag};
    copy_words(&end->posted, &operation->posted, sizeof end->posted);
    copy_words(&end->completed, &operation->completed, sizeof end->completed);
    copy_words(&end->comeback, &operation->comeback, sizeof end->comeback);
    end->bytes = operation->bytes;
    end->flags = operation->flags;
    end->probed_by = operation->probed_by;
}

void matcher_add_send(struct matcher *matcher, const struct message_end *send);
void matcher_add_receive(struct matcher *matcher, const struct message_end *receive);

struct match_visitor {
    void (*link)(void *context, const struct link *link);
    void (*pair)(void *context, const struct pair *pair); /* Counts unmatched sends too. */
    void *context;
    unlinked_visitor *unlinked;
};

/* Visits all in the order of their channels, and fills in the counts. */
void matcher_run(struct matcher *matcher, const struct match_visitor *visitor);
