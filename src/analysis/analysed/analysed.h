/* The analysed trace: every event of a run, with its edges, its waits and the critical path.
 *
 * It is made once, by the first command that needs it, and a complete run keeps it in its folder.
 * It is a cache, which anyone may delete. Nodes are read from it in order with a cursor, or one by
 * one, through a cache of bounded size. */
#pragma once

#include "analysis/analysed/contents.h"

/* Opens the stored one, or makes it. analysed_close is due in either case. */
int analysed_open(struct analysed *trace, struct analysed_source source, struct error *error);

/* A *part* has only the ranks of one worker, and positions of its own. It suits a reader that takes
 * one location after another. analysed_close is due in any case. */

/* Collective. Makes the worker's part, and stores nothing. */
int analysed_make_part(struct analysed *part, struct analysed_source source,
                       struct exchange *exchange, struct error *error);

/* Takes it from a whole trace, which it leaves as it is, so that threads can read side by side. */
void analysed_take_part(struct analysed *part, const struct analysed *whole, struct worker *worker);

/* For a stored trace of which a part `is_unreadable`. False if it cannot be made again. */
bool analysed_mend(struct analysed *trace);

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
    return (const struct analysed_rank *)trace->ranks.items + (rank - trace->first_rank);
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
    node->kind = (uint8_t)MIN(signature->kind, UINT8_MAX); /* An unknown one must stay so. */
    node->class = (uint8_t)classed->class;
    node->paradigm = (uint8_t)paradigm_of(signature);
    node->marks = row->marks;
}

/* The node that posted what `node` completes. One that is no completion stands for itself. */
struct node analysed_posting(struct analysed *trace, uint64_t rank, const struct node *node);
