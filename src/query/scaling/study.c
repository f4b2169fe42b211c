#include "query/scaling/study.h"

#include <stdlib.h>

#include "analysis/summary/run_shares.h"
#include "query/comparable.h"

#define FACTOR_COUNT (sizeof(struct pop_factors) / sizeof(double))
#define MIN_RUN_S 1e-9
#define MAX_RUN_S 1e9

struct run_entry {
    struct study_input input;
    int64_t ranks, threads, cores;
    double time_s;
};

/* The entries of one size lie side by side, in order of time. */
struct group {
    size_t first, count;
};

struct work {
    struct study *study;
    struct arena *arena;
    struct array entries, groups;
};

static int check_input(const struct study_input *input, const struct study_input *first,
                       struct error *error)
{
    const struct run_overview *run = &input->summary->run;
    if (!run->complete)
        return error_set(error, "%s is incomplete, so its time cannot be compared; leave it out",
                         input->path);
    if (!(run_seconds(input->summary) >= MIN_RUN_S && run->wall_s <= MAX_RUN_S))
        return error_set(error, "%s has no recorded time to compare; leave it out", input->path);
    if (input != first && programs_differ(first->summary, input->summary))
        return error_set(error, "%s and %s are runs of different programs, %s and %s", first->path,
                         input->path, first->summary->run.program, run->program);
    return 0;
}

static int by_size_and_time(const void *left, const void *right)
{
    const struct run_entry *a = left;
    const struct run_entry *b = right;
    const int order =
        a->cores != b->cores ? COMPARE(a->cores, b->cores) : COMPARE(b->ranks, a->ranks);
    return order                    ? order
           : a->time_s != b->time_s ? COMPARE(a->time_s, b->time_s)
                                    : strcmp(a->input.path, b->input.path);
}

static void group_by_size(struct work *work, const struct study_request *request)
{
    LIST_EACH (input, request->inputs) {
        const struct run_summary *summary = input->summary;
        array_push(&work->entries,
                   &(struct run_entry){*input, summary->run.ranks, run_threads(summary),
                                       run_cores(summary), run_seconds(summary)});
    }
    array_sort(&work->entries, by_size_and_time);
    const struct run_entry *entries = work->entries.items;
    for (size_t i = 0; i < work->entries.count; i++) {
        const bool is_repeat = i && entries[i - 1].cores == entries[i].cores &&
                               entries[i - 1].ranks == entries[i].ranks;
        struct group *group =
            is_repeat ? array_last(&work->groups) : array_push(&work->groups, &(struct group){i});
        if (!group)
            return;
        group->count++;
    }
}

static size_t lower_middle(struct group group)
{
    return group.first + (group.count - 1) / 2;
}

static size_t upper_middle(struct group group)
{
    return group.first + group.count / 2;
}

static struct pop_factors mean_factors(const struct efficiency_summary *one,
                                       const struct efficiency_summary *other)
{
    double factors[2][FACTOR_COUNT];
    struct pop_factors mean;
    memcpy(factors[0], &one->factors, sizeof mean);
    memcpy(factors[1], &other->factors, sizeof mean);
    for (size_t i = 0; i < FACTOR_COUNT; i++)
        factors[0][i] = number_if(one->known && other->known, (factors[0][i] + factors[1][i]) / 2);
    memcpy(&mean, factors[0], sizeof mean);
    return mean;
}

static void add_size(struct work *work, struct group group)
{
    struct study *study = work->study;
    const struct run_entry *entries = work->entries.items;
    const struct run_entry *lower = &entries[lower_middle(group)];
    const struct run_entry *upper = &entries[upper_middle(group)];
    struct study_size size = {
        lower->ranks,
        lower->threads,
        lower->cores,
        .time_s = (lower->time_s + upper->time_s) / 2,
        .min_s = entries[group.first].time_s,
        .max_s = entries[group.first + group.count - 1].time_s,
        .factors =
            mean_factors(&lower->input.summary->efficiency, &upper->input.summary->efficiency),
        .is_short_of_cores = summary_is_short_of_cores(lower->input.summary) ||
                             summary_is_short_of_cores(upper->input.summary),
        .repeats = (int64_t)group.count,
    };
    for (size_t i = group.first; i < group.first + group.count; i++) {
        const struct run_summary *summary = entries[i].input.summary;
        LIST_ADD(work->arena, size.paths, entries[i].input.path);
        study->has_pauses |= summary_paused_share(summary) > 0;
        study->has_estimates |= summary->estimate.known;
    }
    LIST_ADD(work->arena, study->sizes, size);
}

static void choose_unit(struct study *study)
{
    const struct study_size *base = study->sizes.rows;
    bool same_ranks = true;
    bool same_threads = true;
    LIST_EACH (size, study->sizes) {
        same_ranks &= size->ranks == base->ranks && size->cores == size->ranks * size->threads;
        same_threads &= size->cores == size->ranks * base->threads;
    }
    study->unit = same_threads ? "rank" : same_ranks ? "thread" : "core";
    LIST_EACH (size, study->sizes)
        size->size = same_threads ? size->ranks : same_ranks ? size->threads : size->cores;
}

double study_ideal_s(const struct study *study, double size)
{
    const struct study_size *base = study->sizes.rows;
    return base->time_s * (study->is_weak ? 1 : (double)base->size / size);
}

/* The useful time is the parallel efficiency times the cores' time. */
static void compare_sizes(struct study *study)
{
    const struct study_size *base = study->sizes.rows;
    LIST_EACH (size, study->sizes) {
        size->efficiency = study_ideal_s(study, (double)size->size) / size->time_s;
        size->speedup = size->efficiency * (double)size->cores / (double)base->cores;
        size->global = size->efficiency * base->factors.parallel;
        size->computation = size->global / size->factors.parallel;
    }
}

static int largest_loss_first(const void *left, const void *right)
{
    const struct loss *a = left;
    const struct loss *b = right;
    const int order = a->loss != b->loss ? COMPARE(b->loss, a->loss) : strcmp(a->name, b->name);
    return order ? order : strcmp(a->kind, b->kind);
}

/* The part's time at the largest size, beyond what it would be had it scaled perfectly. */
static void add_loss(struct work *work, const struct part *part)
{
    struct study *study = work->study;
    const struct study_size *size = study->sizes.rows;
    struct loss loss = {part->kind, part->name};
    ARRAY_EACH (const struct group, group, &work->groups)
        LIST_ADD(work->arena, loss.times_s,
                 (part->seconds[lower_middle(*group)] + part->seconds[upper_middle(*group)]) / 2 /
                     (double)size++->cores);
    if (!loss.times_s.rows || loss.times_s.count != study->sizes.count)
        return;
    loss.loss = loss.times_s.rows[loss.times_s.count - 1] / study_largest(study)->time_s -
                loss.times_s.rows[0] / study->sizes.rows->time_s * study_largest(study)->efficiency;
    LIST_ADD(work->arena, study->losses, loss);
}

static void find_losses(struct work *work, part_list parts)
{
    struct study *study = work->study;
    const size_t runs = work->entries.count;
    double *overlap = NULL;
    LIST_OPEN(study->losses);
    LIST_EACH (part, parts) {
        add_loss(work, part);
        if (strcmp(part->kind, PART_REGION) != 0)
            continue;
        overlap = overlap ? overlap : arena_allocate(work->arena, runs * sizeof *overlap);
        for (size_t i = 0; i < runs && overlap; i++)
            overlap[i] -= part->seconds[i];
    }
    if (overlap)
        add_loss(work, &(struct part){PART_REGION, NAME_OVERLAP, overlap});
    qsort(study->losses.rows, study->losses.count, sizeof(struct loss), largest_loss_first);
}

static int by_value(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

/* For a fit, each part takes its own median of the repeats, which has less noise than its time in
 * the median run. */
static struct series series_of(struct work *work, const struct part *part)
{
    double *medians = arena_allocate(work->arena, work->groups.count * sizeof *medians);
    for (size_t i = 0; i < work->groups.count && medians; i++) {
        const struct group group = *(const struct group *)array_at(&work->groups, i);
        qsort(part->seconds + group.first, group.count, sizeof(double), by_value);
        medians[i] = (part->seconds[lower_middle(group)] + part->seconds[upper_middle(group)]) / 2 /
                     (double)work->study->sizes.rows[i].cores;
    }
    return (struct series){part->kind, part->name, medians};
}

static void fit_models(struct work *work, part_list parts)
{
    struct study *study = work->study;
    LIST_OF(double) sizes = {0};
    LIST_OF(double) seconds = {0};
    LIST_OF(struct series) series = {0};
    LIST_EACH (size, study->sizes) {
        if (size > study->sizes.rows && size->size == size[-1].size)
            study->obstacle = OBSTACLE_EQUAL_CORES;
        LIST_ADD(work->arena, sizes, (double)size->size);
        LIST_ADD(work->arena, seconds, size->time_s);
    }
    if (MIN(sizes.count, seconds.count) < MIN_MODELLED_SIZES)
        study->obstacle = OBSTACLE_FEW_SIZES;
    if (study->obstacle)
        return;
    LIST_EACH (part, parts) {
        const struct series own = series_of(work, part);
        if (own.seconds && strcmp(part->kind, PART_REGION) != 0)
            LIST_ADD(work->arena, series, own);
    }
    study->forecast =
        forecast_make(&(struct forecast_request){MIN(sizes.count, seconds.count), sizes.rows,
                                                 seconds.rows, series.rows, series.count,
                                                 study->is_weak, (double)study->wanted_size},
                      work->arena);
}

static int analyse(struct work *work, struct error *error)
{
    struct study *study = work->study;
    SCOPED(array) summaries = ARRAY_OF(const struct run_summary *);
    ARRAY_EACH (const struct run_entry, entry, &work->entries)
        array_push(&summaries, &entry->input.summary);
    ARRAY_EACH (const struct group, group, &work->groups)
        add_size(work, *group);
    if (!study->sizes.count || summaries.count != work->entries.count ||
        study->sizes.count != work->groups.count)
        return error_set(error, "out of memory");
    const struct study_size *base = study->sizes.rows;
    if (study->sizes.count == 1)
        return error_set(error,
                         "every run has %jd rank%s of %jd thread%s, and scaling takes two sizes or "
                         "more. `mpiprof diff` compares runs of one size",
                         (intmax_t)base->ranks, base->ranks == 1 ? "" : "s",
                         (intmax_t)base->threads, base->threads == 1 ? "" : "s");
    study->program = (*(const struct run_summary **)array_last(&summaries))->run.program;
    study->detail = common_detail(summaries.items, summaries.count);
    const part_list parts =
        parts_of_runs(summaries.items, summaries.count, study->detail, work->arena);
    choose_unit(study);
    compare_sizes(study);
    find_losses(work, parts);
    fit_models(work, parts); /* Last, since it reorders the parts' repeats. */
    return 0;
}

int study_make(struct study *study, const struct study_request *request, struct arena *arena,
               struct error *error)
{
    *study = (struct study){.is_weak = request->is_weak, .wanted_size = request->wanted_size};
    LIST_EACH (input, request->inputs)
        if (check_input(input, request->inputs.rows, error) < 0)
            return -1;
    struct work work = {study, arena, ARRAY_OF(struct run_entry), ARRAY_OF(struct group)};
    group_by_size(&work, request);
    const int status = analyse(&work, error);
    array_free(&work.entries);
    array_free(&work.groups);
    return status;
}
