/* The tree of call stacks, whose functions are named as the report names them.
 *
 * A stack is the number of its innermost node. Node 0 is the root, and parents come first. */
#pragma once

#include "output/common/reading.h"

struct stack_node {
    int64_t parent;
    const char *name, *file; /* Equal texts have equal pointers. */
    uint64_t line;
    double ns; /* Its own time, for whoever adds that up. */
};

struct stack_tree {
    struct reading *reading; /* Code addresses are those of its present rank. */
    size_t max_nodes;        /* Beyond this, new stacks end at their last known caller. */
    bool has_files;          /* Without them, functions of one name are one. */
    struct table nodes;
    struct table found; /* Where recent stacks have led, on the rank `found_rank`. */
    uint32_t found_rank;
    struct pool pool;
    bool cut; /* The tree has been too small. */
};

struct stack_tree stack_tree_of(struct reading *reading, size_t max_nodes, bool has_files);
void stack_tree_free(struct stack_tree *tree);

/* These two go on from the stack `outer`. Frames are code addresses, innermost first. For the stack
 * of a long call, `call` points to that call's id. */
int64_t stack_tree_call(struct stack_tree *tree, int64_t outer, const char *name);
int64_t stack_tree_find(struct stack_tree *tree, int64_t outer, const uint64_t *frames,
                        uint64_t depth, const uint16_t *call);

/* The stack of a sample. Time that was blocked has a frame of its own. */
int64_t stack_tree_sample(struct stack_tree *tree, const struct sample *sample);

/* NULL only if there was no memory for the root. */
static inline struct stack_node *stack_tree_node(const struct stack_tree *tree, int64_t stack)
{
    return tree->nodes.entries.count ? array_at(&tree->nodes.entries, (size_t)stack) : NULL;
}

/* Appends the stack's names to an array, outermost first. */
void stack_tree_names(const struct stack_tree *tree, int64_t stack, struct array *names);
