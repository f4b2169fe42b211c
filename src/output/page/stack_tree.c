#include "output/page/stack_tree.h"

#include "analysis/profile/functions.h"

struct stack_node {
    int64_t parent, label;
    uint64_t ns;
};

struct stack_step {
    uint64_t from, code_address;
    int64_t to;
};

void stack_tree_open(struct stack_tree *tree, struct names *names, size_t max_nodes)
{
    *tree = (struct stack_tree){names, TABLE_OF(struct stack_node, 2),
                                TABLE_OF(struct stack_step, 2), .max_nodes = max_nodes};
    table_put(&tree->nodes, &(struct stack_node){0});
}

void stack_tree_close(struct stack_tree *tree)
{
    table_free(&tree->nodes);
    table_free(&tree->steps);
}

/* Negative where the tree is full. */
static int64_t child_of(struct stack_tree *tree, int64_t parent, int64_t label)
{
    const struct stack_node wanted = {parent, label};
    const struct stack_node *node = tree->nodes.entries.count < tree->max_nodes
                                        ? table_get(&tree->nodes, &wanted)
                                        : table_find(&tree->nodes, &wanted);
    tree->cut |= !node;
    return node ? node - (const struct stack_node *)tree->nodes.entries.items : -1;
}

/* A frame is a node for each function that is inlined there. A runtime's frames are all one. */
static int64_t descend(struct stack_tree *tree, int64_t node, uint64_t code_address)
{
    struct names *names = tree->names;
    const struct profile_row row = function_row(names->symbols, names->rank, code_address);
    if (!row.module) {
        const struct stack_node *caller = array_at(&tree->nodes.entries, (size_t)node);
        int64_t label = names_function(names, row.name, NULL, 0);
        return caller->label == label ? node : child_of(tree, node, label);
    }
    struct symbol symbol;
    uint64_t levels = 0;
    while (symbols_find(names->symbols, names->rank, code_address, levels, &symbol))
        levels++;
    while (levels-- && node >= 0) {
        symbols_find(names->symbols, names->rank, code_address, levels, &symbol);
        node = child_of(
            tree, node,
            names_function(names, symbol.function, symbol.function_file, symbol.function_line));
    }
    return node;
}

int64_t stack_tree_find(struct stack_tree *tree, const uint64_t *frames, uint64_t depth)
{
    int64_t node = 0;
    if (tree->steps.entries.count > tree->max_nodes ||
        tree->steps_rank != tree->names->rank->number)
        table_free(&tree->steps);
    tree->steps_rank = tree->names->rank->number;
    while (depth-- && tree->nodes.entries.count) {
        struct stack_step step = {(uint64_t)node, frames[depth]};
        const struct stack_step *known = table_find(&tree->steps, &step);
        step.to = known ? known->to : descend(tree, node, step.code_address);
        if (!known)
            table_put(&tree->steps, &step);
        if (step.to < 0)
            break;
        node = step.to;
    }
    return node;
}

void stack_tree_add_time(struct stack_tree *tree, int64_t stack, uint64_t ns)
{
    if ((size_t)stack < tree->nodes.entries.count)
        ((struct stack_node *)array_at(&tree->nodes.entries, (size_t)stack))->ns += ns;
}

void stack_tree_list(const struct stack_tree *tree, struct columns *table)
{
    TABLE_EACH (const struct stack_node, node, &tree->nodes)
        COLUMNS_ADD(table, node->parent, node->label, (int64_t)node->ns);
}
