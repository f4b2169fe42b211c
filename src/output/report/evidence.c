#include "output/report/evidence.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/model/stand_ins.h"

#define MAX_JITTER_CONTRAST 0.25 /* The late rank takes a third longer. */
#define MIN_TURNS_CONTRAST 0.8
#define MIN_DEVIATIONS 2.0
#define MIN_SHARE_OF_FEW 0.8 /* Of the blame, for those ranks alone to be the cause. */

static bool starts_with_any(const char *text, const char *const *starts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strncmp(text, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

static bool does_io(const char *name, const char *module)
{
    static const char *const libraries[] = {"libhdf5", "libnetcdf", "libpnetcdf", "libadios", "libaio"};
    static const char *const system_libraries[] = {"libc.", "libc-", "libpthread", "libgfortran"};
    static const char *const prefixes[] = {"__GI_", "_", "libc_", "gfortran_", "gfortrani_"};
    static const char *const calls[] = {
        "read",      "write",  "pread",     "pwrite",  "open",     "close",           "fsync",
        "fdatasync", "unlink", "ftruncate", "fread",   "fwrite",   "fflush",          "fprintf",
        "vfprintf",  "printf", "vfscanf",   "IO_",     "st_read",  "st_write",        "transfer_",
        "sleep",     "usleep", "nanosleep", "poll",    "select",   "clock_nanosleep", "sched_yield"};
    if (!starts_with_any(module, system_libraries, COUNT_OF(system_libraries)))
        return starts_with_any(module, libraries, COUNT_OF(libraries));
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        while (starts_with_any(name, &prefixes[i], 1))
            name += strlen(prefixes[i]);
    return starts_with_any(name, calls, COUNT_OF(calls));
}

enum activity_class class_by_name(const char *name)
{
    static const struct {
        const char *name;
        enum activity_class class;
    } stand_ins[] = {{NAME_UNSAMPLED, ACTIVITY_IS_WORK},
                     {NAME_OTHER, ACTIVITY_IS_WORK},
                     {NAME_OFF_CPU, ACTIVITY_IS_OFF_CPU},
                     {NAME_OPENMP, ACTIVITY_IS_OPENMP},
                     {NAME_GPU, ACTIVITY_IS_GPU}};
    for (size_t i = 0; i < COUNT_OF(stand_ins); i++)
        if (strcmp(name, stand_ins[i].name) == 0)
            return stand_ins[i].class;
    return starts_with_any(name, (const char *[]){"[", "MPI_"}, 2) ? ACTIVITY_IS_NOT_OWN : ACTIVITY_IS_WORK;
}

enum activity_class class_of_activity(const struct run_summary *summary, const char *name)
{
    const struct function_summary *function = function_named(summary, name);
    return function && does_io(name, or_empty(function->module)) ? ACTIVITY_IS_IO : class_by_name(name);
}

/* A NULL name stands for all work, and so does that of code without samples, since the others may
 * have samples of the same code. */
static bool means_all_work(const char *name)
{
    return !name || strcmp(name, NAME_UNSAMPLED) == 0;
}

static double rank_seconds(const struct findings *findings, uint64_t rank, const char *name)
{
    const struct rank_row *row = array_at(&findings->facts->ranks, rank);
    if (means_all_work(name))
        return row->workers ? SECONDS(row->useful_ns - MIN(row->off_cpu_ns, row->useful_ns)) : 0;
    const struct profile_row *activity = profile_table_find(
        &findings->facts->causes, (struct profile_row){.kind = ROW_RANK_ACTIVITIES, .name = name, .rank = rank});
    return activity ? SECONDS(activity->total_ns) : 0;
}

static double all_seconds(const struct findings *findings, const char *name)
{
    double seconds = 0;
    for (uint64_t rank = 0; rank < findings->facts->ranks.count; rank++)
        seconds += rank_seconds(findings, rank, name);
    return seconds;
}

static int by_number(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

struct blame_sums {
    double all_s, of_ranks_s, lone_s;
    double longest_s; /* Of the single waits. */
};

static struct blame_sums sum_blame(const struct findings *findings, const char *name, rank_list ranks)
{
    struct blame_sums sums = {0};
    PROFILE_ROWS_EACH (row, &findings->facts->causes, ROW_BLAME) {
        if (name ? strcmp(row->name, name) != 0 : class_by_name(row->name) != ACTIVITY_IS_WORK)
            continue;
        sums.all_s += SECONDS(row->total_ns);
        sums.lone_s += SECONDS(row->lone_ns);
        sums.longest_s = MAX(sums.longest_s, SECONDS(name ? row->max_ns : occasion_ns(row->worst)));
        if (ranks.count && bsearch(&(int64_t){(int64_t)row->rank}, ranks.rows, ranks.count, sizeof *ranks.rows, by_number))
            sums.of_ranks_s += SECONDS(row->total_ns);
    }
    return sums;
}

/* The delay is the sum of the differences in each step, whichever rank was late. If their signs were
 * a matter of chance, the extra time would have a variance of the sum of their squares, which is at
 * most the delay times the longest. A difference too large for jitter needs no such test. */
static struct difference test_for_steady(const struct findings *findings, const char *name,
                                         rank_list suspects)
{
    const double all_s = all_seconds(findings, name);
    struct difference found = {PATTERN_UNSURE};
    double own_s = 0;
    LIST_EACH (rank, suspects) {
        const double seconds = rank_seconds(findings, (uint64_t)*rank, name);
        if (seconds > all_s / findings->ranks) {
            LIST_ADD(findings->arena, found.ranks, *rank);
            own_s += seconds;
        }
    }
    const double count = (double)found.ranks.count;
    const struct blame_sums blame = sum_blame(findings, name, found.ranks);
    found.caused_s = blame.of_ranks_s;
    found.contrast = blame.all_s > 0 ? blame.lone_s / blame.all_s : 0;
    if (!found.ranks.count || count >= findings->ranks)
        return found;
    found.extra_s = own_s / count - (all_s - own_s) / (findings->ranks - count);
    const double delay_s = blame.all_s / MAX(findings->workers - count, 1);
    const bool is_large = found.extra_s > MAX_JITTER_CONTRAST * own_s / count;
    const bool is_one_sided = found.extra_s >= delay_s / 2 ||
                              (is_large && blame.of_ranks_s >= MIN_SHARE_OF_FEW * blame.all_s);
    const bool is_no_chance = is_large || (name && found.contrast > MAX_JITTER_CONTRAST) ||
                              found.extra_s >= MIN_DEVIATIONS * sqrt(blame.longest_s * delay_s);
    found.pattern = is_one_sided && is_no_chance ? PATTERN_STEADY : PATTERN_UNSURE;
    return found;
}

/* The late and the waiting ranks' counts of samples in the function are binomial. */
static bool sampling_explains(const struct findings *findings, const struct blame_summary *culprit,
                              double contrast)
{
    const char *name = culprit->code.function;
    const double delay_s = culprit->caused_wait_s / MAX(findings->workers - 1, 1);
    const double share = all_seconds(findings, name) / MAX(all_seconds(findings, NULL), 1e-9);
    const double both_s = delay_s / contrast * (2 - contrast);
    const double variance = SECONDS(findings->facts->process.sample_period_ns) * both_s * MAX(1 - share, 0);
    return delay_s < MIN_DEVIATIONS * sqrt(variance);
}

struct difference difference_in_function(const struct findings *findings,
                                         const struct blame_summary *culprit)
{
    const struct difference steady = test_for_steady(findings, culprit->code.function, culprit->ranks);
    struct difference other = {PATTERN_JITTER, culprit->ranks, culprit->ranks_caused_wait_s, 0, steady.contrast};
    if (steady.pattern != PATTERN_STEADY && other.contrast <= MAX_JITTER_CONTRAST)
        return other;
    if (sampling_explains(findings, culprit, other.contrast))
        other.pattern = PATTERN_UNSURE;
    else if (steady.pattern == PATTERN_STEADY)
        return steady;
    else
        other.pattern = other.contrast < MIN_TURNS_CONTRAST ? PATTERN_MOVING : PATTERN_TURNS;
    return other;
}

struct difference difference_of_rank(const struct findings *findings, uint64_t rank)
{
    return test_for_steady(findings, NULL, (rank_list){&(int64_t){(int64_t)rank}, 1});
}
