/* A rank's OpenMP constructs, from the totals of its threads. */
#pragma once

#include "analysis/model/profile_table.h"
#include "analysis/symbols/symbols.h"

/* Adds them to the rank's profile table. */
void profile_constructs(const struct rank *rank, struct symbols *symbols,
                        struct profile_table *table);

/* What a construct goes by, as in "omp barrier at heat.c:40". Without a line, it is "in" its
 * function. */
const char *construct_label(const char *construct, const char *function, const char *file,
                            int64_t line, struct pool *pool);

/* The same for the construct that one of a rank's OpenMP calls belongs to. */
const char *construct_label_of(const struct rank *rank, struct symbols *symbols,
                               const struct sync_total *call, struct pool *pool);

/* The time in OpenMP's calls over all threads, apart from waiting for the next region. */
struct construct_losses {
    uint64_t imbalance_ns; /* Waiting for other threads' work, or for tasks. */
    uint64_t sync_ns;      /* Waiting for locks, and the runtime's own time. */
};

struct construct_losses construct_losses_of(const struct rank *rank);
