#include "output/report/evidence.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/model/stand_ins.h"
#include "util/text.h"

#define MAX_JITTER_CONTRAST 0.25 /* The late rank takes a third longer. */
#define MIN_TURNS_CONTRAST 0.9
#define MIN_LONG_WAIT_S 250e-6
#define MIN_DEVIATIONS 2.0
#define MIN_SHARE_OF_FEW 0.8 /* Of the blame, for those ranks alone to be the cause. */

const struct function_summary *function_named(const struct run_summary *summary, const char *name)
{
    LIST_EACH (row, summary->functions)
        if (strcmp(row->code.function, name) == 0)
            return row;
    return NULL;
}

double path_seconds(const struct run_summary *summary, const char *name)
{
    LIST_EACH (part, summary->critical_path.functions)
        if (strcmp(part->code.function, name) == 0)
            return part->time_s;
    return 0;
}

enum activity_class class_of_activity(const struct run_summary *summary, const char *name)
{
    const struct function_summary *function = function_named(summary, name);
    return function && does_io(name, or_empty(function->module)) ? ACTIVITY_IS_IO
                                                                 : class_by_name(name);
}

/* NULL stands for all work, and so does the group of code without samples, since the others may
 * have samples of the same code. */
static bool means_all_work(const struct context_group *group)
{
    return !group || strcmp(group->stand_in, NAME_UNSAMPLED) == 0;
}

static double rank_seconds(const struct findings *findings, uint64_t rank,
                           const struct context_group *group)
{
    const struct rank_row *row = array_at(&findings->facts->ranks, rank);
    const uint64_t work_ns = row->threading.useful_ns;
    if (means_all_work(group))
        return row->workers ? SECONDS(work_ns - MIN(row->off_cpu_ns, work_ns)) : 0;
    const struct profile_row names = {.kind = ROW_CULPRIT_TIMES, .culprit = group->key};
    return SECONDS(profile_time_of(&findings->facts->causes, names, rank).ns);
}

static double all_seconds(const struct findings *findings, const struct context_group *group)
{
    double seconds = 0;
    for (uint64_t rank = 0; rank < findings->facts->ranks.count; rank++)
        seconds += rank_seconds(findings, rank, group);
    return seconds;
}

static int by_number(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

bool has_rank(rank_list ranks, uint64_t rank)
{
    return ranks.count && bsearch(&(int64_t){(int64_t)rank}, ranks.rows, ranks.count,
                                  sizeof *ranks.rows, by_number);
}

struct blame_sums {
    double all_s, of_ranks_s, lone_s;
    double longest_s; /* Of the single waits. */
};

static struct blame_sums sum_blame(const struct findings *findings,
                                   const struct context_group *group, rank_list ranks)
{
    struct blame_sums sums = {0};
    PROFILE_ROWS_EACH (row, &findings->facts->causes, group ? ROW_CULPRITS : ROW_BLAME) {
        if (group ? row->culprit != group->key : class_by_name(row->name) != ACTIVITY_IS_WORK)
            continue;
        const double seconds = SECONDS(row->total_ns - row->among_threads_ns);
        sums.all_s += seconds;
        sums.lone_s += seconds * (double)row->lone_ns / (double)MAX(row->total_ns, 1);
        sums.longest_s =
            MAX(sums.longest_s, SECONDS(group ? row->max_ns : occasion_ns(row->worst)));
        RANK_TIMES_EACH (time, &findings->facts->causes, row)
            sums.of_ranks_s += has_rank(ranks, time->rank) ? SECONDS(time->ns - time->part_ns) : 0;
    }
    return sums;
}

/* The variance of a time in a function, whose count of samples is binomial. */
static double sampling_variance(const struct findings *findings, const struct context_group *group,
                                double seconds)
{
    const double share = all_seconds(findings, group) / MAX(all_seconds(findings, NULL), 1e-9);
    const double period_s = SECONDS(findings->facts->process.sample_period_ns);
    return group && group->class == ACTIVITY_IS_OFF_CPU ? 0
                                                        : period_s * seconds * MAX(1 - share, 0);
}

static bool stands_out(double seconds, double variance)
{
    return seconds >= MIN_DEVIATIONS * sqrt(variance);
}

/* The delay is the sum of the differences in each step, whichever rank was late. If their signs
 * were a matter of chance, the extra time would have a variance of the sum of their squares, which
 * is at most the delay times the longest. A difference too large for jitter needs no such test. */
static struct difference test_for_steady(const struct findings *findings,
                                         const struct context_group *group, rank_list suspects)
{
    const double all_s = all_seconds(findings, group);
    struct difference found = {PATTERN_UNSURE};
    double sum_s = 0;
    LIST_EACH (rank, suspects) {
        const double seconds = rank_seconds(findings, (uint64_t)*rank, group);
        if (seconds > all_s / findings->ranks) {
            LIST_ADD(findings->arena, found.ranks, *rank);
            sum_s += seconds;
        }
    }
    const double count = (double)found.ranks.count;
    const double rest = findings->ranks - count;
    if (!found.ranks.count || rest <= 0)
        return found;
    const struct blame_sums blame = sum_blame(findings, group, found.ranks);
    const double own_s = sum_s / count;
    const double others_s = (all_s - sum_s) / rest;
    const double delay_s = blame.all_s / other_workers(findings, count);
    found.caused_s = blame.of_ranks_s;
    found.extra_s = own_s - others_s;
    const bool is_large = found.extra_s > MAX_JITTER_CONTRAST * own_s;
    const bool is_one_sided = found.extra_s >= delay_s / 2 ||
                              (is_large && blame.of_ranks_s >= MIN_SHARE_OF_FEW * blame.all_s);
    if (is_one_sided && (is_large || stands_out(found.extra_s, blame.longest_s * delay_s)) &&
        stands_out(found.extra_s, sampling_variance(findings, group, own_s + others_s / rest)))
        found.pattern = PATTERN_STEADY;
    return found;
}

static double mean_wait_s(const struct run_summary *summary, const struct call_place *site)
{
    double wait_s = 0;
    double waits = 0;
    LIST_EACH (path, summary->wait_paths) {
        if (strcmp(or_empty(path->site.call), or_empty(site->call)) == 0 &&
            strcmp(or_empty(path->site.code.function), or_empty(site->code.function)) == 0 &&
            path->site.code.line == site->code.line) {
            wait_s += path->wait_s;
            waits += (double)path->waits;
        }
    }
    return wait_s / MAX(waits, 1);
}

/* The delay is compared with the function's time twice: over the whole run, and within the
 * intervals that led to waits. Only the second shows the start of a pipeline to be work by turns.
 * It says nothing where waits are short, since taking a sample then makes a rank the late one. */
struct difference difference_in_culprit(const struct findings *findings,
                                        const struct blame_summary *culprit)
{
    const struct context_group *group = culprit->group;
    const struct difference steady = test_for_steady(findings, group, culprit->ranks);
    const struct blame_sums blame = sum_blame(findings, group, (rank_list){0});
    if (steady.pattern == PATTERN_STEADY || blame.all_s <= 0)
        return steady;
    const double delay_s = blame.all_s / other_workers(findings, 1);
    const double mean_s = all_seconds(findings, group) / findings->workers;
    const double in_run = delay_s / (mean_s + blame.all_s / findings->workers);
    const double in_waits = blame.lone_s / blame.all_s;
    const bool has_long_waits =
        mean_wait_s(findings->summary, &culprit->waiting_in) >= MIN_LONG_WAIT_S;
    struct difference found = {PATTERN_MOVING, culprit->ranks, culprit->ranks_caused_wait_s,
                               .contrast = MIN(in_run, in_waits)};
    if ((has_long_waits ? in_waits : found.contrast) >= MIN_TURNS_CONTRAST)
        found.pattern = PATTERN_TURNS;
    else if (found.contrast <= MAX_JITTER_CONTRAST)
        found.pattern = PATTERN_JITTER;
    if (found.pattern != PATTERN_JITTER &&
        !stands_out(delay_s,
                    sampling_variance(findings, group, delay_s / in_waits * (2 - in_waits))))
        found.pattern = PATTERN_UNSURE;
    return found;
}

struct difference difference_of_rank(const struct findings *findings, uint64_t rank)
{
    return test_for_steady(findings, NULL, (rank_list){&(int64_t){(int64_t)rank}, 1});
}
