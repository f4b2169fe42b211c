#include "output/common/stack_tree.h"

#include "analysis/model/stand_ins.h"
#include "util/hash.h"

#define MAX_FOUND (1U << 16)

struct found_stack {
    uint64_t outer, hash;
    int64_t node;
};

struct stack_tree stack_tree_of(struct reading *reading, size_t max_nodes, bool has_files)
{
    struct stack_tree tree = {reading, max_nodes, has_files, TABLE_OF(struct stack_node, 4),
                              TABLE_OF(struct found_stack, 2)};
    table_put(&tree.nodes, &(struct stack_node){0});
    return tree;
}

void stack_tree_free(struct stack_tree *tree)
{
    table_free(&tree->nodes);
    table_free(&tree->found);
    pool_free(&tree->pool);
}

/* Negative where the tree is full. */
static int64_t child_of(struct stack_tree *tree, int64_t parent, const char *name, const char *file,
                        uint64_t line)
{
    const struct stack_node wanted = {parent, pool_keep(&tree->pool, name),
                                      pool_keep(&tree->pool, tree->has_files ? file : ""),
                                      tree->has_files ? line : 0};
    const struct stack_node *node = tree->nodes.entries.count < tree->max_nodes
                                        ? table_get(&tree->nodes, &wanted)
                                        : table_find(&tree->nodes, &wanted);
    tree->cut |= !node;
    return node ? node - stack_tree_node(tree, 0) : -1;
}

int64_t stack_tree_call(struct stack_tree *tree, int64_t outer, const char *name)
{
    const int64_t stack = child_of(tree, outer, name, "", 0);
    return stack < 0 ? outer : stack;
}

/* A runtime's frames are all one. */
static int64_t descend(struct stack_tree *tree, int64_t node, struct stack stack)
{
    for (size_t i = stack.depth; i--;) {
        const struct frame *frame = &stack.frames[i];
        if (frame->is_runtime && i + 1 < stack.depth && frame[1].key == frame->key)
            continue;
        const int64_t child =
            child_of(tree, node, frame->function, frame->function_file, frame->function_line);
        if (child < 0)
            break;
        node = child;
    }
    return node;
}

static struct stack read_stack(struct frames *frames, const uint64_t *code_addresses, size_t depth,
                               const uint16_t *call)
{
    if (!call || !depth)
        return frames_of_stack(frames, code_addresses, depth);
    uint64_t of_call[SAMPLE_MAX_FRAMES];
    depth = MIN(depth, COUNT_OF(of_call));
    memcpy(of_call, code_addresses, depth * sizeof *of_call);
    of_call[0] = code_address_of_call(of_call[0], *call);
    return frames_of_call_stack(frames, of_call, depth);
}

int64_t stack_tree_find(struct stack_tree *tree, int64_t outer, const uint64_t *frames,
                        uint64_t depth, const uint16_t *call)
{
    const uint32_t rank = tree->reading->rank.number;
    if (tree->found.entries.count > MAX_FOUND || tree->found_rank != rank)
        table_free(&tree->found);
    tree->found_rank = rank;
    struct found_stack found = {(uint64_t)outer, call ? *call + 1U : 0};
    for (uint64_t i = 0; i < depth; i++)
        found.hash = hash_word(hash_word(found.hash, i), frames[i]);
    const struct found_stack *known = table_find(&tree->found, &found);
    if (known || !tree->nodes.entries.count)
        return known ? known->node : outer;
    found.node = descend(tree, outer, read_stack(&tree->reading->frames, frames, depth, call));
    table_put(&tree->found, &found);
    return found.node;
}

int64_t stack_tree_sample(struct stack_tree *tree, const struct sample *sample)
{
    const int64_t stack = stack_tree_find(tree, 0, sample->frames, sample->depth, NULL);
    return sample->kind == SAMPLE_BLOCKED ? stack_tree_call(tree, stack, NAME_OFF_CPU) : stack;
}

void stack_tree_names(const struct stack_tree *tree, int64_t stack, struct array *names)
{
    if (!stack)
        return;
    stack_tree_names(tree, stack_tree_node(tree, stack)->parent, names);
    array_push(names, &stack_tree_node(tree, stack)->name);
}
