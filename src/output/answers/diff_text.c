/* The comparison of runs, as text and as Markdown. */
#include <stdlib.h>

#include "output/answers/answers.h"
#include "output/answers/diff_words.h"
#include "output/common/abbreviation.h"
#include "output/common/figures.h"
#include "query/comparable.h"
#include "util/text.h"

#define SHOWN_ROWS 8
#define SHOWN_SAMPLES 2
#define SHOWN_SHARE 0.001    /* Of the longer run. */
#define TELLING_SHARE 0.02   /* A smaller change gets no sentence. */
#define MIN_DISTINCTION 0.01 /* Of two times that would otherwise be shown twice. */

static bool knows_noise(const struct diff *diff)
{
    return is_known(diff->run_time.change.noise);
}

static double longer_run_s(const struct diff *diff)
{
    return fmax(diff->before.wall_s, diff->after.wall_s);
}

static void write_side(const struct diff_side *side, const char *label, struct prose *prose)
{
    const char *runs = side->runs < 2
                           ? ""
                           : pool_format(&prose->pool, " (%jd runs, from %s to %s)", side->runs,
                                         figure_duration(side->min_wall_s).text,
                                         figure_duration(side->max_wall_s).text);
    prose_sentence(prose, "%s %s, %s rank%s, %s%s%s", label, prose_name(prose, side->program),
                   figure_count((double)side->ranks).text, side->ranks == 1 ? "" : "s",
                   figure_duration(side->wall_s).text, runs, side->complete ? "" : " (incomplete)");
    if (side->paused > 0)
        prose_sentence(prose, "%sPaused for %s%% of that, which the tables leave out.",
                       prose->is_markdown ? "" : "        ", figure_percent(side->paused).text);
}

static void write_crowding(const struct diff_side *side, const char *when, struct prose *prose)
{
    if (side->dropped)
        prose_sentence(prose, "%jd more run%s %s %s short of cores, and %s left out.",
                       side->dropped, side->dropped == 1 ? "" : "s", when,
                       side->dropped == 1 ? "was" : "were", side->dropped == 1 ? "is" : "are");
    if (!side->crowded)
        return;
    const double share = summary_no_core_share(side->crowded->summary);
    const char *runs = side->runs == 1 ? pool_format(&prose->pool, "The run %s was", when)
                                       : pool_format(&prose->pool, "%jd of the %jd runs %s %s",
                                                     side->short_of_cores, side->runs, when,
                                                     side->short_of_cores == 1 ? "was" : "were");
    prose_sentence(prose, "%s short of cores, so the times are in part the machine's: %s %s.", runs,
                   prose_name(prose, side->crowded->path),
                   is_known(share)
                       ? pool_format(&prose->pool, "lacked one for %.0f%% of its time", 100 * share)
                       : "has ranks that share one");
}

static void write_circumstances(const struct diff *diff, struct prose *prose)
{
    write_crowding(&diff->before, "before", prose);
    write_crowding(&diff->after, "after", prose);
    if (!diff->same_program) {
        prose_sentence(prose,
                       "These are different programs, so no figure below is a change in one.");
        return;
    }
    const struct {
        bool holds;
        const char *sentence;
    } notes[] = {
        {diff->differ.arguments, "The two sides were given different arguments."},
        {diff->differ.hosts, "The two sides ran on different hosts."},
        {diff->differ.mpi_library, "The two sides use different MPI libraries."},
        {diff->differ.mode, "Only one side recorded events, which costs more than totals."},
    };
    for (size_t i = 0; i < COUNT_OF(notes); i++)
        if (notes[i].holds)
            prose_sentence(prose, "%s", notes[i].sentence);
}

static void write_run_time(const struct diff *diff, struct prose *prose)
{
    const struct change *change = &diff->run_time.change;
    const char *noise = !knows_noise(diff)
                            ? "One run a side cannot tell a change from noise"
                            : pool_format(&prose->pool, "That is %s the noise of %s",
                                          change->significant == TRUTH_YES ? "beyond" : "within",
                                          figure_duration(change->noise).text);
    prose_sentence(prose, "The run takes %s (%s%%) %s. %s.",
                   figure_duration(fabs(change->difference)).text,
                   figure_percent(fabs(or_zero(diff->run_time.growth))).text,
                   change->difference < 0 ? "less" : "more", noise);
    if (change->significant == TRUTH_YES && diff->differ.order)
        prose_sentence(prose, "The sides did not run by turns, so a drift in the machine's speed "
                              "would look like a change.");
    if (is_known(diff->scaling_efficiency))
        prose_sentence(prose, "If both solve the same problem, the scaling efficiency is %s%%.",
                       figure_percent(diff->scaling_efficiency).text);
}

/* The row that has moved most in the direction of `difference`, if it tells. */
static const struct diff_row *leading_row(const struct diff *diff, diff_list list,
                                          double difference)
{
    const struct diff_row *leader = NULL;
    double most_s = TELLING_SHARE * longer_run_s(diff);
    LIST_EACH (row, list) {
        const struct change *change = &row->of[MEASURE_TIME];
        const double moved_s = difference < 0 ? -change->difference : change->difference;
        if (change->significant != TRUTH_NO && moved_s > most_s) {
            leader = row;
            most_s = moved_s;
        }
    }
    return leader;
}

static const char *short_name(const struct diff_row *row, struct prose *prose)
{
    const bool is_long = text_characters(row->name) > LONG_NAME;
    return prose_name(prose, is_long ? abbreviated(row->name, WITHOUT_TEMPLATES, &prose->pool)
                                     : row->name);
}

static void write_leaders(const struct diff *diff, struct prose *prose)
{
    const struct change *time = &diff->run_time.change;
    const struct diff_row *function = leading_row(diff, diff->functions, time->difference);
    if (function && time->significant != TRUTH_NO &&
        fabs(time->difference) > TELLING_SHARE * longer_run_s(diff))
        prose_sentence(prose, "Of the functions, %s %s most, by %s per rank.",
                       short_name(function, prose), time->difference < 0 ? "shrinks" : "grows",
                       figure_duration(fabs(function->of[MEASURE_TIME].difference)).text);
    LIST_EACH (judgement, diff->judgements) {
        const struct change *waiting = &judgement->change;
        if (judgement->threshold.quantity != QUANTITY_WAITING ||
            judgement->threshold.parts[AFTER].kind || waiting->significant == TRUTH_NO ||
            or_zero(fabs(waiting->difference)) <= TELLING_SHARE * longer_run_s(diff))
            continue;
        const struct diff_row *cause = leading_row(diff, diff->causes, waiting->difference);
        const char *direction = waiting->difference < 0 ? "less" : "more";
        prose_sentence(
            prose, "A rank waits %s %s%s.", figure_duration(fabs(waiting->difference)).text,
            direction,
            cause ? pool_format(&prose->pool, ", and %s causes %s %s", short_name(cause, prose),
                                figure_duration(fabs(cause->of[MEASURE_TIME].difference)).text,
                                direction)
                  : "");
    }
}

static void write_factor(const char *name, double before, double after, struct prose *prose)
{
    if (is_known(before) && is_known(after))
        prose_sentence(prose, "%s goes from %s%% to %s%%.", name, figure_percent(before).text,
                       figure_percent(after).text);
}

static void write_efficiency(const struct diff *diff, struct prose *prose)
{
    if (!diff->before.efficiency.known || !diff->after.efficiency.known)
        return;
    const struct pop_factors *before = &diff->before.efficiency.factors;
    const struct pop_factors *after = &diff->after.efficiency.factors;
    write_factor("Parallel efficiency", before->parallel, after->parallel, prose);
    write_factor("Load balance", before->load_balance, after->load_balance, prose);
    write_factor("Communication efficiency", before->communication, after->communication, prose);
}

static void add_judgement(const struct diff *diff, const struct judgement *judgement,
                          struct grid *grid, struct prose *prose)
{
    const enum unit unit = quantity_facts[judgement->threshold.quantity].unit;
    const double noise = judgement->most_growth - judgement->growth;
    grid_cell(grid, "%s", threshold_title(&judgement->threshold, prose));
    grid_cell(grid, "%s", amount_words(judgement->change.before, unit, &prose->pool));
    grid_cell(grid, "%s", amount_words(judgement->change.after, unit, &prose->pool));
    grid_cell(grid, "%s", growth_words(judgement, &prose->pool));
    if (knows_noise(diff))
        grid_cell(grid, "%s%s", noise > 0 ? figure_percent(noise).text : "", noise > 0 ? "%" : "");
    if (!diff->verdict)
        return;
    const char *stress = prose->is_markdown && judgement->verdict > VERDICT_PASS ? "**" : "";
    grid_cell(grid, "%s",
              judgement->verdict
                  ? pool_format(&prose->pool, "%g%%", 100 * judgement->threshold.share)
                  : "");
    grid_cell(grid, "%s%s%s", stress, or_empty(verdict_name(judgement->verdict)), stress);
}

static void write_judgements(const struct diff *diff, struct prose *prose)
{
    struct grid grid;
    grid_open(&grid, 4U + knows_noise(diff) + (diff->verdict ? 2 : 0), 1);
    grid_cells(&grid, "Figure|Before|After|Change");
    grid_cells(&grid, knows_noise(diff) ? "Noise" : "");
    grid_cells(&grid, diff->verdict ? "Threshold|Verdict" : "");
    LIST_EACH (judgement, diff->judgements)
        if (judgement->verdict || judgement->change.before > 0 || judgement->change.after > 0)
            add_judgement(diff, judgement, &grid, prose);
    prose_table(prose, &grid);
}

/* One measure of a list. MEASURES stands for none. */
struct view {
    const char *title;
    diff_list list;
    enum measure shown, max;
    bool is_sampled; /* A change of a sample or two is then chance. */
};

struct shown_row {
    double size;
    const struct diff_row *row;
};

static int largest_first(const void *left, const void *right)
{
    const struct shown_row *a = left;
    const struct shown_row *b = right;
    return a->size != b->size ? COMPARE(b->size, a->size) : COMPARE(a->row, b->row);
}

static double size_beyond_noise(const struct diff_row *row, enum measure measure)
{
    return measure == MEASURES || row->of[measure].significant == TRUTH_NO
               ? 0
               : or_zero(fabs(row->of[measure].difference));
}

static double both_sides(const struct change *change)
{
    return change->before + change->after;
}

static bool are_alike(const struct change *one, const struct change *other)
{
    return fabs(other->before - one->before) + fabs(other->after - one->after) <=
           MIN_DISTINCTION * both_sides(one);
}

/* Of a chain of functions that only call the next, the innermost is enough. */
static bool only_leads_to_another(const struct diff_row *row, diff_list functions)
{
    const struct change *total = &row->of[MEASURE_TOTAL];
    if (text_starts_with(row->name, "__libc_start") ||
        text_is_any(row->name, WORDS("_start", "start_thread", "clone", "clone3")))
        return true;
    if (both_sides(&row->of[MEASURE_TIME]) > MIN_DISTINCTION * both_sides(total))
        return false;
    LIST_EACH (other, functions)
        if (both_sides(&other->of[MEASURE_TOTAL]) < both_sides(total) &&
            are_alike(total, &other->of[MEASURE_TOTAL]) &&
            !are_alike(&other->of[MEASURE_TIME], &other->of[MEASURE_TOTAL]))
            return true;
    return false;
}

/* A list's second table leaves out what its first one says. */
static bool adds_nothing(const struct view *view, const struct diff_row *row)
{
    if (view->shown != MEASURE_TOTAL && view->shown != MEASURE_SELF)
        return false;
    return are_alike(&row->of[MEASURE_TIME], &row->of[view->shown]) ||
           (view->shown == MEASURE_TOTAL && only_leads_to_another(row, view->list));
}

/* An array of struct shown_row. */
static struct array rows_to_show(const struct view *view, double least)
{
    struct array rows = ARRAY_OF(struct shown_row);
    LIST_EACH (row, view->list) {
        const double size =
            fmax(size_beyond_noise(row, view->shown), size_beyond_noise(row, view->max));
        if (size > least && !adds_nothing(view, row))
            array_push(&rows, &(struct shown_row){size, row});
    }
    array_sort(&rows, largest_first);
    rows.count = MIN(rows.count, SHOWN_ROWS);
    return rows;
}

static void add_seconds(struct grid *grid, double seconds)
{
    grid_cell(grid, "%s", is_known(seconds) ? figure_seconds(seconds).text : "");
}

static void write_times(const struct diff *diff, const struct view *view, struct prose *prose)
{
    SCOPED(array) rows =
        rows_to_show(view, fmax(SHOWN_SHARE * longer_run_s(diff),
                                view->is_sampled ? SHOWN_SAMPLES * diff->sample_s : 0));
    if (!rows.count)
        return;
    struct grid grid;
    grid_open(&grid, 4U + knows_noise(diff) + (view->max == MEASURES ? 0 : 2), 1);
    grid_cell(&grid, "%s", view->title);
    grid_cells(&grid, "Before (s)|After (s)|Change (s)");
    grid_cells(&grid, knows_noise(diff) ? "Noise" : "");
    grid_cells(&grid, view->max == MEASURES ? "" : "Max before|Max after");
    ARRAY_EACH (const struct shown_row, shown, &rows) {
        const struct change *change = &shown->row->of[view->shown];
        grid_cell(&grid, "%s", prose_name(prose, shown->row->name));
        add_seconds(&grid, change->before);
        add_seconds(&grid, change->after);
        grid_cell(&grid, "%c%s", change->difference < 0 ? '-' : '+',
                  figure_seconds(fabs(change->difference)).text);
        if (knows_noise(diff))
            add_seconds(&grid, change->noise);
        if (view->max != MEASURES) {
            add_seconds(&grid, shown->row->of[view->max].before);
            add_seconds(&grid, shown->row->of[view->max].after);
        }
    }
    prose_table(prose, &grid);
}

static void write_counts(const struct view *view, enum unit unit, struct prose *prose)
{
    SCOPED(array) rows = rows_to_show(view, 0);
    if (!rows.count)
        return;
    struct grid grid;
    grid_open(&grid, 4, 1);
    grid_cell(&grid, "%s", view->title);
    grid_cells(&grid, "Before|After|Change");
    ARRAY_EACH (const struct shown_row, shown, &rows) {
        const struct change *change = &shown->row->of[view->shown];
        grid_cell(&grid, "%s", prose_name(prose, shown->row->name));
        grid_cell(&grid, "%s", amount_words(change->before, unit, &prose->pool));
        grid_cell(&grid, "%s", amount_words(change->after, unit, &prose->pool));
        grid_cell(&grid, "%c%s", change->difference < 0 ? '-' : '+',
                  amount_words(fabs(change->difference), unit, &prose->pool));
    }
    prose_table(prose, &grid);
}

static void write_details(const struct diff *diff, struct prose *prose)
{
    const struct view times[] = {
        {"Region", diff->regions, MEASURE_TIME, MEASURE_MAX},
        {"Region (self)", diff->regions, MEASURE_SELF, MEASURES},
        {"Function (self)", diff->functions, MEASURE_TIME, MEASURE_MAX, true},
        {"Function (total)", diff->functions, MEASURE_TOTAL, MEASURE_TOTAL_MAX, true},
        {"MPI call", diff->calls, MEASURE_TIME, MEASURE_MAX},
        {"Kind of wait", diff->waits, MEASURE_TIME, MEASURES},
        {"Cause of waiting", diff->causes, MEASURE_TIME, MEASURES, true},
    };
    prose_gap(prose);
    write_efficiency(diff, prose);
    if (!diff->functions.rows)
        prose_sentence(prose,
                       "Functions are not compared, since only some of the runs have samples.");
    prose_sentence(prose, "Times are the mean over ranks, and Max is that of the slowest rank.%s",
                   knows_noise(diff) ? " Only what changes by more than its noise is listed." : "");
    for (size_t i = 0; i < COUNT_OF(times); i++)
        write_times(diff, &times[i], prose);
    write_counts(&(struct view){"Calls of", diff->calls, MEASURE_CALLS, MEASURES}, UNIT_COUNT,
                 prose);
    write_counts(&(struct view){"Bytes sent by", diff->calls, MEASURE_BYTES, MEASURES}, UNIT_BYTES,
                 prose);
}

void report_diff_text(const struct diff *diff, bool as_markdown, struct buffer *out)
{
    static const char *const headings[] = {"comparison of runs", "the gate passes",
                                           "the gate is undecided", "the gate cannot judge",
                                           "a regression"};
    struct prose prose = {out, as_markdown};
    if (as_markdown)
        buffer_format(out, "### mpiprof: %s\n\n", headings[diff->verdict]);
    write_side(&diff->before, "Before:", &prose);
    write_side(&diff->after, as_markdown ? "After:" : "After: ", &prose);
    if (!as_markdown)
        prose_gap(&prose);
    write_circumstances(diff, &prose);
    write_run_time(diff, &prose);
    if (diff->same_program)
        write_leaders(diff, &prose);
    write_verdicts(diff, &prose);
    write_judgements(diff, &prose);
    if (as_markdown)
        buffer_format(out, "\n<details>\n<summary>Where the time changes</summary>\n");
    write_details(diff, &prose);
    if (as_markdown)
        buffer_format(out, "\n</details>\n");
    pool_free(&prose.pool);
}

void explain_refusal(const struct diff *diff, struct error *error)
{
    struct prose prose = {0};
    LIST_EACH (judgement, diff->judgements)
        if (judgement->verdict == VERDICT_REFUSED)
            error_set(error, "the gate cannot judge, since %s",
                      refusal_words(diff, judgement, &prose));
    pool_free(&prose.pool);
}
