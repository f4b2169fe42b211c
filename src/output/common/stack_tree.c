#include "output/common/stack_tree.h"

#include "analysis/model/stand_ins.h"
#include "analysis/profile/functions.h"

struct stack_step {
    uint64_t from, code_address;
    int64_t to;
};

struct stack_tree stack_tree_of(struct reading *reading, size_t max_nodes, bool has_files)
{
    struct stack_tree tree = {reading, max_nodes, has_files, TABLE_OF(struct stack_node, 4),
                              TABLE_OF(struct stack_step, 2)};
    table_put(&tree.nodes, &(struct stack_node){0});
    return tree;
}

void stack_tree_free(struct stack_tree *tree)
{
    table_free(&tree->nodes);
    table_free(&tree->steps);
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

/* A frame is a node for each function that is inlined there. A runtime's frames are all one, and a
 * part of any query that they answer. */
static int64_t descend(struct stack_tree *tree, int64_t node, uint64_t code_address)
{
    struct symbols *symbols = &tree->reading->merged->symbols;
    const struct rank *rank = &tree->reading->rank;
    const struct profile_row row = function_row(symbols, rank, code_address);
    const char *caller = or_empty(stack_tree_node(tree, node)->name);
    if (!row.module)
        return strcmp(caller, row.name) == 0 || is_openmp_query(caller)
                   ? node
                   : child_of(tree, node, row.name, "", 0);
    struct symbol symbol;
    uint64_t levels = 0;
    while (symbols_find(symbols, rank, code_address, levels, &symbol))
        levels++;
    while (levels-- && node >= 0) {
        symbols_find(symbols, rank, code_address, levels, &symbol);
        node = child_of(tree, node, symbol.function, symbol.function_file, symbol.function_line);
    }
    return node;
}

int64_t stack_tree_find(struct stack_tree *tree, int64_t outer, const uint64_t *frames,
                        uint64_t depth, const uint16_t *call)
{
    const uint32_t rank = tree->reading->rank.number;
    if (tree->steps.entries.count > tree->max_nodes || tree->steps_rank != rank)
        table_free(&tree->steps);
    tree->steps_rank = rank;
    while (depth-- && tree->nodes.entries.count) {
        struct stack_step step = {
            (uint64_t)outer, call && !depth ? code_address_of_call(*frames, *call) : frames[depth]};
        const struct stack_step *known = table_find(&tree->steps, &step);
        step.to = known ? known->to : descend(tree, outer, step.code_address);
        if (!known)
            table_put(&tree->steps, &step);
        if (step.to < 0)
            break;
        outer = step.to;
    }
    return outer;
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
