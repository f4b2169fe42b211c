/* One worker's share of an analysis: its ranks, its deadline, and how it is faring.
 *
 * A worker that fails or runs out of time does no more work, but takes part in every collective
 * step up to the next worker_agree(). So nobody is left waiting. */
#pragma once

#include "analysis/engine/exchange.h"
#include "analysis/engine/spill_file.h"
#include "trace/run.h"
#include "trace/thinning.h"

#define SORT_MEMORY_BYTES (4U << 20)
#define MAX_DIRECT_WORKERS 64
#define MIN_PLAYED_RANKS 1024

struct worker {
    const struct run *run;
    struct exchange *exchange;
    uint32_t first_rank, end_rank;
    bool is_one_to_one;  /* Each worker has one rank. */
    int64_t deadline_ns; /* On the monotonic clock. */
    size_t sort_memory_bytes;
    uint32_t max_direct_workers; /* More than these shuffle in two hops. The same on all. */
    uint32_t min_played_ranks;   /* By a worker that plays in a replay. The same on all. */
    struct rank *only_rank; /* If set, loaded with its totals, and the only one that it owns. */
    struct carry *carry;    /* Set while that rank is running. */
    struct thinning_record thinning; /* What the events of all ranks have in common. */
    struct spill_file spill_file;
    bool late;
    struct error error;
};

/* A budget of zero means no limit. */
struct worker worker_for(const struct run *run, struct exchange *exchange, int64_t budget_ns);

static inline bool worker_is_root(const struct worker *worker)
{
    return worker->exchange->worker == 0;
}

static inline bool worker_owns(const struct worker *worker, uint64_t rank)
{
    return rank >= worker->first_rank && rank < worker->end_rank;
}

static inline uint32_t worker_owning(const struct worker *worker, uint32_t rank)
{
    if (worker->is_one_to_one)
        return rank;
    return worker_owns(worker, rank)
               ? worker->exchange->worker
               : (uint32_t)((uint64_t)rank * worker->exchange->workers / worker->run->ranks);
}

/* False once this worker has failed, or its time is up. */
bool worker_may_go_on(struct worker *worker);

enum outcome {
    OUTCOME_DONE,
    OUTCOME_LATE,
    OUTCOME_FAILED
};

/* Collective. The worst of the workers' outcomes. After a failure, worker 0 has the reason. */
enum outcome worker_agree(struct worker *worker);

/* Collective. Makes `thinning` what all workers' have in common. */
void worker_agree_on_thinning(struct worker *worker);
