/* The part of the summary that says where a running or unfinished job stands. docs/live.md says
 * what the members mean, and src/live fills them in. */
#pragma once

#include "analysis/summary/places.h"

struct deadlock_summary {
    bool known;
    rank_list ranks, blocked, chain;
    text_list unless; /* Only of a suspected one. */
};

struct awaited_summary {
    const char *kind, *communicator;
    int64_t peer, tag;
    enum truth matched;
};

struct thread_summary {
    int64_t rank, thread;
    const char *state;
    struct call_place site;
    int64_t peer, tag;
    double time_s, silent_s, mpi_share;
    LIST_OF(struct awaited_summary) awaits;
};

/* A collective that some ranks wait in, and others have not reached. */
struct meeting_summary {
    const char *call, *communicator;
    int64_t number;
    double time_s;
    rank_list waiting, absent, differing;
};

/* An activity or a region in the last few seconds. `code.function` is its name. */
struct recent_summary {
    struct code_place code;
    double share, min_share, max_share;
    int64_t max_rank;
};

typedef LIST_OF(struct recent_summary) recent_list;

struct live_summary {
    bool known;
    LIST_OF(struct thread_summary) threads;
    LIST_OF(struct meeting_summary) collectives;
    struct deadlock_summary suspected_deadlock;
    double window_s;
    recent_list activities, regions;
};
