#include "merge/merge.h"

#include <locale.h>

#include "analysis/steps/steps.h"
#include "analysis/summary/build.h"
#include "live/job_status.h"
#include "merge/summary_files.h"
#include "output/report/findings.h"
#include "output/report/text.h"
#include "util/memory.h"
#include "util/timing.h"

/* Where an incomplete run stands is worked out once, for the first of its summaries. */
static void add_job_status(struct run_summary *fresh, struct run_facts *facts,
                           const struct run *run, struct merged *merged)
{
    if (merged->summary) {
        fresh->deadlock = merged->summary->deadlock;
        fresh->live = merged->summary->live;
    } else if (!fresh->run.complete) {
        job_status_of_run(run, &facts->symbols, fresh, &merged->status_arena);
    }
}

static void store(struct run_facts *facts, const struct run *run, struct merged *merged)
{
    struct arena arena = {0};
    struct run_summary *fresh = summary_build(facts, &arena);
    if (fresh) {
        findings_add(fresh, facts, &arena);
        add_job_status(fresh, facts, run, merged);
    }
    if (memory_ran_out()) {
        error_set(&merged->error, "the summary ran out of memory");
        arena_free(&arena);
        return;
    }
    arena_free(&merged->arena);
    merged->arena = arena;
    merged->summary = fresh;
    if (run->read_only)
        return;
    struct error *error = &merged->error;
    *error = (struct error){0};
    if (symbols_save(&facts->symbols, run, error) == 0 &&
        timeline_save(&facts->timeline, run, error) == 0)
        summary_store(run, merged->summary, error);
}

void merged_refine(const struct run *run, struct merged *merged, merge_refiner *refine)
{
    if (refine(run, merged) && !run->read_only && !error_is_set(&merged->error))
        summary_store(run, merged->summary, &merged->error);
}

static void explain_what_is_missing(struct run_facts *facts, const struct worker *worker,
                                    enum outcome outcome)
{
    if (outcome == OUTCOME_DONE)
        return;
    warn(&facts->warnings, WHOLE_JOB,
         "%s: %s. `mpiprof merge RUN` does it, in parallel under mpirun.",
         !facts->linked      ? "Messages are not linked"
         : !facts->has_waits ? "Waits are not measured"
                             : "Waits are not traced to their causes",
         outcome == OUTCOME_LATE ? "time ran out" : worker->error.text);
}

static void analyse(struct run_facts *facts, struct worker *worker, struct merged *merged)
{
    SCOPED(refinement) refinement = {0};
    enum outcome outcome = summarize_totals(facts, worker, &refinement);
    if (outcome == OUTCOME_FAILED) {
        merged->error = worker->error;
        return;
    }
    const bool root = worker_is_root(worker);
    if (root)
        store(facts, worker->run, merged);
    if (!exchange_max(worker->exchange, facts_is_traced(facts)) && !worker->exchange->abandoned)
        return;
    refinement_start_clock(&refinement);
    if (outcome == OUTCOME_DONE)
        outcome = summarize_events(facts, worker);
    if (root) {
        explain_what_is_missing(facts, worker, outcome);
        store(facts, worker->run, merged);
    }
    /* A round that does not finish leaves the summary of the one before. */
    while (outcome == OUTCOME_DONE && refinement_go_on(&refinement, worker, &facts->run)) {
        facts_forget_events(facts);
        refinement_start_clock(&refinement);
        outcome = summarize_events(facts, worker);
        if (root && outcome == OUTCOME_DONE)
            store(facts, worker->run, merged);
    }
}

/* The application may have chosen a locale with a decimal comma. */
static locale_t use_plain_locale(void)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    return plain ? uselocale(plain) : plain;
}

static void restore_locale(locale_t before)
{
    if (before)
        freelocale(uselocale(before));
}

void merge_run(const struct run *run, struct exchange *exchange, int64_t budget_ns,
               struct merged *merged)
{
    struct run steady = *run;
    steady.views = rank_views_create();
    struct worker worker = worker_for(&steady, exchange, budget_ns);
    struct run_facts facts;
    facts_init(&facts);
    *merged = (struct merged){0};
    analyse(&facts, &worker, merged);
    if (merged->summary || exchange->worker) {
        merged->timeline = facts.timeline;
        merged->symbols = facts.symbols;
        timeline_init(&facts.timeline);
        symbols_init(&facts.symbols);
    }
    facts_free(&facts);
    rank_views_destroy(steady.views);
}

int merge_and_tell(const struct run *run, struct exchange *exchange, int64_t budget_ns,
                   merge_refiner *refine, const char *shown_folder, int descriptor)
{
    const bool root = exchange->worker == 0;
    const int64_t deadline_ns = budget_ns ? monotonic_ns() + budget_ns : 0;
    locale_t before = use_plain_locale();

    struct merged merged;
    merge_run(run, exchange, budget_ns, &merged);
    merged.deadline_ns = deadline_ns;
    merged.exchange = exchange;
    merged_refine(run, &merged, refine);
    SCOPED(buffer) text = {0};
    memory_ran_out();
    if (merged.summary)
        report_brief(merged.summary, shown_folder, &text);
    if (memory_ran_out())
        error_set(&merged.error, "the summary ran out of memory");
    else
        write_quietly(descriptor, text.data, text.size);
    bool failed = root && error_is_set(&merged.error);
    if (failed && budget_ns)
        complain("%s. The job is not affected; for its summary: mpiprof merge %s",
                 merged.error.text, shown_folder);
    else if (failed)
        complain("%s.", merged.error.text);
    merged_free(&merged);
    restore_locale(before);
    return failed ? -1 : 0;
}
