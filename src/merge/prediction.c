#include "merge/prediction.h"

#include "merge/stored.h"
#include "output/answers/answers.h"
#include "output/common/naming.h"

static struct meaning resolve_name(struct merged *merged, struct whatif_question *question,
                                   struct error *error)
{
    struct meaning meant = {0};
    if (question->name)
        naming_find(merged, NAME_OF_REGION | NAME_OF_FUNCTION | NAME_OF_LIBRARY, question->name,
                    &meant, error);
    question->name = meant.name;
    question->file = meant.file;
    question->is_function = meant.kind == NAME_OF_FUNCTION;
    question->is_library = meant.kind == NAME_OF_LIBRARY;
    return meant;
}

static void predict_alone(const struct run *run, struct merged *merged,
                          const struct whatif_question *question, struct whatif_answer *answer,
                          struct error *error)
{
    struct analysed trace;
    if (merged_open_as_analysed(&trace, run, merged, error) == 0)
        whatif_predict(&trace, merged->summary, question, answer);
    analysed_close(&trace);
}

static void predict_together(struct worker *worker, struct merged *merged,
                             const struct whatif_question *question, struct whatif_answer *answer)
{
    struct analysed part = {0};
    if (!worker_is_root(worker)) {
        timeline_init(&merged->timeline);
        symbols_init(&merged->symbols);
        if (!symbols_load(&merged->symbols, worker->run))
            error_set(&worker->error, "cannot read %s; run `mpiprof whatif` without a launcher",
                      run_file(worker->run, RUN_SYMBOLS).text);
    }
    if (merged_open_part(&part, worker, merged) == 0)
        whatif_predict_together(&part, worker, merged->summary, question, answer);
    analysed_close(&part);
}

void prediction_make(struct run *run, struct exchange *exchange, struct whatif_question question,
                     bool as_json, struct buffer *out, struct error *error)
{
    SCOPED(merged) merged = {0};
    struct meaning meant = {0};
    struct whatif_answer answer = {0};
    if (!exchange->worker)
        merged_load(run, &merged);
    const struct run_summary *summary = merged.summary;
    if (summary)
        meant = resolve_name(&merged, &question, error);
    else
        *error = merged.error;
    run->numbering = &merged.symbols.numbering;
    const bool goes_on = summary && !error_is_set(error);
    if (exchange_max(exchange, goes_on && exchange->workers > 1 && whatif_is_shared(summary))) {
        struct worker worker = worker_for(run, exchange, 0);
        predict_together(&worker, &merged, &question, &answer);
        if (goes_on)
            *error = worker.error;
    } else if (goes_on) {
        predict_alone(run, &merged, &question, &answer, error);
    }
    if (goes_on && error_is_set(error))
        naming_suggest(error, meant.closest);
    else if (goes_on)
        report_prediction(summary, &question, &answer, as_json, out);
    run->numbering = NULL;
}
