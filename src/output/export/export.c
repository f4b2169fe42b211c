#include "output/export/export.h"

#include <string.h>

#include "analysis/engine/exchange_threads.h"
#include "analysis/profile/poll_loops.h"
#include "output/common/chosen_ranks.h"
#include "output/common/draft.h"

bool export_may_go_on(struct export *export)
{
    return worker_may_go_on(export->worker);
}

void export_put(struct export *export, const void *data, size_t size)
{
    if (size && fwrite(data, size, 1, export->out) != 1)
        error_set_errno(&export->worker->error, "cannot write %s", export->name);
}

bool export_has(const struct export *export, uint64_t rank)
{
    return ranges_have(export->ranks, rank);
}

static bool has_spans(const struct rank *rank)
{
    bool any = rank->annotations.phases.entries.count || rank->numbers.used;
    TABLE_EACH (const struct thread_facts, thread, &rank->threads)
        any |= thread->total.flows || thread->total.pairs;
    TABLE_EACH (const struct mark_total, total, &rank->annotations.marks)
        any |= total->kind == EVENT_INTERVAL;
    return any;
}

struct visiting {
    struct export *export;
    void (*visit)(void *context, struct rank *rank);
    void *context;
};

static bool visit_rank(void *context, struct rank *rank)
{
    const struct visiting *visiting = context;
    struct export *export = visiting->export;
    export->has_spans |= has_spans(rank);
    polling_judge(rank, export->run, &export->merged->symbols);
    visiting->visit(visiting->context, rank);
    export->written_ranks++;
    return true;
}

void export_each_rank(struct export *export, void (*visit)(void *context, struct rank *rank),
                      void *context)
{
    const struct chosen_ranks chosen = {export->worker, export->ranks, &export->progress,
                                        "writing"};
    chosen_ranks_each(&chosen, rank_load_totals, visit_rank,
                      &(struct visiting){export, visit, context});
}

static int check_choice(const struct export *export, const struct format *format,
                        struct error *error)
{
    const char *folder = export->run->folder.text;
    bool has_events = summary_has_events(export->merged->summary);
    if (!has_events && format->is_timeline)
        return error_set(error,
                         "%s has no events for a timeline: it was recorded with "
                         "MPIPROF_MODE=profile",
                         folder);
    if (!has_events && !window_is_whole(export->window))
        return error_set(error,
                         "%s has no times for --from and --to: it was recorded with "
                         "MPIPROF_MODE=profile",
                         folder);
    struct window shared = window_overlap(export->window, export->kept);
    if (shared.from_ns >= shared.to_ns)
        return error_set(error, "%s is a pruned copy without the chosen time; use the original",
                         folder);
    return 0;
}

struct job {
    struct export *export;
    const struct format *format;
    const char *path;
    struct error *error;
};

static void write_draft(struct exchange *exchange, void *context)
{
    const struct job *job = context;
    struct export *export = job->export;
    struct worker worker = worker_for(export->run, exchange, 0);
    struct draft draft;
    if (draft_open(&draft, job->path, job->format->is_folder, &worker.deadline_ns, job->error) < 0)
        return;
    export->worker = &worker;
    export->name = draft.name;
    export->folder = draft.path.text;
    export->out = draft.file;
    struct analysed trace = {0};
    export->trace = &trace;
    if (!summary_has_events(export->merged->summary) ||
        merged_open_trace(&trace, export->run, export->merged, &worker.error) == 0)
        job->format->write(export);
    analysed_close(&trace);
    export->trace = NULL;
    progress_end(&export->progress);

    enum outcome outcome = worker_agree(&worker);
    if (outcome != OUTCOME_DONE)
        error_set(job->error, "%s", outcome == OUTCOME_LATE ? "interrupted" : worker.error.text);
    else if (!export->written_ranks)
        error_set(job->error, "%s has no stream of any chosen rank", export->run->folder.text);
    draft_close(&draft, job->error);
    export->worker = NULL;
    export->folder = NULL;
}

int export_run(struct export *export, const struct format *format, const char *path,
               struct error *error)
{
    export->kept = prune_kept_time(export->merged->summary);
    if (check_choice(export, format, error) == 0)
        exchange_run_threads(1, write_draft, &(struct job){export, format, path, error});
    return error_is_set(error) ? -1 : 0;
}
