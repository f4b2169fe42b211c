#include "query/diff.h"

#include <stdlib.h>

#include "analysis/summary/run_shares.h"
#include "query/comparable.h"
#include "util/hash.h"

/* Rows of one name are added up. A run that lacks a row has zero. */
struct gathered {
    uint64_t key;
    const char *name;
    double *values; /* By measure, and then by run. */
};

struct gathering {
    struct table rows;
    size_t run, runs;
    double ranks;
    struct arena *arena;
};

/* `figures` are by measure. Times are sums over ranks, or the most of one rank. */
static void add_row(struct gathering *work, const char *name, const double figures[MEASURES])
{
    struct gathered *row = table_get(&work->rows, &(uint64_t){hash_text(0, name)});
    if (row && !row->values)
        *row = (struct gathered){
            row->key, name, arena_allocate(work->arena, MEASURES * work->runs * sizeof(double))};
    for (enum measure measure = 0; row && row->values && measure < MEASURES; measure++) {
        double *value = &row->values[measure * work->runs + work->run];
        if (measure == MEASURE_MAX || measure == MEASURE_TOTAL_MAX)
            *value = is_known(figures[measure]) ? fmax(*value, figures[measure]) : NO_NUMBER;
        else
            *value += figures[measure] / (measure < MEASURE_CALLS ? work->ranks : 1);
    }
}

/* Each of these returns whether the run has measured its list. */
typedef bool row_source(struct gathering *work, const struct run_summary *summary);

static bool add_regions(struct gathering *work, const struct run_summary *summary)
{
    LIST_EACH (row, summary->regions)
        add_row(work, row->name,
                (double[MEASURES]){row->total_s, row->per_rank.max_s, [MEASURE_SELF] = row->self_s,
                                   [MEASURE_CALLS] = count_as_number(row->calls)});
    return true;
}

static bool add_functions(struct gathering *work, const struct run_summary *summary)
{
    LIST_EACH (row, summary->functions)
        add_row(work, row->code.function,
                (double[MEASURES]){row->self_s, row->per_rank.max_s, row->total_s,
                                   row->total_per_rank.max_s});
    return summary->functions.count > 0;
}

static bool add_calls(struct gathering *work, const struct run_summary *summary)
{
    LIST_EACH (row, summary->calls)
        add_row(work, row->name,
                (double[MEASURES]){row->total_s, row->per_rank.max_s, [MEASURE_WAIT] = row->wait_s,
                                   count_as_number(row->calls), count_as_number(row->bytes)});
    return true;
}

static bool add_waits(struct gathering *work, const struct run_summary *summary)
{
    LIST_EACH (row, summary->waits)
        add_row(work, row->kind, (double[MEASURES]){row->time_s});
    return summary->waits.rows;
}

static bool add_causes(struct gathering *work, const struct run_summary *summary)
{
    LIST_EACH (row, summary->blame)
        add_row(work, row->code.function, (double[MEASURES]){row->caused_wait_s});
    return summary->blame.rows;
}

/* Balancing leaves the mean as it was, and shows on the slowest rank alone. */
static double row_size(const struct diff_row *row)
{
    return or_zero(
        fmax(fabs(row->of[MEASURE_TIME].difference), fabs(row->of[MEASURE_MAX].difference)));
}

static int largest_first(const void *left, const void *right)
{
    const struct diff_row *a = left;
    const struct diff_row *b = right;
    const int order = COMPARE(row_size(b), row_size(a));
    return order ? order : strcmp(a->name, b->name);
}

static diff_list list_of(const struct comparison *comparison, row_source *add, struct arena *arena)
{
    const struct noise_test test = comparison_test(comparison, 1);
    struct gathering work = {TABLE_OF(struct gathered, 1),
                             .runs = test.runs[BEFORE] + test.runs[AFTER], .arena = arena};
    size_t measured = 0;
    for (int side = 0; side < SIDES; side++)
        LIST_EACH (run, comparison->sides[side]) {
            work.ranks = summary_readable_ranks(run->summary);
            measured += add(&work, run->summary);
            work.run++;
        }
    diff_list list = {0};
    if (measured == work.runs || (!measured && add == add_functions))
        LIST_OPEN(list);
    TABLE_EACH (const struct gathered, gathered, &work.rows) {
        if (!list.rows || !gathered->values)
            break;
        struct diff_row row = {gathered->name};
        for (enum measure measure = 0; measure < MEASURES; measure++)
            row.of[measure] = change_of(&test, gathered->values + measure * work.runs);
        LIST_ADD(arena, list, row);
    }
    table_free(&work.rows);
    if (list.count)
        qsort(list.rows, list.count, sizeof *list.rows, largest_first);
    return list;
}

static const struct run_summary *median_run(const struct comparison *comparison, int side)
{
    const struct run_summary *median = comparison->sides[side].rows->summary;
    LIST_EACH (run, comparison->sides[side]) {
        size_t faster = 0;
        LIST_EACH (other, comparison->sides[side])
            faster += other->summary->run.wall_s < run->summary->run.wall_s ||
                      (other->summary->run.wall_s == run->summary->run.wall_s && other < run);
        if (faster == (comparison->sides[side].count - 1) / 2)
            median = run->summary;
    }
    return median;
}

static struct diff_side side_of(const struct comparison *comparison, int which, double wall_s)
{
    const struct run_summary *median = median_run(comparison, which);
    struct diff_side side = {median->run.program,
                             median->run.ranks,
                             (int64_t)comparison->sides[which].count,
                             .wall_s = wall_s,
                             .min_wall_s = NO_NUMBER,
                             .max_wall_s = NO_NUMBER,
                             .complete = true,
                             .no_core = NO_NUMBER,
                             .paused = summary_paused_share(median),
                             .efficiency = median->efficiency};
    LIST_EACH (run, comparison->sides[which]) {
        const double no_core = summary_no_core_share(run->summary);
        side.min_wall_s = fmin(side.min_wall_s, run->summary->run.wall_s);
        side.max_wall_s = fmax(side.max_wall_s, run->summary->run.wall_s);
        side.complete &= run->summary->run.complete;
        if (summary_is_short_of_cores(run->summary) &&
            (!side.short_of_cores++ || no_core > side.no_core))
            side.crowded = run;
        side.no_core = fmax(side.no_core, no_core);
    }
    return side;
}

/* A program that is built under two names runs with the same arguments. */
static const char *arguments_of(const struct run_summary *summary)
{
    const char *program = strstr(or_empty(summary->run.command), summary->run.program);
    return program ? program + strcspn(program, " ") : "";
}

static bool are_unequal(const char *one, const char *other)
{
    return strcmp(or_empty(one), or_empty(other)) != 0;
}

static const char *first_host(const struct run_summary *summary)
{
    return summary->ranks.count ? summary->ranks.rows->host : NULL;
}

/* Each holds only if it does for every pair of runs. */
static struct circumstances circumstances_of(const struct comparison *comparison)
{
    struct circumstances differ = {true, true, true, true};
    bool comes_later[SIDES] = {false};
    LIST_EACH (before, comparison->sides[BEFORE])
        LIST_EACH (after, comparison->sides[AFTER]) {
            const struct run_overview *a = &before->summary->run;
            const struct run_overview *b = &after->summary->run;
            differ.arguments &=
                are_unequal(arguments_of(before->summary), arguments_of(after->summary));
            differ.hosts &= are_unequal(first_host(before->summary), first_host(after->summary));
            differ.mpi_library &= are_unequal(a->mpi_library, b->mpi_library);
            differ.mode &= are_unequal(a->mode, b->mode);
            const int order = strcmp(or_empty(a->started), or_empty(b->started));
            comes_later[BEFORE] |= order > 0;
            comes_later[AFTER] |= order < 0;
        }
    differ.order = comes_later[BEFORE] != comes_later[AFTER];
    return differ;
}

static struct comparison without_crowded_runs(const struct comparison *given, struct arena *arena)
{
    struct comparison kept = *given;
    for (int side = 0; side < SIDES; side++) {
        __typeof__(*kept.sides) uncrowded = {0};
        LIST_EACH (run, given->sides[side])
            if (!summary_is_short_of_cores(run->summary))
                LIST_ADD(arena, uncrowded, *run);
        if (uncrowded.count >= MIN_UNCROWDED_RUNS)
            kept.sides[side] = uncrowded;
    }
    return kept;
}

struct diff diff_runs(const struct comparison *given, struct arena *arena)
{
    const struct comparison kept =
        given->allows_shared_cores ? without_crowded_runs(given, arena) : *given;
    const struct comparison *comparison = &kept;
    struct diff diff = {
        .allows_shared_cores = given->allows_shared_cores,
        .same_program =
            comparison->is_same_program ||
            !programs_differ(median_run(comparison, BEFORE), median_run(comparison, AFTER)),
        .sample_s = fmax(sample_seconds(median_run(comparison, BEFORE)),
                         sample_seconds(median_run(comparison, AFTER))),
        .differ = circumstances_of(comparison),
        .regions = list_of(comparison, add_regions, arena),
        .functions = list_of(comparison, add_functions, arena),
        .calls = list_of(comparison, add_calls, arena),
        .waits = list_of(comparison, add_waits, arena),
        .causes = list_of(comparison, add_causes, arena),
    };
    diff.judgements = gate_judge(comparison, diff.same_program, arena);
    LIST_EACH (judgement, diff.judgements) {
        diff.verdict = MAX(diff.verdict, judgement->verdict);
        if (judgement->threshold.quantity == QUANTITY_TIME &&
            !judgement->threshold.parts[AFTER].kind)
            diff.run_time = *judgement;
    }
    diff.before = side_of(comparison, BEFORE, diff.run_time.change.before);
    diff.after = side_of(comparison, AFTER, diff.run_time.change.after);
    diff.before.dropped = (int64_t)given->sides[BEFORE].count - diff.before.runs;
    diff.after.dropped = (int64_t)given->sides[AFTER].count - diff.after.runs;
    const double rank_ratio = (double)diff.before.ranks / (double)diff.after.ranks;
    diff.scaling_efficiency = number_if(
        diff.same_program && !comparison_find(comparison, is_incomplete) && rank_ratio != 1,
        diff.before.wall_s / diff.after.wall_s * rank_ratio);
    return diff;
}
