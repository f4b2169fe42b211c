/* Says which events are part of a message or collective that lies wholly within the export.
 *
 * Other tools pair sends with receives by counting, so a message must be on both sides or on none.
 */
#pragma once

#include "analysis/engine/sorter.h"
#include "output/export/export.h"

enum link_role {
    LINK_SEND = 1 << 0,
    LINK_RECEIVE = 1 << 1,
    LINK_COLLECTIVE = 1 << 2,
    LINK_POSTS = 1 << 3, /* A blocking call has both of these. */
    LINK_COMPLETES = 1 << 4,
    LINK_AMBIGUOUS = 1 << 5,
    LINK_UNFINISHED = 1 << 6, /* The receive was posted, and not seen to complete. */
};

struct event_link {
    uint64_t rank, event;
    uint64_t role;
    uint64_t request; /* The event that posted it. */
    uint64_t communicator, bytes;
    int64_t peer, tag; /* A collective's peer is its root. */
    uint64_t call;     /* That posted a collective. */
    union {
        uint64_t message;      /* The same on both sides. It counts from 1. */
        uint64_t pooled_bytes; /* What all members gave to a collective. Zero if not known. */
    };
    int64_t ns; /* When the message left, or arrived, which is always later. */
};

struct link_rules {
    bool keeps_unfinished; /* Messages whose receive never completed. */
    /* How many of the chosen ranks are in a communicator. NULL leaves collectives out. */
    uint64_t (*count_members)(const void *context, uint64_t communicator);
    const void *context;
};

struct links {
    struct export *export;
    struct link_rules rules;
    struct sorter sorter;
    const struct event_link *next;
};

/* Also counts the export's messages. */
void links_open(struct links *links, struct export *export, struct link_rules rules);
void links_close(struct links *links);

/* Events must be asked about in the order of ranks and ids. NULL if there is no link. The result is
 * valid until the next call. */
const struct event_link *links_find(struct links *links, uint64_t rank, uint64_t event);
