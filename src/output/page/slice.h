/* All that the timeline shows is slices on tracks.
 *
 * A track belongs to one thread. Its slices come in order of time, and do not overlap. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum track_kind {
    TRACK_PHASES,
    TRACK_REGIONS,    /* As many rows as are open at once, here and in the next. */
    TRACK_PAIRS,      /* Those with ids, and intervals. */
    TRACK_CONSTRUCTS, /* OpenMP's. Parallel regions have the even rows, and tasks the odd. */
    TRACK_CALLS,      /* Of MPI, and among threads. */
    TRACK_NESTED,     /* Calls made inside other calls, and those of any other kind. */
    TRACK_WAITS,      /* Each wait, cut where calls begin and end. */
    TRACK_IDLE,       /* The same for a relay, whose waits are no loss. */
    TRACK_SLEEPS,     /* The same for the waits of plain threads. They have no row. */
    TRACK_PATH,
    TRACK_FUNCTIONS,
    TRACK_MARKS,  /* Solo events, notes, hand-offs and pick-ups. They have no length. */
    TRACK_VALUES, /* A row for each name. A value lasts until the next. */
    TRACK_MEMORY,
    TRACK_PAUSES, /* With the time outside the trace window. */
    TRACK_KINDS
};

struct track_key {
    uint64_t rank, thread, kind, row;
};

enum slice_flags {
    SLICE_EVENT = 1 << 0, /* It is the event `event`. A wait only names its call there. */
    SLICE_PART = 1 << 1,  /* Of the call before it. It has no length, and lies at that one's end. */
    SLICE_SENDS = 1 << 2,
    SLICE_RECEIVES = 1 << 3, /* It completed a receive or a flow, if its cause says so. */
    SLICE_COLLECTIVE = 1 << 4,
    SLICE_FAILED = 1 << 5,
    SLICE_CANCELLED = 1 << 6,
    SLICE_WILDCARD = 1 << 7,
    SLICE_UNFINISHED = 1 << 8, /* The trace ends before it does. */
    SLICE_UNBEGUN = 1 << 9,
    SLICE_AMBIGUOUS = 1 << 10,
    SLICE_HALF_TRACED = 1 << 11,
    SLICE_GATHERED = 1 << 12, /* Calls between work, whose time is drawn in one piece. */
    SLICE_NUMBERED = 1 << 13, /* `bits` is an id, or a phase's iteration. */
};

/* Labels, sites, communicators and stacks are numbers from output/page/names.h and
 * output/common/stack_tree.h; zero is none. */
struct page_slice {
    int64_t from_ns, to_ns;
    int64_t label;
    int64_t count; /* How many calls, instances or samples it stands for. */
    uint64_t bits; /* On a track of values, a double. Of a wait, the length of its later slices. */

    /* The rest is stored only where the page has full detail. */
    int64_t flags, event; /* The event's index on its thread. */
    int64_t site, stack;
    int64_t peer, tag, bytes, communicator;
    int64_t wait_kind, peer_thread; /* With `peer`, a wait's thread is the one that ended it. */
    int64_t rest_ns;                /* Of a wait: the length of its other slices. */
    const char *text;               /* Or NULL. */
};

#define MAX_ROWS 24 /* Of one kind on one thread. */

/* The time of a thread that the trace covers, with its wait in MPI_Finalize. */
struct thread_life {
    uint64_t rank, thread;
    int64_t from_ns, to_ns;
    bool is_counted; /* In utilization: it takes part, and is no relay. */
    bool is_team_worker, is_relay;
};

struct track_visitor {
    void (*visit)(void *context, const struct track_key *track, const struct page_slice *slice);
    void (*end_thread)(void *context, const struct thread_life *life); /* After its last slice. */
    bool (*go_on)(void *context);
    void *context;
    /* Whether it has any use for a thread's calls, waits and critical path in a time. May be NULL.
     */
    bool (*wants_nodes)(void *context, const struct thread_life *life, int64_t from_ns,
                        int64_t to_ns);
};
