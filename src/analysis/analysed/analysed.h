/* The analysed trace: every event of a run, with its edges, its waits and the critical path.
 *
 * It is made once, by the first command that needs it, and a complete run keeps it in its folder.
 * It is a cache, which anyone may delete. Nodes are read from it in order with a cursor, or one by
 * one, through a cache of bounded size. */
#pragma once

#include "analysis/analysed/block_codec.h"
#include "analysis/engine/scratch.h"

enum location_role {
    ROLE_OTHER, /* It makes no call that can wait, and none that others wait for. */
    ROLE_MPI,
    ROLE_RELAY,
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
    uint64_t has_polls;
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
};

struct analysed_block {
    uint64_t first, first_event; /* The first is a position. */
    uint64_t offset;
    int64_t enter_ns;       /* Of its first node. */
    int64_t from_ns, to_ns; /* All its nodes, waits and legs that end in it lie between these. */
    int64_t path_ns;        /* When the critical path last came to the location before it. */
    int64_t waits_until_ns;
    uint64_t has_marks; /* Or values or flows. */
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

    struct scratch_file file;
    bool was_stored;
    struct analysed_slot *slots;
    size_t max_slots, slot_count, next_slot;
    uint64_t loads;
    const struct analysed_block *latest[2], *pinned;
    struct packer packer;
    struct buffer stored, payload;
};

/* Opens the stored one, or makes it. analysed_close is due in either case. */
int analysed_open(struct analysed *trace, struct analysed_source source, struct error *error);

/* Does nothing to a struct of zeros. */
void analysed_close(struct analysed *trace);

/* Has the cache hold only so many blocks for each location, and some more. This is for a reader
 * that is done with what a node points to before it reads another, unless a cursor gave that node.
 */
void analysed_limit_cache(struct analysed *trace, size_t per_location, size_t more);

/* NOWHERE if the run has no such event. */
uint64_t analysed_position(const struct analysed *trace, uint64_t rank, uint64_t event);

/* After a failure, or for a position that does not exist, a node with MARK_END and nothing else. */
struct node analysed_node(struct analysed *trace, uint64_t position);

const struct analysed_location *analysed_location_at(const struct analysed *trace,
                                                     uint64_t position);

/* NULL if there is no such thread. */
const struct analysed_location *analysed_location_of(const struct analysed *trace, uint64_t rank,
                                                     uint64_t thread);

static inline const struct analysed_rank *analysed_rank(const struct analysed *trace, uint64_t rank)
{
    return (const struct analysed_rank *)trace->ranks.items + rank;
}

/* The rest is for cursors. */

/* Brings a block into the cache. False after a failure. */
bool analysed_load(struct analysed *trace, struct analysed_block *block);

void node_set_nothing(struct node *node);

HOT void analysed_read(struct analysed *trace, struct analysed_block *block, uint64_t index,
                       struct node *node)
{
    if (UNLIKELY(!block->slot) && !analysed_load(trace, block)) {
        node_set_nothing(node);
        return;
    }
    struct analysed_slot *slot = &trace->slots[block->slot - 1];
    const struct node_row *row = (const struct node_row *)slot->nodes.rows.items + index;
    const struct node_edge *edges = slot->nodes.edges.items;
    const struct classed_signature *classed =
        (const struct classed_signature *)slot->nodes.signatures.items + row->signature;
    const struct signature *signature = &classed->signature;
    slot->used_at = trace->loads;
    node->event.id = block->first_event + index;
    node->event.signature = signature;
    node->event.call_id = node->event.id - row->to_call;
    node->event.enter_ticks = row->enter_ticks;
    node->event.exit_ticks = row->exit_ticks;
    node->event.values = (const uint64_t *)slot->nodes.values.items + row->first_value;
    node->event.value_count = row[1].first_value - row->first_value;
    node->event.untimed = row->marks & MARK_UNTIMED;
    node->enter_ns = row->enter_ns;
    node->exit_ns = row->exit_ns;
    node->position = block->first + index;
    node->edges = edges + row->first_edge;
    node->edges_end = edges + row[1].first_edge;
    node->to_call = row->to_call;
    node->to_region = row->to_region;
    node->subject = kind_is_annotation(signature->kind) ? signature->object : signature->site;
    node->peer = signature->peer;
    node->call = signature->call;
    node->flags = (uint16_t)signature->flags;
    node->kind = (uint8_t)signature->kind;
    node->class = (uint8_t)classed->class;
    node->paradigm = (uint8_t)paradigm_of(signature);
    node->marks = row->marks;
}

/* The node that posted what `node` completes. One that is no completion stands for itself. */
struct node analysed_posting(struct analysed *trace, uint64_t rank, const struct node *node);
