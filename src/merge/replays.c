#include "merge/replays.h"

#include "output/report/findings.h"
#include "query/replay/efficiency.h"
#include "query/replay/playback.h"
#include "query/replay/whatif.h"
#include "util/timing.h"

#define MIN_JOB_SECONDS 0.02
#define MAX_JOB_SHARE 0.005
#define MAX_QUICK_SECONDS 3.0
#define MAX_SECONDS 60.0
#define MAX_RANKS_PER_PROCESS 16384 /* A replay takes several KiB for each. */

/* Roughly what each step takes on one core, in seconds. */
struct cost {
    double per_event, per_rank;
    double per_second; /* Of a thread's life, for its samples. */
};

static const struct cost trace_cost = {0.3e-6, 1e-3};
static const struct cost efficiency_cost = {0.2e-6, 0.2e-3};
static const struct cost saving_cost = {0.5e-6, 0.5e-3, 0.2e-3};
static const struct cost playing_cost = {0.05e-6};

struct replays {
    const struct run *run;
    struct merged *merged;
    struct worker worker; /* Its error only leaves a figure out. */
    bool is_shared;       /* The other workers have their parts of the trace. */
    double left_s;
    struct analysed trace;
    bool is_open;
};

/* If so many workers share the ranks. A thinned trace has as many events again around its long
 * calls as in its slices, and is replayed twice. */
static double seconds_for(const struct cost *cost, const struct run_summary *summary,
                          double workers)
{
    const double share = summary->estimate.known ? 2 * MIN(2 * summary->estimate.share, 1) : 1;
    double all_s = 0;
    double most_s = 0;
    LIST_EACH (rank, summary->ranks) {
        const double seconds =
            cost->per_rank + share * (cost->per_event * (double)rank->events +
                                      cost->per_second * rank->wall_s * (double)rank->workers);
        all_s += seconds;
        most_s = MAX(most_s, seconds);
    }
    return MAX(all_s / workers, most_s);
}

/* Whether there is time and memory for the step. */
static bool afford(struct replays *replays, const struct cost *cost)
{
    const struct run_summary *summary = replays->merged->summary;
    const double workers = replays->is_shared ? replays->worker.exchange->workers : 1;
    const double players = replays->is_shared ? workers / playback_group(&replays->worker) : 1;
    const double seconds = seconds_for(cost, summary, workers) +
                           seconds_for(&playing_cost, summary, players) +
                           (replays->is_open ? 0 : seconds_for(&trace_cost, summary, workers));
    const double processes = replays->worker.exchange->is_of_processes ? players : 1;
    if (!(seconds <= replays->left_s) || replays->run->ranks / processes > MAX_RANKS_PER_PROCESS)
        return false;
    replays->left_s -= seconds;
    return true;
}

/* Collective if the replays are shared. Only worker 0 has a question. */
static bool predict(struct replays *replays, const struct whatif_question *question,
                    struct whatif_answer *answer)
{
    struct merged *merged = replays->merged;
    struct worker *worker = &replays->worker;
    struct analysed *trace = &replays->trace;
    worker->error = (struct error){0};
    if (!replays->is_open) {
        replays->is_open = true;
        if ((replays->is_shared
                 ? merged_open_part(trace, worker, merged)
                 : merged_open_trace(trace, replays->run, merged, &worker->error)) < 0) {
            replays->left_s = 0;
            return false;
        }
    }
    return (replays->is_shared
                ? whatif_predict_together(trace, worker, merged->summary, question, answer)
                : whatif_predict(trace, merged->summary, question, answer)) == 0;
}

static bool predict_if_afforded(struct replays *replays, const struct cost *cost,
                                const struct whatif_question *question,
                                struct whatif_answer *answer)
{
    return afford(replays, cost) &&
           (!replays->is_shared || exchange_max(replays->worker.exchange, true)) &&
           predict(replays, question, answer);
}

static bool predict_efficiency(struct replays *replays)
{
    struct run_summary *summary = replays->merged->summary;
    struct whatif_answer answer;
    if (!summary->efficiency.known || is_known(summary->efficiency.factors.transfer) ||
        !predict_if_afforded(replays, &efficiency_cost,
                             &(struct whatif_question){WHATIF_IDEAL_NETWORK}, &answer) ||
        answer.trial.ideal.measured_ns <= 0)
        return false;
    split_efficiency(summary, &answer.trial.ideal);
    return true;
}

static bool predict_saving(struct replays *replays, struct finding *finding)
{
    struct whatif_question question = {.name = finding->fix.name, .factor = finding->fix.factor};
    struct whatif_answer answer;
    if (!finding->fix.known || finding->is_bound != TRUTH_YES)
        return false;
    while (question.change < WHATIF_CHANGES &&
           strcmp(whatif_change_name(question.change), finding->fix.change) != 0)
        question.change++;
    if (question.change >= WHATIF_THREADS ||
        (question.change == WHATIF_SPEEDUP && !(question.factor > 0)) ||
        !predict_if_afforded(replays, &saving_cost, &question, &answer) || answer.is_void ||
        answer.trial.lacks_steps)
        return false;
    finding_take_prediction(
        finding, SECONDS(answer.trial.times.measured_ns - answer.trial.times.predicted_ns),
        &replays->merged->arena);
    return true;
}

/* Of a trace that the analysis had no room for, a replay would read far more than that did. */
static bool is_traced_throughout(const struct run_summary *summary)
{
    bool is_whole = summary->blame.rows && summary->run.complete && !summary->run.pruned.known &&
                    (summary->estimate.known
                         ? !summary->estimate.has_more
                         : !summary->messages.half_traced && !summary->collectives.half_traced);
    LIST_EACH (rank, summary->ranks)
        is_whole &= rank->events != NO_COUNT &&
                    rank->traced_s + or_zero(rank->paused_s) > (1 - 1e-6) * rank->wall_s;
    return is_whole;
}

/* The first finding is what users act on, so it comes before the efficiencies. A hot spot does
 * not, since its bound is close. */
static bool lead_replays(struct replays *replays)
{
    struct run_summary *summary = replays->merged->summary;
    const size_t first = summary->findings.count &&
                         strcmp(or_empty(summary->findings.rows->kind), KIND_HOT_SPOT) != 0;
    bool has_changed = first && predict_saving(replays, summary->findings.rows);
    has_changed |= predict_efficiency(replays);
    for (size_t i = first; i < summary->findings.count; i++)
        has_changed |= predict_saving(replays, &summary->findings.rows[i]);
    findings_sort(summary, &replays->merged->arena);
    return has_changed;
}

/* The other workers take part in replays until worker 0 has no more. */
static bool replay_within(const struct run *run, struct merged *merged, double max_s)
{
    struct exchange alone = EXCHANGE_ALONE;
    struct exchange *exchange = merged->exchange ? merged->exchange : &alone;
    const struct run_summary *summary = merged->summary;
    struct replays replays = {run, merged, worker_for(run, exchange, 0),
                              exchange->workers > 1 && (!summary || whatif_is_shared(summary)),
                              max_s};
    const bool has_changed = summary && is_traced_throughout(summary) && lead_replays(&replays);
    while (exchange_max(exchange, false))
        predict(&replays, NULL, NULL);
    analysed_close(&replays.trace);
    return has_changed;
}

bool replay_in_job(const struct run *run, struct merged *merged)
{
    const double share_s = merged->summary ? MAX_JOB_SHARE * merged->summary->run.wall_s : 0;
    const double max_s = MIN(MAX(share_s, MIN_JOB_SECONDS), MAX_QUICK_SECONDS);
    const double left_s = (double)(merged->deadline_ns - monotonic_ns()) / (double)NS_PER_S;
    /* A replay that is cut short gives nothing, so there must be time to spare. */
    return replay_within(run, merged, MIN(max_s, left_s / 2));
}

bool replay_if_quick(const struct run *run, struct merged *merged)
{
    return replay_within(run, merged, MAX_QUICK_SECONDS);
}

bool replay_in_merge(const struct run *run, struct merged *merged)
{
    return replay_within(run, merged, MAX_SECONDS);
}
