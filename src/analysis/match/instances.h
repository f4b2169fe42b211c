/* Matches collective calls into instances: the k-th on a communicator is the same on all ranks. */
#pragma once

#include "analysis/engine/sorter.h"
#include "analysis/match/operations.h"

/* One rank's part in a collective. */
struct member {
    uint64_t communicator;
    uint64_t sequence; /* Zero until the rank's calls have been put in order. */
    uint64_t rank;
    struct step posted, completed;
    uint64_t call, class;
    union {
        uint64_t bytes, skipped; /* The second with OPERATION_SKIPPED. */
    };
    uint64_t expected; /* How many members the communicator has. */
    uint32_t flags;    /* The communicator's. */
    uint32_t place;    /* The rank's, in it. */
    uint32_t untimed;  /* That flag of its operation, and OPERATION_SKIPPED. */
    uint32_t family;   /* See call_family. */
    int64_t root;      /* PEER_NONE without one. */
};

struct instance {
    const struct member *members; /* In the order of their ranks. */
    size_t count;
};

struct instance_counts {
    uint64_t instances;
    uint64_t incomplete;  /* Some member never made the call. */
    uint64_t mismatched;  /* The members made different calls, or named different roots. */
    uint64_t half_traced; /* Not among the instances: only some members are timed. */
};

struct instances {
    struct worker *worker;
    const struct link_visitor *visitor;
    struct sorter own, gathered;
    struct member latest; /* That was added. */
    struct instance_counts counts;
};

void instances_open(struct instances *instances, struct worker *worker,
                    const struct link_visitor *visitor);

/* Fills in what `latest` has from its communicator and its call. */
void instances_describe(struct instances *instances, const struct rank *rank, uint64_t communicator,
                        uint16_t call);

HOT void instances_add(struct instances *instances, const struct rank *rank,
                       const struct operation *operation)
{
    const struct member *latest = &instances->latest;
    if (UNLIKELY(!latest->expected || latest->communicator != operation->communicator ||
                 latest->call != operation->call || latest->rank != rank->number))
        instances_describe(instances, rank, operation->communicator, operation->call);
    struct member member = *latest;
    member.posted = operation->posted;
    member.completed = operation->completed;
    member.untimed = operation->flags & (OPERATION_UNTIMED | OPERATION_SKIPPED);
    member.bytes =
        UNLIKELY(operation->flags & OPERATION_SKIPPED) ? operation->skipped : operation->bytes;
    member.root = operation->peer;
    sorter_put(&instances->own, &member);
}

/* Collective. Visits each instance on one of the workers, fills in that worker's counts, and frees
 * the rest. */
void instances_finish(struct instances *instances);

/* Whether no member can have left before all had entered. */
bool instance_synchronises(const struct instance *instance);
