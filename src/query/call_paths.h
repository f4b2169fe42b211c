/* A bounded tree of functions, whose nodes are found by their parent and their function.
 *
 * Node 0 is the root, and parents come before their children. */
#pragma once

#include "query/portions.h"

struct path_function {
    uint64_t key;
    const char *name, *file, *module;
    uint64_t line;
    enum portion_kind kind;
    bool is_user;
};

struct path_node {
    uint64_t parent, function; /* The second is a key. */
};

struct call_paths {
    struct table nodes;      /* Of any struct that starts with a struct path_node. */
    struct table *functions; /* struct path_function. Several trees may share them. */
    struct pool *pool;
    size_t max_nodes; /* Beyond these, each node gets at most one more child, for all the rest. */
    bool is_cut;
};

struct call_paths call_paths_of(size_t node_size, size_t max_nodes, struct table *functions,
                                struct pool *pool);
void call_paths_free(struct call_paths *paths);

/* Makes a frame's function known, unless it is. `kind` is what it is as an innermost frame. */
void call_paths_define(struct call_paths *paths, const struct frame *frame, enum portion_kind kind);

/* The child for that function, which is added if need be. A function that calls itself stays in its
 * node, and so does everything below the child for the rest. */
size_t call_paths_child(struct call_paths *paths, size_t parent, uint64_t function);

static inline void *call_paths_node(const struct call_paths *paths, size_t node)
{
    return array_at(&paths->nodes.entries, node);
}

/* Never NULL. */
const struct path_function *call_paths_function(const struct call_paths *paths, size_t node);
