/* The call tree of a selection. docs/queries.md says what its figures mean. */
#pragma once

#include "query/selection.h"

/* A tree has no more call paths. The time of any others is that of an "[other]" below a caller. */
#define MAX_TREE_PATHS 131072

enum tree_direction {
    TREE_DOWN, /* Children are what a function calls. */
    TREE_UP,   /* Children are its callers, each with the time that the root took on that path. */
};

struct tree_question {
    enum tree_direction direction;
    const char *root, *root_file; /* A function or call, or NULL for all. The file may be NULL. */
    double min_share;             /* Of the roots' time. Smaller branches are folded. */
    uint64_t max_depth;
    size_t max_branches;  /* Unless zero, all but so many of the largest are folded too. */
    bool opens_libraries; /* Else only their entry and the function that ran are shown. */
    bool is_hurried;      /* It does without the blame of some ranks, which takes an analysis. */
};

struct tree_node {
    int64_t id, parent, depth; /* A root has no parent, and depth 0. */
    struct code_place code;
    const char *module;
    const char *kind; /* "function", "mpi", "thread", "stand_in" or "folded" */
    bool is_user;
    double total_s, self_s, mpi_s, wait_s, caused_wait_s;
    struct spread per_rank; /* Of the total. */
};

struct tree {
    struct selection_summary selection;
    const char *direction;
    double total_s;                  /* Of the roots. */
    LIST_OF(struct tree_node) nodes; /* Each is followed by its children, the largest first. */
};

/* Answers several questions in one walk. `trace` is NULL for a run without events. The trees lie in
 * the merged run's arena. */
int trees_build(const struct selection *selection, struct analysed *trace,
                const struct tree_question *questions, struct tree *trees, size_t count,
                struct error *error);

static inline int tree_build(const struct selection *selection, struct analysed *trace,
                             const struct tree_question *question, struct tree *tree,
                             struct error *error)
{
    return trees_build(selection, trace, question, tree, 1, error);
}
