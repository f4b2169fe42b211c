#include "analysis/summary/merged.h"

#include "analysis/engine/exchange_threads.h"

void merged_free(struct merged *merged)
{
    arena_free(&merged->arena);
    arena_free(&merged->status_arena);
    timeline_free(&merged->timeline);
    symbols_free(&merged->symbols);
}

/* A run that is not complete may still be growing. */
static int open_trace(struct analysed *trace, const struct run *run, struct merged *merged,
                      double sliced_share, struct error *error)
{
    const struct kept_time *pruned = &merged->summary->run.pruned;
    *trace = (struct analysed){0};
    if (!summary_has_events(merged->summary))
        return error_set(error, "%s has no events: it was recorded with MPIPROF_MODE=profile",
                         run->folder.text);
    const struct analysed_source source = {
        run,
        &merged->timeline,
        &merged->symbols,
        !pruned->known             ? PRUNED_NOT
        : is_known(pruned->from_s) ? PRUNED_START
                                   : PRUNED,
        .is_to_store = !merged->deadline_ns && sliced_share <= 0 && merged->summary->run.complete,
        .workers = merged->deadline_ns ? 1 : local_workers(run->ranks),
        .deadline_ns = merged->deadline_ns,
        .sliced_share = sliced_share,
    };
    return analysed_open(trace, source, error);
}

int merged_open_trace(struct analysed *trace, const struct run *run, struct merged *merged,
                      struct error *error)
{
    return open_trace(trace, run, merged, 0, error);
}

static double analysed_share(const struct run_summary *summary)
{
    return summary && summary->estimate.has_more ? or_zero(summary->estimate.share) : 0;
}

int merged_open_as_analysed(struct analysed *trace, const struct run *run, struct merged *merged,
                            struct error *error)
{
    return open_trace(trace, run, merged, analysed_share(merged->summary), error);
}

int merged_open_part(struct analysed *part, struct worker *worker, struct merged *merged)
{
    double sliced_share = analysed_share(merged->summary);
    exchange_add_numbers(worker->exchange, &sliced_share, 1);
    if (exchange_max(worker->exchange, sliced_share <= 0))
        sliced_share =
            0; /* All must take the same steps, even if one had no memory to hear of it. */
    timeline_share(&merged->timeline, worker);
    *part = (struct analysed){0};
    if (worker_agree(worker) != OUTCOME_DONE)
        return -1;
    const struct analysed_source source = {worker->run, &merged->timeline, &merged->symbols,
                                           .deadline_ns = merged->deadline_ns, sliced_share};
    analysed_make_part(part, source, worker->exchange, &worker->error);
    return worker_agree(worker) == OUTCOME_DONE ? 0 : -1;
}
