/* Adds up the time of equal stacks, and writes them folded: "outer;inner 1234". */
#pragma once

#include "output/common/stack_tree.h"
#include "output/export/export.h"

struct stacks {
    struct export *export;
    struct stack_tree tree;
    size_t text_bytes; /* Of the lines that are held. */
};

struct stacks stacks_of(struct export *export);

/* Writes what is still held. */
void stacks_close(struct stacks *stacks);

/* Adds to the stack `outer`, or to a call of `name` from there. When memory is full, what is held
 * is written and the tree starts afresh, so a stack may get several lines. */
void stacks_add(struct stacks *stacks, int64_t outer, const char *name, double ns);
