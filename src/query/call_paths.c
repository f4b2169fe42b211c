#include "query/call_paths.h"

#include "analysis/model/profile_table.h"

#define REST 0 /* In place of a function's key. */

struct call_paths call_paths_of(size_t node_size, size_t max_nodes, struct table *functions,
                                struct pool *pool)
{
    struct call_paths paths = {
        {{.item_size = node_size}, .key_words = 2}, functions, pool, max_nodes};
    table_get(&paths.nodes, &(struct path_node){UINT64_MAX, UINT64_MAX});
    return paths;
}

void call_paths_free(struct call_paths *paths)
{
    table_free(&paths->nodes);
}

void call_paths_define(struct call_paths *paths, const struct frame *frame, enum portion_kind kind)
{
    struct pool *pool = paths->pool;
    if (table_find(paths->functions, &frame->key))
        return;
    if (kind == PORTION_FUNCTION && !*frame->module)
        kind = PORTION_STAND_IN;
    table_put(paths->functions,
              &(struct path_function){frame->key, pool_keep(pool, frame->function),
                                      pool_keep(pool, frame->function_file),
                                      pool_keep(pool, frame->module), frame->function_line, kind,
                                      frame->is_user});
}

size_t call_paths_child(struct call_paths *paths, size_t parent, uint64_t function)
{
    const struct path_node *outer = call_paths_node(paths, parent);
    if (outer->function == function || outer->function == REST)
        return parent;
    struct path_node key = {parent, function};
    const char *node = table_find(&paths->nodes, &key);
    if (!node && paths->nodes.entries.count >= paths->max_nodes) {
        paths->is_cut = true;
        key.function = REST;
    }
    node = node ? node : table_get(&paths->nodes, &key);
    return node ? (size_t)(node - (char *)paths->nodes.entries.items) /
                      paths->nodes.entries.item_size
                : parent;
}

const struct path_function *call_paths_function(const struct call_paths *paths, size_t node)
{
    static const struct path_function rest = {REST, NAME_OTHER, "", "", .kind = PORTION_STAND_IN};
    const struct path_node *entry = call_paths_node(paths, node);
    const struct path_function *function = table_find(paths->functions, &entry->function);
    return function ? function : &rest;
}
