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

#define MESSAGE_KEY_WORDS 6
#define END_FIELD(row, field) ROW_FIELD(row, struct message_end, field)

struct link {
    const struct message_end *send, *receive;
    bool ambiguous;
};

/* Links of one channel, as rows of struct message_end. There is one at least. */
struct link_batch {
    const uint64_t *const *sends, *const *receives;
    const bool *ambiguous;
    size_t count;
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
    end->posted = operation->posted;
    end->completed = operation->completed;
    end->comeback = operation->comeback;
    end->bytes = operation->bytes;
    end->flags = operation->flags;
    end->probed_by = operation->probed_by;
}

HOT void matcher_add_send(struct matcher *matcher, const struct message_end *send)
{
    sorter_put_sized(&matcher->sends, send, sizeof *send, MESSAGE_KEY_WORDS);
}

HOT void matcher_add_receive(struct matcher *matcher, const struct message_end *receive)
{
    sorter_put_sized(&matcher->receives, receive, sizeof *receive, MESSAGE_KEY_WORDS);
}

/* For a receive with OPERATION_UNKNOWN. */
void matcher_add_unknown(struct matcher *matcher, const struct message_end *receive);

struct match_visitor {
    void (*links)(void *context, const struct link_batch *links);
    void (*pair)(void *context, const struct pair *pair); /* Counts unmatched sends too. */
    void *context;
    unlinked_visitor *unlinked;
};

/* Visits all in the order of their channels, and fills in the counts. */
void matcher_run(struct matcher *matcher, const struct match_visitor *visitor);
