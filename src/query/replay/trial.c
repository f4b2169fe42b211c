#include "query/replay/trial.h"

#include <math.h>

#include "analysis/engine/tags.h"
#include "query/replay/helper_levelling.h"
#include "query/replay/levelling.h"
#include "util/whole.h"

#define MAX_SHARE_IN_FARM 0.1   /* Of the time that is to be levelled. */
#define MAX_BESIDE_SKIPS 0.8    /* Of the work. The ends of each slice always are. */
#define MAX_LOCAL_DIVISOR 10000 /* Of the run. Local calls that cost less change no efficiency. */

static const struct layout trial_layout = LAYOUT(RECORD_TRIAL, struct trial, name);

struct prediction {
    const struct trial *trial;
    struct shares shares;
    struct teams teams;
    struct levelling levelling;
    struct helper_levelling helpers;
    bool levels_helpers, lacks_steps;
    struct farm_replay farm;
    struct extrapolation *extrapolation;
    double named_ns;
    double location_ns; /* Of that, and not yet added. */
    const struct analysed_location *location;
};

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
    const struct trial *trial = work->trial;
    const uint64_t team_size =
        analysed_rank(work->shares.trace, interval->location->rank)->team_size;
    switch (trial->change) {
    case WHATIF_SPEEDUP:
        return (struct levelled){named_ns / trial->factor - named_ns};
    case WHATIF_PARALLELISE:
        return (struct levelled){named_ns * serial_share(interval) *
                                 (1 / (double)MAX(team_size, 1) - 1)};
    case WHATIF_THREADS:
        return (struct levelled){teams_resize_ns(&work->teams, interval, trial->factor)};
    default:
        if (work->levels_helpers)
            return (struct levelled){
                helper_levelling_change_ns(&work->helpers, interval, named_ns)};
        return levelling_change(&work->levelling, interval, named_ns);
    }
}

/* Whole numbers add up alike on any number of workers. */
static void add_named(struct prediction *work, const struct analysed_location *location, double ns)
{
    if (location != work->location) {
        work->named_ns += round(work->location_ns);
        work->location_ns = 0;
        work->location = location;
    }
    work->location_ns += ns;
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
    add_named(work, interval->location,
              work->extrapolation ? named_ns * extrapolation_weight(work->extrapolation, interval)
                                  : named_ns);
    if (farm_replay_takes(&work->farm, interval, named_ns, ns))
        return (struct interval_change){0};
    return (struct interval_change){ns, llround(change.team_ns * slowdown)};
}

static bool levels(uint64_t change)
{
    return change == WHATIF_BALANCE || change == WHATIF_TRIM;
}

static void finish_farm(struct prediction *work, struct replay_result *times)
{
    struct error *error = work->shares.trace->error;
    double ns = 0;
    if (levels(work->trial->change)) {
        if (work->farm.named_ns > MAX_SHARE_IN_FARM * work->named_ns)
            error_set(error,
                      "cannot predict that: '%s' runs in the farm of rank %ju, whose workers "
                      "balance themselves; try --speedup",
                      work->trial->name, (uintmax_t)work->farm.master->rank);
    } else if (farm_replay_finish(&work->farm, &ns)) {
        times->predicted_ns += llround(ns);
    } else {
        error_set(error,
                  "cannot predict that: rank %ju hands out tasks, but not simply to the worker "
                  "that asks first, so it is not known who would get which",
                  (uintmax_t)work->farm.master->rank);
    }
}

static struct replay_result change_work(struct prediction *work)
{
    const struct trial *trial = work->trial;
    const enum level level = trial->change == WHATIF_TRIM ? LEVEL_LEAST : LEVEL_MEAN;
    teams_open(&work->teams, &work->shares);
    work->levels_helpers = levels(trial->change) && trial->subject != SUBJECT_CONSTRUCT &&
                           helper_levelling_open(&work->helpers, &work->shares, level);
    if (levels(trial->change) && !work->levels_helpers)
        levelling_open(&work->levelling, &work->teams, level);
    if (work->shares.chosen == INTERVALS_BY_CHANCE)
        work->lacks_steps = levelling_share_beside_skips(&work->levelling) > MAX_BESIDE_SKIPS;
    const struct replay_result times =
        replay_run(&work->shares,
                   &(struct replay_changes){COSTS_MEASURED, change_of, work,
                                            trial->change == WHATIF_THREADS && trial->factor == 1,
                                            work->extrapolation});
    add_named(work, NULL, 0);
    levelling_close(&work->levelling);
    helper_levelling_close(&work->helpers);
    teams_close(&work->teams);
    return times;
}

static struct replay_result replay_chosen(struct prediction *work, enum call_costs costs,
                                          enum chosen_intervals chosen)
{
    work->shares.chosen = chosen;
    return costs == COSTS_MEASURED
               ? change_work(work)
               : replay_run(&work->shares,
                            &(struct replay_changes){costs, .extrapolation = work->extrapolation});
}

/* Collective. Twice the deviation that the count of its samples gives to one rank's change. All
 * slices have the same shares, so their spread does not show it. */
static double sampling_error_ns(const struct prediction *work, double by_chance_ns)
{
    const struct shares *shares = &work->shares;
    double named_ns[] = {by_chance_ns, work->named_ns};
    exchange_add_numbers(shares->worker->exchange, named_ns, COUNT_OF(named_ns));
    if (!shares->samples)
        return 0;
    const double sample_ns = named_ns[1] / (double)shares->samples;
    const double effect =
        work->trial->change == WHATIF_SPEEDUP ? fabs(1 / work->trial->factor - 1) : 1;
    return 2 * effect * sqrt(sample_ns * named_ns[0] / shares->worker->run->ranks);
}

static struct replay_result replay(struct prediction *work, enum call_costs costs)
{
    if (!is_thinned(&work->shares.part->thinning))
        return replay_chosen(work, costs, INTERVALS_ALL);
    struct extrapolation extrapolation;
    extrapolation_open(&extrapolation, &work->shares);
    work->extrapolation = &extrapolation;
    replay_chosen(work, costs, INTERVALS_BY_CHANCE);
    const double by_chance_ns = work->named_ns;
    struct replay_result times = replay_chosen(work, costs, INTERVALS_CERTAIN);
    const double of_slices_ns = (double)extrapolation_error_ns(&extrapolation);
    times.error_ns =
        (int64_t)whole_up_to(hypot(of_slices_ns, sampling_error_ns(work, by_chance_ns)), MAX_NS);
    extrapolation_close(&extrapolation);
    work->extrapolation = NULL;
    return times;
}

static void predict_calls(struct prediction *work, struct trial_result *result)
{
    result->ideal = result->times = replay(work, COSTS_LOCAL);
    if (exchange_max(work->shares.worker->exchange,
                     is_thinned(&result->part.thinning) ||
                         result->times.local_ns > result->times.measured_ns / MAX_LOCAL_DIVISOR))
        result->ideal = replay(work, COSTS_NONE);
}

static void predict_work(struct prediction *work, const struct farm_summary *farm,
                         struct trial_result *result)
{
    if (farm && is_thinned(&result->part.thinning)) {
        error_set(
            work->shares.trace->error,
            "cannot predict that: rank %jd hands out tasks, and the slices of the run have only "
            "some of them; `mpiprof merge RUN` helps unless the trace was thinned",
            (intmax_t)farm->master);
        return;
    }
    if (farm)
        farm_replay_open(&work->farm, &work->shares, farm);
    result->times = replay(work, COSTS_MEASURED);
    if (work->farm.named_ns > 0)
        finish_farm(work, &result->times);
    farm_replay_close(&work->farm);
    exchange_add_numbers(work->shares.worker->exchange, &work->named_ns, 1);
    result->lacks_steps = work->lacks_steps;
    result->named_ns = llround(work->named_ns);
}

/* The trial's texts point into `packed`. */
static void share_trial(struct trial *trial, struct buffer *packed, struct worker *worker)
{
    struct section section;
    record_write(packed, &trial_layout, trial);
    exchange_broadcast(worker->exchange, packed);
    struct cursor in = cursor_over(packed);
    if (!section_next(&in, &section) || !record_read(&section, &trial_layout, trial, NULL))
        error_set(&worker->error, "out of memory");
}

enum outcome trial_run(struct analysed *trace, struct worker *worker, struct trial trial,
                       const struct farm_summary *farm, struct trial_result *result)
{
    SCOPED(buffer) packed = {0};
    share_trial(&trial, &packed, worker);
    *result = (struct trial_result){.part = traced_part_find(trace, worker)};
    const enum outcome outcome = worker_agree(worker);
    if (outcome != OUTCOME_DONE)
        return outcome;
    struct prediction work = {&trial,
                              {trace, worker, &result->part, (enum subject_kind)trial.subject}};
    SCOPED(stack_pattern) pattern;
    stack_pattern_read(&pattern, trial.name);
    pattern.file = *trial.file ? trial.file : NULL;
    pattern.is_library = trial.is_library;
    shares_gather(&work.shares, trial.name, &pattern);
    result->sleep_ns = llround(work.shares.sleep_beside_ns);
    result->samples = work.shares.samples;
    if (trial.change == WHATIF_IDEAL_NETWORK)
        predict_calls(&work, result);
    else
        predict_work(&work, farm, result);
    shares_free(&work.shares);
    return worker_agree(worker);
}
