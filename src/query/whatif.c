#include "query/whatif.h"

#include <math.h>

#include "analysis/model/stand_ins.h"
#include "analysis/profile/constructs.h"
#include "analysis/summary/run_shares.h"
#include "query/farm_replay.h"
#include "query/helper_levelling.h"
#include "query/levelling.h"
#include "util/memory.h"
#include "util/text.h"
#include "util/typed.h"

#define MAX_SHARE_IN_FARM 0.1 /* Of the time that is to be levelled. */
#define MAX_NO_CORE_SHARE 0.1
#define MAX_PROGRESS_SHARE 0.25 /* Of the waiting. */
#define MAX_LOCAL_DIVISOR 10000 /* Of the run. Local calls that cost less change no efficiency. */

struct prediction {
    const struct whatif_question *question;
    struct shares shares;
    struct teams teams;
    struct levelling levelling;
    struct helper_levelling helpers;
    bool levels_helpers;
    struct farm_replay farm;
    double named_ns;
    double carried_ns; /* What rounding has left over. */
};

const char *whatif_change_name(enum whatif_change change)
{
    static const char *const names[] = {"speedup",     "balance", "trim",
                                        "parallelise", "threads", "ideal_network"};
    return names[change];
}

/* The share of the gap's work that the thread does while the rest of its team is idle. */
static double serial_share(const struct interval *interval)
{
    const int64_t work_ns = interval_gap_ns(interval) - interval->sync_ns;
    return interval->location->in_team && interval->location->role != ROLE_TEAM_WORKER &&
                   work_ns > interval->team_ns
               ? 1 - (double)interval->team_ns / (double)work_ns
               : 0;
}

static struct levelled change_of_work(struct prediction *work, const struct interval *interval,
                                      double named_ns)
{
    const struct whatif_question *question = work->question;
    const uint64_t team_size =
        analysed_rank(work->shares.trace, interval->location->rank)->team_size;
    switch (question->change) {
    case WHATIF_SPEEDUP:
        return (struct levelled){named_ns / question->factor - named_ns};
    case WHATIF_PARALLELISE:
        return (struct levelled){named_ns * serial_share(interval) *
                                 (1 / (double)MAX(team_size, 1) - 1)};
    case WHATIF_THREADS:
        return (struct levelled){teams_resize_ns(&work->teams, interval, question->factor)};
    default:
        if (work->levels_helpers)
            return (struct levelled){
                helper_levelling_change_ns(&work->helpers, interval, named_ns)};
        return levelling_change(&work->levelling, interval, named_ns);
    }
}

static struct interval_change change_of(void *context, const struct interval *interval,
                                        bool is_waiting)
{
    struct prediction *work = context;
    const double named_ns = is_waiting ? 0 : teams_named_ns(&work->teams, interval);
    const struct levelled change = change_of_work(work, interval, named_ns);
    const double slowdown = change.own_ns != 0 || change.team_ns != 0
                                ? shares_slowdown(&work->shares, interval->location)
                                : 1;
    const double ns = MAX(change.own_ns * slowdown, -(double)interval_gap_ns(interval));
    work->named_ns += named_ns;
    if (farm_replay_takes(&work->farm, interval, named_ns, ns))
        return (struct interval_change){0};
    const int64_t whole_ns = llround(ns + work->carried_ns);
    work->carried_ns += ns - (double)whole_ns;
    return (struct interval_change){whole_ns, llround(change.team_ns * slowdown)};
}

static bool levels(enum whatif_change change)
{
    return change == WHATIF_BALANCE || change == WHATIF_TRIM;
}

static void finish_farm(struct prediction *work, struct replay_result *times)
{
    struct error *error = work->shares.trace->error;
    double ns = 0;
    if (levels(work->question->change)) {
        if (work->farm.named_ns > MAX_SHARE_IN_FARM * work->named_ns)
            error_set(error,
                      "cannot predict that: '%s' runs in the farm of rank %ju, whose workers "
                      "balance themselves; try --speedup",
                      work->question->name, (uintmax_t)work->farm.master->rank);
    } else if (farm_replay_finish(&work->farm, &ns)) {
        times->predicted_ns += llround(ns);
    } else {
        error_set(error,
                  "cannot predict that: rank %ju hands out tasks, but not simply to the worker "
                  "that asks first, so it is not known who would get which",
                  (uintmax_t)work->farm.master->rank);
    }
}

static void predict_work(struct prediction *work, const struct run_summary *summary,
                         struct whatif_answer *answer)
{
    const enum whatif_change change = work->question->change;
    if (summary->farms.count > 1) {
        error_set(work->shares.trace->error,
                  "cannot predict that: the run has %zu farms, and a replay hands out the tasks of "
                  "only one",
                  summary->farms.count);
        return;
    }
    if (summary->farms.count)
        farm_replay_open(&work->farm, &work->shares, summary->farms.rows);
    const enum level level = change == WHATIF_TRIM ? LEVEL_LEAST : LEVEL_MEAN;
    teams_open(&work->teams, &work->shares);
    work->levels_helpers = levels(change) && !answer->is_construct &&
                           helper_levelling_open(&work->helpers, &work->shares, level);
    if (levels(change) && !work->levels_helpers)
        levelling_open(&work->levelling, &work->teams, level);
    answer->times =
        replay_run(&work->shares, &(struct replay_changes){COSTS_MEASURED, change_of, work,
                                                           change == WHATIF_THREADS &&
                                                               work->question->factor == 1});
    if (work->farm.named_ns > 0)
        finish_farm(work, &answer->times);
    answer->named_ns = llround(work->named_ns);
    answer->sleep_ns = llround(work->shares.sleep_beside_ns);
    answer->samples = work->shares.samples;
    levelling_close(&work->levelling);
    helper_levelling_close(&work->helpers);
    teams_close(&work->teams);
    farm_replay_close(&work->farm);
}

static void predict_calls(struct prediction *work, struct whatif_answer *answer)
{
    answer->ideal = answer->times =
        replay_run(&work->shares, &(struct replay_changes){COSTS_LOCAL});
    if (answer->times.local_ns > answer->times.measured_ns / MAX_LOCAL_DIVISOR)
        answer->ideal = replay_run(&work->shares, &(struct replay_changes){COSTS_NONE});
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

/* Such a call has no times, so what it waited for, or held up, is not known. */
static bool communicates_untimed(struct analysed *trace, const struct analysed_rank *rank)
{
    for (uint64_t i = 0; i < rank->locations; i++) {
        struct node_cursor cursor =
            cursor_of(trace, array_at(&trace->locations, rank->first_location + i));
        for (struct node node; cursor_next(&cursor, &node);)
            if (node.marks & MARK_UNTIMED && kind_is_call(node.kind) && node.kind != EVENT_CALL &&
                node.kind != EVENT_POLL && !kind_is_sync(node.kind))
                return true;
    }
    return false;
}

static int check_run(struct analysed *trace)
{
    if (trace->source.pruning)
        return error_set(trace->error, "%s is a pruned copy, and a replay needs the whole run",
                         trace->source.run->folder.text);
    for (uint32_t rank = 0; rank < trace->source.run->ranks; rank++) {
        const struct analysed_rank *entry = analysed_rank(trace, rank);
        if (entry->is_thinned)
            return error_set(trace->error,
                             "%s cannot be replayed: the trace of rank %u was thinned to fit "
                             "MPIPROF_MAX_SIZE; raise that, or profile a shorter run",
                             trace->source.run->folder.text, rank);
        if (entry->has_gaps &&
            (entry->state == STREAM_LIMITED || communicates_untimed(trace, entry)))
            return error_set(trace->error,
                             "%s cannot be replayed: rank %u was paused while it communicated, or "
                             "had a trace window",
                             trace->source.run->folder.text, rank);
        if (entry->state != STREAM_WHOLE)
            return error_set(trace->error, "%s cannot be replayed: the trace of rank %u %s",
                             trace->source.run->folder.text, rank,
                             entry->state == STREAM_LIMITED ? "reached MPIPROF_MAX_SIZE; raise it"
                                                            : "is missing, damaged or unfinished");
    }
    return 0;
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

int whatif_predict(struct analysed *trace, const struct run_summary *summary,
                   const struct whatif_question *question, struct whatif_answer *answer)
{
    const char *name = question->name;
    *answer = (struct whatif_answer){.is_region = name && !question->is_function &&
                                                  is_listed(summary, true, name)};
    if (check_run(trace) < 0)
        return -1;
    const bool is_other = name && !answer->is_region && !is_listed(summary, false, name);
    answer->is_library = name && (is_other || question->is_library) && is_library(summary, name);
    answer->is_region &= !answer->is_library;
    SCOPED(pool) pool = {0};
    const char *construct = is_other ? construct_named(summary, name, &pool) : NULL;
    answer->is_construct = construct != NULL;

    if ((question->change == WHATIF_THREADS || question->change == WHATIF_PARALLELISE) &&
        !summary->constructs.count)
        return error_set(trace->error,
                         "%s has no parallel regions of OpenMP to go by; profile a run with "
                         "OMP_NUM_THREADS=2 or more",
                         trace->source.run->folder.text);

    struct prediction work = {question};
    SCOPED(stack_pattern) pattern;
    stack_pattern_read(&pattern, or_empty(name));
    pattern.file = question->file;
    pattern.is_library = answer->is_library;
    shares_gather(&work.shares, trace, subject_of(question, answer), construct ? construct : name,
                  &pattern);
    if (is_other && !answer->is_library && !construct && !work.shares.samples)
        error_set(trace->error,
                  "%s has no region or sampled function named '%s'; `mpiprof dump RUN "
                  "regions` and `mpiprof dump RUN functions` list them",
                  trace->source.run->folder.text, name);
    if (question->change != WHATIF_IDEAL_NETWORK)
        predict_work(&work, summary, answer);
    else
        predict_calls(&work, answer);
    /* Ranks that share a core change over at the kernel's ticks, which is also when they are
     * sampled. So their work may look far more uneven than it is, and levelling that only adds
     * delays. */
    answer->no_core_share = no_core_share(summary);
    const bool is_slower = question->change == WHATIF_BALANCE &&
                           answer->times.predicted_ns > answer->times.measured_ns;
    answer->hinges_on_progress =
        is_slower && summary_wait_seconds_of(summary, wait_kind_name(WAIT_LATE_PROGRESS)) >
                         MAX_PROGRESS_SHARE * summary_wait_seconds(summary);
    answer->is_void = answer->hinges_on_progress ||
                      (is_slower && answer->no_core_share > 0 && !answer->is_region);
    shares_free(&work.shares);
    if (memory_ran_out())
        error_set(trace->error, "out of memory");
    return error_is_set(trace->error) ? -1 : 0;
}
