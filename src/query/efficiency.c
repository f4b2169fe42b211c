#include "query/efficiency.h"

#include "query/whatif.h"
#include "util/timing.h"

/* Roughly what making the analysed trace and replaying it take. */
#define SECONDS_PER_EVENT 1.5e-6
#define SECONDS_PER_RANK 3e-3

#define MIN_JOB_SECONDS 0.04
#define MAX_JOB_SHARE 0.005
#define MAX_QUICK_SECONDS 3.0
#define MAX_SECONDS 60.0

double serialisation_of(const struct pop_factors *factors, const struct replay_result *ideal)
{
    if (ideal->predicted_ns <= 0)
        return NO_NUMBER;
    const double useful_ns = factors->communication * (double)ideal->measured_ns;
    return MIN(useful_ns / (double)ideal->predicted_ns, 1);
}

double transfer_of(const struct replay_result *ideal)
{
    return ideal->measured_ns > 0 ? (double)ideal->predicted_ns / (double)ideal->measured_ns
                                  : NO_NUMBER;
}

static void add_split(struct pop_factors *factors, const struct replay_result *ideal)
{
    factors->serialisation = serialisation_of(factors, ideal);
    factors->transfer = transfer_of(ideal);
}

static bool split_within(const struct run *run, struct merged *merged, double max_s)
{
    const struct run_summary *summary = merged->summary;
    struct efficiency_summary *efficiency = &merged->summary->efficiency;
    double cost_s = 0;
    bool whole = summary->blame.rows && summary->run.complete;
    LIST_EACH (rank, summary->ranks) {
        cost_s += SECONDS_PER_RANK + SECONDS_PER_EVENT * (double)rank->events;
        whole &= rank->traced_s == rank->wall_s && rank->events != NO_COUNT;
    }
    if (!efficiency->known || is_known(efficiency->factors.transfer) || !whole || cost_s > max_s ||
        summary->run.pruned.known)
        return false;

    struct analysed trace;
    struct whatif_answer answer;
    struct error leaves_it_out = {0};
    const bool replayed =
        merged_open_trace(&trace, run, merged, &leaves_it_out) == 0 &&
        whatif_predict(&trace, merged->summary, &(struct whatif_question){WHATIF_IDEAL_NETWORK},
                       &answer) == 0 &&
        answer.times.measured_ns > 0;
    analysed_close(&trace);
    if (!replayed)
        return false;
    add_split(&efficiency->factors, &answer.times);
    LIST_EACH (row, efficiency->executables)
        add_split(&row->factors, &answer.times);
    return true;
}

bool split_efficiency_in_job(const struct run *run, struct merged *merged)
{
    const double share_s = MAX_JOB_SHARE * merged->summary->run.wall_s;
    const double max_s = MIN(MAX(share_s, MIN_JOB_SECONDS), MAX_QUICK_SECONDS);
    const double left_s = (double)(merged->deadline_ns - monotonic_ns()) / (double)NS_PER_S;
    /* The replay cannot be cut short, so there must be time to spare. */
    return split_within(run, merged, MIN(max_s, left_s / 2));
}

bool split_efficiency_if_quick(const struct run *run, struct merged *merged)
{
    return split_within(run, merged, MAX_QUICK_SECONDS);
}

bool split_efficiency(const struct run *run, struct merged *merged)
{
    return split_within(run, merged, MAX_SECONDS);
}
