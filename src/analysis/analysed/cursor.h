/* Reads one location of the analysed trace, node by node. slices.h makes a timeline of that.
 *
 * Nodes come in the order they ended, so a call from a callback comes before the call around it,
 * and a call's parts come after it. The last node has MARK_END. */
#pragma once

#include "analysis/analysed/analysed.h"

struct node_cursor {
    struct analysed *trace;
    struct analysed_block *block, *end;
    uint32_t index;
};

/* NULL is a location without nodes. */
static inline struct node_cursor cursor_of(struct analysed *trace,
                                           const struct analysed_location *location)
{
    if (!location || !location->blocks)
        return (struct node_cursor){trace};
    struct analysed_block *first =
        (struct analysed_block *)trace->blocks.items + location->first_block;
    return (struct node_cursor){trace, first, first + location->blocks};
}

/* False past the last node, and after a failure. */
HOT bool cursor_next(struct node_cursor *cursor, struct node *node)
{
    struct analysed_block *block = cursor->block;
    cursor->trace->pinned = block;
    if (UNLIKELY(block == cursor->end) ||
        (UNLIKELY(!block->slot) && !analysed_load(cursor->trace, block)))
        return false;
    analysed_read(cursor->trace, block, cursor->index, node);
    if (UNLIKELY(++cursor->index == block->count)) {
        cursor->block++;
        cursor->index = 0;
    }
    return true;
}

/* Whether the next node begins a block, which is a good moment to ask whether to go on. */
static inline bool cursor_is_at_block(const struct node_cursor *cursor)
{
    return !cursor->index;
}
