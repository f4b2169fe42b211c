/* All that the timeline shows is slices on tracks.
 *
 * A track belongs to one thread. Its slices come in order of time, and do not overlap. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum track_kind {
    TRACK_REGIONS, /* As many rows as regions are open at once. */
    TRACK_CALLS,
    TRACK_NESTED, /* Calls made inside other calls. */
    TRACK_WAITS,  /* Each wait, cut where calls begin and end. */
    TRACK_PATH,
    TRACK_FUNCTIONS,
    TRACK_KINDS
};

struct track_key {
    uint64_t rank, thread, kind, row;
};

enum slice_flags {
    SLICE_EVENT = 1 << 0, /* It is the event `event`. A wait only names its call there. */
    SLICE_PART = 1 << 1,  /* Of the call before it. It has no length, and lies at that one's end. */
    SLICE_SENDS = 1 << 2,
    SLICE_RECEIVES = 1 << 3, /* It completed a receive, if its cause is a send. */
    SLICE_COLLECTIVE = 1 << 4,
    SLICE_FAILED = 1 << 5,
    SLICE_CANCELLED = 1 << 6,
    SLICE_WILDCARD = 1 << 7,
    SLICE_UNFINISHED = 1 << 8, /* The trace ends before it does. */
};

/* Texts, sites and stacks are numbers from page/names.h and page/stack_tree.h; zero is none. */
struct slice {
    int64_t from_ns, to_ns;
    int64_t label;
    int64_t count; /* How many calls, instances or samples it stands for. */

    /* The rest is stored only where the page has full detail. */
    int64_t flags, event; /* The event's index on its thread. */
    int64_t site, stack;
    int64_t peer, tag, bytes, communicator;
    int64_t wait_kind, peer_thread; /* With `peer`, a wait's thread is the one that ended it. */
    int64_t rest_ns;                /* Of a wait: the length of its other slices. */
};

/* The time of a thread that the trace covers, with its wait in MPI_Finalize. */
struct thread_life {
    uint64_t rank, thread;
    int64_t from_ns, to_ns;
    bool calls_mpi;
};

struct slice_visitor {
    void (*visit)(void *context, const struct track_key *track, const struct slice *slice);
    void (*end_thread)(void *context, const struct thread_life *life); /* After its last slice. */
    bool (*go_on)(void *context);
    void *context;
};
