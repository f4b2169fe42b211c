#include "merge/replays.h"

#include "output/report/findings.h"
#include "query/efficiency.h"
#include "query/whatif.h"
#include "util/timing.h"

#define MIN_JOB_SECONDS 0.02
#define MAX_JOB_SHARE 0.005
#define MAX_QUICK_SECONDS 3.0
#define MAX_SECONDS 60.0

/* Roughly what each step takes on one core, in seconds. */
struct cost {
    double per_event, per_rank;
    double per_second; /* Of a thread's life, for its samples. */
};

static const struct cost trace_cost = {0.3e-6, 2e-3};
static const struct cost efficiency_cost = {0.2e-6, 0.2e-3};
static const struct cost saving_cost = {0.5e-6, 0.5e-3, 0.2e-3};

struct replays {
    const struct run *run;
    struct merged *merged;
    double left_s;
    struct analysed trace;
    bool is_open;
    struct error error; /* It only leaves a figure out. */
};

static double seconds_for(const struct cost *cost, const struct run_summary *summary)
{
    double seconds = 0;
    LIST_EACH (rank, summary->ranks)
        seconds += cost->per_rank + cost->per_event * (double)rank->events +
                   cost->per_second * rank->wall_s * (double)rank->workers;
    return seconds;
}

/* Whether there is time for the step. If so, the trace is open. */
static bool afford(struct replays *replays, const struct cost *cost)
{
    const struct run_summary *summary = replays->merged->summary;
    const double seconds =
        seconds_for(cost, summary) + (replays->is_open ? 0 : seconds_for(&trace_cost, summary));
    if (!(seconds <= replays->left_s))
        return false;
    replays->left_s -= seconds;
    replays->error = (struct error){0};
    if (!replays->is_open &&
        merged_open_trace(&replays->trace, replays->run, replays->merged, &replays->error) < 0) {
        replays->left_s = 0;
        return false;
    }
    replays->is_open = true;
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
        !afford(replays, &saving_cost) ||
        whatif_predict(&replays->trace, replays->merged->summary, &question, &answer) < 0 ||
        answer.is_void)
        return false;
    finding_take_prediction(finding, SECONDS(answer.times.measured_ns - answer.times.predicted_ns),
                            &replays->merged->arena);
    return true;
}

static bool is_traced_throughout(const struct run_summary *summary)
{
    bool is_whole = summary->blame.rows && summary->run.complete && !summary->run.pruned.known &&
                    !summary->estimate.known && !summary->messages.half_traced &&
                    !summary->collectives.half_traced;
    LIST_EACH (rank, summary->ranks)
        is_whole &= rank->events != NO_COUNT &&
                    rank->traced_s + or_zero(rank->paused_s) > (1 - 1e-6) * rank->wall_s;
    return is_whole;
}

/* The first finding is what users act on, so it comes before the efficiencies. A hot spot does
 * not, since its bound is close. */
static bool replay_within(const struct run *run, struct merged *merged, double max_s)
{
    struct run_summary *summary = merged->summary;
    if (!is_traced_throughout(summary))
        return false;
    struct replays replays = {run, merged, max_s};
    const size_t first = summary->findings.count &&
                         strcmp(or_empty(summary->findings.rows->kind), KIND_HOT_SPOT) != 0;
    bool has_changed = first && predict_saving(&replays, summary->findings.rows);
    if (summary->efficiency.known && !is_known(summary->efficiency.factors.transfer) &&
        afford(&replays, &efficiency_cost))
        has_changed |= split_efficiency(&replays.trace, summary);
    for (size_t i = first; i < summary->findings.count; i++)
        has_changed |= predict_saving(&replays, &summary->findings.rows[i]);
    findings_sort(summary, &merged->arena);
    analysed_close(&replays.trace);
    return has_changed;
}

bool replay_in_job(const struct run *run, struct merged *merged)
{
    const double share_s = MAX_JOB_SHARE * merged->summary->run.wall_s;
    const double max_s = MIN(MAX(share_s, MIN_JOB_SECONDS), MAX_QUICK_SECONDS);
    const double left_s = (double)(merged->deadline_ns - monotonic_ns()) / (double)NS_PER_S;
    /* A replay cannot be cut short, so there must be time to spare. */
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
