#include "analysis/engine/worker.h"

#include "util/memory.h"
#include "util/timing.h"

static uint32_t first_rank_of(const struct run *run, uint32_t worker, uint32_t workers)
{
    return (uint32_t)(((uint64_t)worker * run->ranks + workers - 1) / workers);
}

struct worker worker_for(const struct run *run, struct exchange *exchange, int64_t budget_ns)
{
    memory_ran_out();
    return (struct worker){
        .run = run,
        .exchange = exchange,
        .first_rank = first_rank_of(run, exchange->worker, exchange->workers),
        .end_rank = first_rank_of(run, exchange->worker + 1, exchange->workers),
        .is_one_to_one = exchange->workers == run->ranks,
        .deadline_ns = budget_ns ? monotonic_ns() + budget_ns : INT64_MAX,
        .sort_memory_bytes = SORT_MEMORY_BYTES,
        .max_direct_workers = MAX_DIRECT_WORKERS,
        .min_played_ranks = MIN_PLAYED_RANKS,
    };
}

static void notice_failures(struct worker *worker)
{
    if (memory_ran_out())
        error_set(&worker->error, "the analysis ran out of memory");
    if (worker->exchange->abandoned)
        error_set(&worker->error, "a rank stopped answering during the analysis");
}

bool worker_may_go_on(struct worker *worker)
{
    notice_failures(worker);
    worker->late |= monotonic_ns() > worker->deadline_ns;
    return !worker->late && !error_is_set(&worker->error);
}

static void absorb_reason(void *error, struct cursor packed)
{
    error_set(error, "%s", cursor_text(&packed));
}

static void pack_reason(void *error, struct buffer *packed)
{
    buffer_put(packed, error, sizeof(struct error));
}

enum outcome worker_agree(struct worker *worker)
{
    notice_failures(worker);
    enum outcome own = worker->late ? OUTCOME_LATE : OUTCOME_DONE;
    uint64_t worst =
        exchange_max(worker->exchange, error_is_set(&worker->error) ? OUTCOME_FAILED : own);
    if (worst < OUTCOME_FAILED && !worker->exchange->abandoned)
        return (enum outcome)worst;
    notice_failures(worker);
    exchange_reduce(worker->exchange, &(struct reduction){absorb_reason, pack_reason},
                    &worker->error);
    /* If no reason came, there was no memory to send it. */
    error_set(&worker->error, "a worker of the analysis %s",
              worker_is_root(worker) ? "ran out of memory" : "failed");
    return OUTCOME_FAILED;
}

void worker_agree_on_thinning(struct worker *worker)
{
    struct thinning_record *own = &worker->thinning;
    struct exchange *exchange = worker->exchange;
    const uint64_t shortness = is_thinned(own) ? UINT64_MAX - own->slice_bits : 0;
    if (!(own->period_bits = exchange_max(exchange, own->period_bits)))
        return;
    own->slice_bits = UINT64_MAX - exchange_max(exchange, shortness);
    own->long_ns = exchange_max(exchange, own->long_ns);
    own->folds_tags = exchange_max(exchange, own->folds_tags);
    if (exchange->abandoned)
        *own = (struct thinning_record){0};
}
