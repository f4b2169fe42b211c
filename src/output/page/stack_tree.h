/* The tree of call stacks, for the flame graph and the details of samples and long calls.
 *
 * A stack is the number of its innermost node. Node 0 is the root. */
#pragma once

#include "output/page/columns.h"
#include "output/page/names.h"

struct stack_tree {
    struct names *names;
    struct table nodes;
    struct table steps; /* Where a frame leads from a node, on the rank `steps_rank`. */
    uint32_t steps_rank;
    size_t max_nodes; /* Beyond this, new stacks end at their last known caller. */
    bool cut;         /* That has happened. */
};

void stack_tree_open(struct stack_tree *tree, struct names *names, size_t max_nodes);
void stack_tree_close(struct stack_tree *tree);

/* Frames are code addresses, innermost first. */
int64_t stack_tree_find(struct stack_tree *tree, const uint64_t *frames, uint64_t depth);

void stack_tree_add_time(struct stack_tree *tree, int64_t stack, uint64_t ns);

/* A row for each node: its parent, its label and its own time. Parents come first. */
void stack_tree_list(const struct stack_tree *tree, struct columns *table);
