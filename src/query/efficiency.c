#include "query/efficiency.h"

#include "output/report/merged_trace.h"
#include "query/whatif.h"
#include "util/timing.h"

/* Roughly what making the analysed trace and replaying it take. */
#define SECONDS_PER_EVENT 1.5e-6
#define SECONDS_PER_RANK 3e-3

#define MIN_JOB_SECONDS 0.04
#define MAX_JOB_SHARE 0.005
#define MAX_QUICK_SECONDS 3.0
#define MAX_SECONDS 60.0

json_t *serialisation_of(const json_t *efficiency, const struct replay_result *ideal)
{
    if (!efficiency || ideal->predicted_ns <= 0)
        return json_null();
    const double useful_ns =
        json_number_at(efficiency, "communication") * (double)ideal->measured_ns;
    return json_real(MIN(useful_ns / (double)ideal->predicted_ns, 1));
}

static void add_split(json_t *efficiency, const struct replay_result *ideal)
{
    json_object_set_new(efficiency, "serialisation", serialisation_of(efficiency, ideal));
    json_object_set_new(efficiency, "transfer",
                        json_real((double)ideal->predicted_ns / (double)ideal->measured_ns));
}

static bool split_within(const struct run *run, struct merged *merged, double max_s)
{
    json_t *efficiency = json_at(merged->summary, "efficiency");
    double cost_s = 0;
    bool whole =
        json_at(merged->summary, "blame") && json_is_true(json_at(merged->summary, "run.complete"));
    size_t index;
    json_t *row;
    json_array_foreach (json_at(merged->summary, "ranks"), index, row) {
        cost_s += SECONDS_PER_RANK + SECONDS_PER_EVENT * json_number_at(row, "events");
        whole &= json_equal(json_at(row, "traced_s"), json_at(row, "wall_s"));
    }
    if (!efficiency || json_at(efficiency, "transfer") || !whole || cost_s > max_s ||
        json_at(merged->summary, "run.pruned"))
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
    add_split(efficiency, &answer.times);
    json_array_foreach (json_at(efficiency, "executables"), index, row)
        add_split(row, &answer.times);
    return true;
}

bool split_efficiency_in_job(const struct run *run, struct merged *merged)
{
    const double share_s = MAX_JOB_SHARE * json_number_at(merged->summary, "run.wall_s");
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
