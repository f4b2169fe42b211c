#include "query/replay/whatif.h"

#include "analysis/engine/exchange_threads.h"
#include "analysis/model/stand_ins.h"
#include "analysis/profile/constructs.h"
#include "analysis/summary/run_shares.h"
#include "trace/reader.h"
#include "util/text.h"
#include "util/typed.h"

#define MAX_NO_CORE_SHARE 0.1
#define MIN_SAVING_IN_ERRORS 2
#define SMALL_ERROR_DIVISOR 100 /* Of the run. */
#define MAX_PROGRESS_SHARE 0.25 /* Of the waiting. */

const char *whatif_change_name(enum whatif_change change)
{
    static const char *const names[] = {"speedup",     "balance", "trim",
                                        "parallelise", "threads", "ideal_network"};
    return names[change];
}

static double no_core_share(const struct run_summary *summary)
{
    double queued_s = 0;
    double outside_s = 0;
    LIST_EACH (rank, summary->ranks) {
        queued_s += or_zero(rank->queued_s);
        outside_s +=
            MAX(or_zero(rank->wall_s - rank->mpi_s), 0) * (double)MAX(rank->busy_threads, 1);
    }
    return queued_s > MAX_NO_CORE_SHARE * MAX(outside_s, summary->run.wall_s)
               ? MIN(queued_s / outside_s, 1)
               : 0;
}

static bool is_listed(const struct run_summary *summary, bool region, const char *name)
{
    LIST_EACH (row, summary->regions)
        if (region && strcmp(row->name, name) == 0)
            return true;
    LIST_EACH (row, summary->functions)
        if (!region && function_is_named(row->code.function, name))
            return true;
    return !region && text_is_any(name, WORDS(NAME_ON_CPU, NAME_OFF_CPU));
}

static bool is_library(const struct run_summary *summary, const char *name)
{
    LIST_EACH (row, summary->libraries)
        if (strcmp(row->name, name) == 0)
            return true;
    return false;
}

/* The construct's own spelling of the name, or NULL. */
static const char *construct_named(const struct run_summary *summary, const char *name,
                                   struct pool *pool)
{
    LIST_EACH (row, summary->constructs) {
        const struct code_place *code = &row->site.code;
        const char *label =
            construct_label(row->site.call, code->function, code->file, code->line, pool);
        if (typed_is(name, label))
            return label;
    }
    return NULL;
}

static enum subject_kind subject_of(const struct whatif_question *question,
                                    const struct whatif_answer *answer)
{
    if (!question->name)
        return question->change == WHATIF_THREADS ? SUBJECT_ALL : SUBJECT_NONE;
    if (answer->is_region || answer->is_construct)
        return answer->is_region ? SUBJECT_REGION : SUBJECT_CONSTRUCT;
    if (strcmp(question->name, NAME_OFF_CPU) == 0)
        return SUBJECT_OFF_CPU;
    return strcmp(question->name, NAME_ON_CPU) == 0 ? SUBJECT_ON_CPU : SUBJECT_FUNCTION;
}

/* Says in `answer` what the name is. Returns whether the summary lists it. */
static bool look_up(const struct run_summary *summary, const struct whatif_question *question,
                    struct whatif_answer *answer, struct trial *trial, struct pool *pool)
{
    const char *name = question->name;
    answer->is_region = name && !question->is_function && is_listed(summary, true, name);
    const bool is_other = name && !answer->is_region && !is_listed(summary, false, name);
    answer->is_library = name && (is_other || question->is_library) && is_library(summary, name);
    answer->is_region &= !answer->is_library;
    const char *construct = is_other ? construct_named(summary, name, pool) : NULL;
    answer->is_construct = construct != NULL;
    *trial = (struct trial){question->change, subject_of(question, answer), answer->is_library,
                            question->factor, construct ? construct : name, question->file};
    return !is_other || answer->is_library || construct;
}

static void check_question(const struct analysed *trace, const struct run_summary *summary,
                           enum whatif_change change)
{
    const char *folder = trace->source.run->folder.text;
    if (trace->source.pruning)
        error_set(trace->error, "%s is a pruned copy, and a replay needs the whole run", folder);
    else if ((change == WHATIF_THREADS || change == WHATIF_PARALLELISE) &&
             !summary->constructs.count)
        error_set(trace->error,
                  "%s has no parallel regions of OpenMP to go by; profile a run with "
                  "OMP_NUM_THREADS=2 or more",
                  folder);
    else if (change != WHATIF_IDEAL_NETWORK && summary->farms.count > 1)
        error_set(trace->error,
                  "cannot predict that: the run has %zu farms, and a replay hands out the tasks of "
                  "only one",
                  summary->farms.count);
}

/* Ranks that share a core change over at the kernel's ticks, which is also when they are sampled.
 * So their work may look far more uneven than it is, and levelling that only adds delays. */
static void add_doubts(const struct run_summary *summary, enum whatif_change change,
                       struct whatif_answer *answer)
{
    const struct replay_result *times = &answer->trial.times;
    answer->no_core_share = no_core_share(summary);
    const bool is_slower = change == WHATIF_BALANCE && times->predicted_ns > times->measured_ns;
    answer->hinges_on_progress =
        is_slower && summary_wait_seconds_of(summary, wait_kind_name(WAIT_LATE_PROGRESS)) >
                         MAX_PROGRESS_SHARE * summary_wait_seconds(summary);
    /* Work that is levelled at the wrong step adds delays, which differ widely between slices. */
    const int64_t saving_ns = times->measured_ns - times->predicted_ns;
    const bool is_noise = saving_ns < MIN_SAVING_IN_ERRORS * times->error_ns;
    answer->trial.lacks_steps |= (change == WHATIF_BALANCE || change == WHATIF_TRIM) && is_noise &&
                                 times->error_ns > times->measured_ns / SMALL_ERROR_DIVISOR;
    answer->is_void = answer->hinges_on_progress || (answer->trial.lacks_steps && is_noise) ||
                      (is_slower && answer->no_core_share > 0 && !answer->is_region);
}

static void lead_trial(struct analysed *part, struct worker *worker,
                       const struct run_summary *summary, const struct whatif_question *question,
                       struct whatif_answer *answer)
{
    SCOPED(pool) pool = {0};
    struct trial trial;
    *answer = (struct whatif_answer){0};
    const bool is_known = look_up(summary, question, answer, &trial, &pool);
    check_question(part, summary, question->change);
    const struct farm_summary *farm = summary->farms.count ? summary->farms.rows : NULL;
    if (trial_run(part, worker, trial, farm, &answer->trial) == OUTCOME_LATE)
        error_set(part->error, "time ran out");
    if (!is_known && !answer->trial.samples)
        error_set(part->error,
                  "%s has no region or sampled function named '%s'; `mpiprof dump RUN "
                  "regions` and `mpiprof dump RUN functions` list them",
                  part->source.run->folder.text, question->name);
    else if (question->name && !answer->trial.named_ns && is_thinned(&answer->trial.part.thinning))
        error_set(part->error,
                  "cannot predict that: the slices of the run have none of the time in '%s'; "
                  "`mpiprof merge RUN` helps unless the trace was thinned",
                  question->name);
    add_doubts(summary, question->change, answer);
}

/* Workers only read the symbols' tables, and each keeps new names in a pool of its own. */
int whatif_predict_together(struct analysed *part, struct worker *worker,
                            const struct run_summary *summary,
                            const struct whatif_question *question, struct whatif_answer *answer)
{
    const struct analysed_source source = part->source;
    struct symbols symbols = *source.symbols;
    struct run steady = *source.run;
    symbols.pool = (struct pool){0};
    steady.views = rank_views_create();
    part->source.symbols = &symbols;
    part->source.run = &steady;
    if (source.deadline_ns)
        worker->deadline_ns = source.deadline_ns;
    if (worker_is_root(worker))
        lead_trial(part, worker, summary, question, answer);
    else
        trial_run(part, worker, (struct trial){0}, NULL, &(struct trial_result){0});
    part->source = source;
    rank_views_destroy(steady.views);
    pool_free(&symbols.pool);
    return error_is_set(part->error) ? -1 : 0;
}

struct job {
    const struct analysed *trace;
    const struct run_summary *summary;
    const struct whatif_question *question;
    struct whatif_answer *answer;
    struct error error;
    bool is_unreadable;
};

static void predict_on_thread(struct exchange *exchange, void *context)
{
    struct job *job = context;
    struct worker worker = worker_for(job->trace->source.run, exchange, 0);
    struct analysed part;
    analysed_take_part(&part, job->trace, &worker);
    whatif_predict_together(&part, &worker, job->summary, job->question, job->answer);
    const bool is_unreadable = exchange_max(exchange, part.is_unreadable);
    analysed_close(&part);
    if (worker_is_root(&worker)) {
        job->error = worker.error;
        job->is_unreadable = is_unreadable;
    }
}

int whatif_predict(struct analysed *trace, const struct run_summary *summary,
                   const struct whatif_question *question, struct whatif_answer *answer)
{
    struct job job = {trace, summary, question, answer};
    const uint32_t workers = whatif_is_shared(summary) ? MAX(trace->source.workers, 1) : 1;
    *answer = (struct whatif_answer){0};
    if (error_is_set(trace->error))
        return -1;
    do
        exchange_run_threads(workers, predict_on_thread, &job);
    while (job.is_unreadable && analysed_mend(trace));
    return error_is_set(&job.error) ? error_set(trace->error, "%s", job.error.text) : 0;
}
