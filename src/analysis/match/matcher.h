/* Pairs each receive with the send that it matched.
 *
 * MPI lets no message overtake another on its channel, so there the k-th send is the k-th receive
 * in posting order. Both sides are sorted that way at the worker that owns the receiver. */
#pragma once

#include "analysis/engine/shuffle.h"
#include "analysis/engine/sorter.h"
#include "analysis/match/operations.h"

struct channel {
    uint64_t receiver, sender, communicator, tag;
};

/* One side of a message. The channel and the start of the posting call are its key. */
struct message_end {
    struct channel channel;
    struct step posted, completed;
    uint64_t bytes;
    uint64_t flags; /* Where the channel's tag is folded, the upper half has the rest of it. */
    union {
        uint64_t probed_by, skipped; /* As in struct operation. */
    };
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
    bool are_plain; /* None is ambiguous, and no end has a flag. */
};

/* The messages that one rank sent to another. */
struct pair {
    uint64_t sender, receiver, messages, bytes;
};

struct message_counts {
    uint64_t linked, linked_bytes, ambiguous;
    uint64_t unmatched_sends, unmatched_receives;
    uint64_t leaving, entering; /* To and from other jobs. */
    uint64_t half_traced; /* One side was in a pause or a skip, or outside the trace window. */
};

struct matcher {
    struct worker *worker;
    const struct link_visitor *visitor;
    struct shuffle shuffle; /* Of the sends. */
    struct sorter sends, receives;
    struct table unknown; /* Receives that may have taken a message, by their pattern. */
    struct pair pair;     /* That of the latest link. */
    struct message_counts counts;
};

/* Collective. Opens `shuffle`, which stays open up to matcher_finish. */
void matcher_open(struct matcher *matcher, struct worker *worker,
                  const struct link_visitor *visitor);

/* Takes a send or a receive of one of this worker's ranks. */
void matcher_add(struct matcher *matcher, uint32_t rank, const struct operation *operation);

HOT void matcher_put(struct matcher *matcher, uint32_t rank, const struct operation *operation,
                     uint64_t tag, uint64_t flags)
{
    const uint64_t peer = (uint64_t)operation->peer;
    const bool sends = operation->kind == EVENT_SEND;
    const bool is_revisited = operation->probed_by | operation->comeback.enter_ticks;
    struct message_end end;
    end.channel =
        (struct channel){sends ? peer : rank, sends ? rank : peer, operation->communicator, tag};
    end.posted = operation->posted;
    end.completed = operation->completed;
    end.bytes = operation->bytes;
    end.flags = flags | operation->flags | (is_revisited ? OPERATION_REVISITED : 0U);
    end.probed_by = operation->probed_by;
    end.comeback = operation->comeback;
    if (sends)
        shuffle_to_rank(&matcher->shuffle, peer, &end);
    else
        sorter_put(&matcher->receives, &end);
}

/* As matcher_add, for one that is known to have a rank of the job for its peer, and to exist. Tags
 * must not be folded. */
HOT void matcher_add_plain(struct matcher *matcher, uint32_t rank,
                           const struct operation *operation)
{
    matcher_put(matcher, rank, operation, (uint64_t)operation->tag, 0);
}

/* Collective. Visits all in the order of their channels, fills in the counts, and frees the rest.
 */
void matcher_finish(struct matcher *matcher);
