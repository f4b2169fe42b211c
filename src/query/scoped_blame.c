#include "query/scoped_blame.h"

#include "analysis/engine/exchange_threads.h"
#include "analysis/steps/steps.h"
#include "analysis/summary/build.h"

struct job {
    struct run run;
    const struct selection *selection;
    enum blame_side side;
    struct scoped_blame *blame;
    struct error *error;
};

static void analyse(struct exchange *exchange, void *context)
{
    const struct job *job = context;
    const struct scope scope = selection_scope(job->selection);
    struct run steady = job->run;
    steady.views = rank_views_create();
    struct worker worker = worker_for(&steady, exchange, 0);
    struct run_facts facts;
    facts_init(&facts);
    facts.scope = job->side == BLAME_FOR_SELECTION ? &scope : NULL;
    facts.blamed_ranks = job->side == BLAME_OF_RANKS ? scope.ranks : NULL;
    SCOPED(refinement) refinement = {0};
    const bool is_done = summarize_totals(&facts, &worker, &refinement) == OUTCOME_DONE &&
                         summarize_events(&facts, &worker) == OUTCOME_DONE;
    if (worker_is_root(&worker) && is_done) {
        struct run_summary part = {0};
        build_causes(&part, &facts, &job->selection->merged->arena);
        *job->blame = (struct scoped_blame){part.blame, part.blame_paths};
    } else if (worker_is_root(&worker)) {
        error_set(job->error, "%s",
                  error_is_set(&worker.error) ? worker.error.text : "interrupted");
    }
    facts_free(&facts);
    rank_views_destroy(steady.views);
}

int scoped_blame(const struct selection *selection, enum blame_side side,
                 struct scoped_blame *blame, struct error *error)
{
    const struct run_summary *summary = selection->merged->summary;
    struct job job = {*selection->run, selection, side, blame, error};
    job.run.numbering = NULL;
    job.run.read_only = true;
    *blame = (struct scoped_blame){0};
    if (!summary->blame.rows || run_is_pruned(selection->run))
        return 0;
    if (selection_is_whole(selection) && summary->blame_paths.rows)
        *blame = (struct scoped_blame){summary->blame, summary->blame_paths};
    else
        exchange_run_threads(local_workers(job.run.ranks), analyse, &job);
    return error_is_set(error) ? -1 : 0;
}
