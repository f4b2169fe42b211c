#include "analysis/steps/observer.h"

#include "analysis/engine/exchange_threads.h"
#include "analysis/waits/critical_path.h"

void observe_waits(const struct analysis *analysis, struct spool *waits)
{
    const struct observer *observer = analysis->summary->observer;
    struct spool_reader *reader = spool_read_all(waits);
    for (const struct wait_span *wait; (wait = spool_next(reader));)
        observer->wait(observer->context, wait);
    if (!observer->leg)
        return;
    struct sorter legs;
    critical_path_find(analysis, waits, &legs);
    for (const struct path_leg *leg; (leg = sorter_next(&legs));)
        observer->leg(observer->context, leg->location, leg->from_ns,
                      leg->from_ns + leg->length_ns);
    sorter_close(&legs);
}

struct job {
    const struct run *run;
    const struct observer *observer;
    struct error *error;
};

static void analyse(struct exchange *exchange, void *context)
{
    const struct job *job = context;
    struct worker worker = worker_for(job->run, exchange, 0);
    struct summary summary;
    summary_init(&summary);
    summary.observer = job->observer;
    if (summarize_totals(&summary, &worker) != OUTCOME_DONE ||
        summarize_events(&summary, &worker) != OUTCOME_DONE)
        error_set(job->error, "%s", worker.error.text);
    summary_free(&summary);
}

int observe_run(const struct run *run, const struct observer *observer, struct error *error)
{
    exchange_run_threads(1, analyse, &(struct job){run, observer, error});
    return error_is_set(error) ? -1 : 0;
}
