/* Joins a worker's events with their edges, waits and legs, and writes them as blocks of nodes. */
#pragma once

#include <pthread.h>

#include "analysis/analysed/contents.h"

struct node_input {
    struct analysed *trace;
    struct exchange *sharers; /* Those who write to the same trace. */
    pthread_mutex_t *lock;    /* Held while its file is written. */
    const struct analysis *analysis;
    struct sorter *edges;
    struct spool *waits;
    struct sorter *legs; /* Or NULL. */
};

/* As the trace's, and counted from the worker's first. */
struct node_lists {
    struct array ranks, locations, blocks;
    uint64_t nodes;
};

/* Collective. Failures go to the worker. node_lists_free is due in any case. */
void nodes_write(const struct node_input *input, struct node_lists *lists);
void node_lists_free(struct node_lists *lists);
