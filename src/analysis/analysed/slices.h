/* The one cursor that reads a location as nested slices. The replay, the page and the exports are
 * its sinks.
 *
 * A slice is an event with times, together with its parts. Its node gives its region and its edges.
 * Slices come in the order they ended, so those inside a call come before that call. */
#pragma once

#include "analysis/analysed/cursor.h"
#include "analysis/engine/worker.h"

struct slice {
    /* Slices of one level do not overlap. So a call that has others of its own level inside it, as
     * MPI_Finalize can, starts after those. */
    int64_t from_ns, to_ns;
    bool is_inner; /* Its level: a call from a callback, or not MPI's and not among threads. */
    bool encloses; /* It is a call or a construct, and some slices before it lie inside it. */
    bool is_share; /* It is one call site's share of a fold between whose polls the thread works. */
};

struct slice_cursor {
    struct slice slice;
    struct node node; /* Of the slice, and then of each part that is read. */

    /* Where the node is one of a fold: its share. The call sites follow each other from the fold's
     * start, each as long as its calls were together. */
    int64_t share_from_ns, share_to_ns;

    struct node_cursor nodes;
    bool is_ahead; /* The node is that of the next slice. */
    int64_t level_ends_ns[2];
    uint64_t left_ticks, share_ticks;
};

/* NULL is a location without nodes. The cursor needs no closing. */
struct slice_cursor slices_of(struct analysed *trace, const struct analysed_location *location);

static inline bool node_is_fold(const struct node *node)
{
    return node->kind == EVENT_POLL && node->event.value_count >= FOLD_VALUES;
}

/* Whether other slices can lie inside it. */
static inline bool node_may_enclose(const struct node *node)
{
    return (kind_is_call(node->kind) && node->kind != EVENT_SYNC_FOLD) ||
           node->kind == EVENT_CONSTRUCT;
}

/* Whether it has a place in time. One in a pause has that only if regions depend on it. */
static inline bool node_is_timed(const struct node *node)
{
    return node->kind != EVENT_COUNTERS && !(node->marks & MARK_END) &&
           (!(node->marks & MARK_UNTIMED) || kind_nests(node->kind));
}

/* For the two below. */
void slices_lay_share(struct slice_cursor *cursor);

/* Moves the node to the slice's next part. If there is none, the node is no longer the slice's. */
HOT bool slices_next_part(struct slice_cursor *cursor)
{
    struct node *node = &cursor->node;
    if (cursor->is_ahead)
        return false;
    if (UNLIKELY(!cursor_next(&cursor->nodes, node))) {
        node_set_nothing(node);
        node->position = NOWHERE;
    }
    const bool is_share = UNLIKELY(node_is_fold(node)) && cursor->slice.is_share;
    cursor->is_ahead = !(node->flags & FLAG_PART) || is_share;
    if (UNLIKELY(node_is_fold(node)) && !cursor->is_ahead)
        slices_lay_share(cursor);
    return !cursor->is_ahead;
}

/* Moves to the next slice. The last has MARK_END, and is the call that never returned if it also
 * has MARK_UNFINISHED. After that, and after a failure, each has MARK_END and nothing else. */
HOT void slices_next(struct slice_cursor *cursor)
{
    const struct node *node = &cursor->node;
    struct slice *slice = &cursor->slice;
    while (slices_next_part(cursor))
        continue;
    cursor->is_ahead = slice->is_share = false;
    slice->from_ns = node->enter_ns;
    slice->to_ns = node->exit_ns;
    slice->encloses = node_may_enclose(node) && node->event.enter_ticks < cursor->left_ticks;
    if (!(node->flags & FLAG_PART))
        slice->is_inner = node->flags & FLAG_NESTED ||
                          (node->paradigm != PARADIGM_MPI && !kind_is_sync(node->kind));
    if (UNLIKELY(node_is_fold(node))) {
        slices_lay_share(cursor);
        slice->encloses = false;
        slice->is_share = node->marks & MARK_WORKS || node->flags & FLAG_PART;
        slice->from_ns = slice->is_share ? cursor->share_from_ns : slice->from_ns;
        slice->to_ns = slice->is_share ? cursor->share_to_ns : slice->to_ns;
    }
    if (UNLIKELY(!node_is_timed(node) && !(node->marks & MARK_UNFINISHED)))
        return;
    if (node->kind != EVENT_LIFE && node->kind != EVENT_OVERHEAD)
        cursor->left_ticks = MAX(cursor->left_ticks, node->event.exit_ticks);
    if (!kind_is_annotation(node->kind) && node->kind != EVENT_CONSTRUCT) {
        int64_t *level_end_ns = &cursor->level_ends_ns[slice->is_inner];
        slice->from_ns = MAX(slice->from_ns, *level_end_ns);
        slice->to_ns = *level_end_ns = MAX(slice->to_ns, slice->from_ns);
    }
}

/* The beginning of a call that encloses others. */
struct call_entry {
    uint64_t order, inverted_event; /* Of its time, and so that the outermost comes first. */
    struct signature signature;
};

/* The part of a wait that lies in one call, or between two. */
struct wait_piece {
    int64_t from_ns, to_ns;
    bool is_in_call; /* That of the latest slice that is not inner. */
    const struct node_wait *wait;
};

/* Some of the calls of an EVENT_SYNC_FOLD. Only their sum is known, so they are spread evenly over
 * it in a few such pieces, with the thread's work in between. */
struct short_calls {
    int64_t from_ns, to_ns;
    uint64_t calls;
    const struct node *fold;
};

enum block_use {
    BLOCK_READ,
    BLOCK_SKIP,
    BLOCK_STOP
};

/* All but the first three functions may be NULL. */
struct slice_sink {
    void *context;

    /* Is asked before each block. Nothing that it holds is earlier than `from_ns`. */
    enum block_use (*choose)(void *context, const struct analysed_block *block, int64_t from_ns);

    /* Gets each slice that has times, and may read its parts. */
    void (*slice)(void *context, struct slice_cursor *cursor);

    /* Gets the pieces of a fold of OpenMP's calls, in place of its slice. */
    void (*short_calls)(void *context, const struct short_calls *piece);

    void (*wait)(void *context, const struct wait_piece *piece);
    void (*leg)(void *context, int64_t from_ns, int64_t to_ns); /* Of the critical path. */

    /* Comes before the slices inside that call. Where there are any, this takes a second pass. */
    void (*entry)(void *context, const struct call_entry *call);
};

/* Gives a sink the whole timeline of a location, which may be NULL. Failures go to the worker. */
void slices_walk(struct analysed *trace, const struct analysed_location *location,
                 struct worker *worker, const struct slice_sink *sink);
