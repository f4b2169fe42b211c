/* What the analysed trace consists of: its ranks, locations and blocks, and the file and the cache
 * that hold their nodes. */
#pragma once

#include "analysis/analysed/block_codec.h"
#include "analysis/engine/scratch.h"
#include "analysis/engine/worker.h"

enum location_role {
    ROLE_OTHER, /* It makes no call that can wait, and none that others wait for. */
    ROLE_MPI,
    ROLE_RELAY,
    ROLE_TEAM_WORKER,
    ROLE_HELPER, /* See thread_is_helper. */
};

/* One thread of one rank. Unless it has no events and is not the rank's first, a node with MARK_END
 * follows its `count` events. */
struct analysed_location {
    uint64_t first, count; /* Positions. */
    uint64_t rank, thread, role;
    uint64_t first_event, last_event;
    uint64_t first_block, blocks;
    int64_t start_ns, end_ns; /* Of the rank. */
    uint64_t phase_ends;      /* Nodes with MARK_PHASE_END. */
    uint64_t has_polls, in_team;
    uint64_t has_nesting; /* Some node was entered before the one before it was left. */
};

enum stream_state {
    STREAM_MISSING,
    STREAM_WHOLE,
    STREAM_CUT,     /* Damaged, or it ends before MPI_Finalize. */
    STREAM_LIMITED, /* It reached MPIPROF_MAX_SIZE. */
};

struct analysed_rank {
    uint64_t first_location, locations; /* One that can be read has at least one. */
    uint64_t state;
    uint64_t has_gaps, has_flows, is_damaged;
    uint64_t team_size;

    /* Where its trace window begins, and where that or its stream ends early. INT64_MIN and
     * INT64_MAX are open ends. */
    int64_t traced_from_ns, traced_to_ns;
    struct thinning_record thinning;
};

struct analysed_block {
    uint64_t first, first_event; /* The first is a position. */
    uint64_t offset;
    int64_t enter_ns;       /* Of its first node. */
    int64_t from_ns, to_ns; /* All its nodes, waits and legs that end in it lie between these. */
    int64_t path_ns;        /* When the critical path last came to the location before it. */
    int64_t waits_until_ns;
    uint64_t has_marks; /* Or values, flows or skips. */
    uint32_t count, stored_bytes, rank;
    uint32_t slot; /* One more than its place in the cache, or zero. */
};

enum pruning {
    PRUNED_NOT,
    PRUNED,       /* The run is a copy with some of the events, */
    PRUNED_START, /* and without the earliest. */
};

/* What a finished merge has found, and how the trace is to be made if it is not stored. */
struct analysed_source {
    const struct run *run;
    const struct timeline *timeline;
    struct symbols *symbols;
    enum pruning pruning;
    bool is_to_store;
    uint32_t workers;
    int64_t deadline_ns; /* On the monotonic clock. Zero if there is none. */
    double sliced_share; /* If above zero, it has only slices with this share of the run. */
};

struct analysed_slot {
    struct node_block nodes;
    struct analysed_block *block; /* NULL while it is empty. */
    uint64_t used_at;             /* The number of loads until then. */
};

struct analysed {
    struct analysed_source source;
    struct array ranks, locations, blocks;
    uint64_t nodes, block_nodes; /* The second is the most in one block. */
    struct error *error;         /* Gets the failures of all reads. */
    uint32_t first_rank;         /* Not zero in a part, which has only one worker's ranks. */

    struct scratch_file file;
    bool was_stored, is_unreadable;
    uint64_t fingerprint; /* Of its source. Zero until it is needed. */
    struct analysed_slot *slots;
    size_t max_slots, slot_count, next_slot;
    uint64_t loads;
    const struct analysed_block *latest[2], *pinned;
    struct packer packer;
    struct buffer stored, payload;
};
