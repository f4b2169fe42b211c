/* The comparison of two runs, as JSON and as text. */
#include "output/answers/answers.h"
#include "output/common/figures.h"
#include "output/common/grid.h"
#include "output/fields/json.h"
#include "output/fields/summary_fields.h"

#define SHOWN_ROWS 8
#define SHOWN_SHARE 0.001 /* Of the longer run. */

/* clang-format off */
#define ROW struct diff_row
static const struct field row_fields[] = {
    NAME(name), FIELD(before_s), FIELD(after_s), FIELD(change_s), FIELD(before_max_s),
    FIELD(after_max_s),
    {0}};

#undef ROW
#define ROW struct diff
static const struct field diff_fields[] = {
    NAME(before.program), FIELD(before.ranks), FIELD(before.wall_s), FIELD(before.complete),
    OBJECT(before.efficiency, efficiency_fields), FIELD(before.paused),
    NAME(after.program), FIELD(after.ranks), FIELD(after.wall_s), FIELD(after.complete),
    OBJECT(after.efficiency, efficiency_fields), FIELD(after.paused),
    FIELD(change_s), FIELD(change), FIELD(scaling_efficiency), FIELD(threshold), FIELD(regression),
    LIST(regions, row_fields), LIST(functions, row_fields), LIST(calls, row_fields),
    {0}};
/* clang-format on */

static void write_list(const struct diff *diff, diff_list list, const char *heading,
                       struct buffer *out)
{
    const double min_s = SHOWN_SHARE * fmax(diff->before.wall_s, diff->after.wall_s);
    size_t shown = 0;
    while (shown < MIN(list.count, SHOWN_ROWS) && diff_row_size(&list.rows[shown]) > min_s)
        shown++;
    if (!shown)
        return;
    struct grid grid;
    grid_open(&grid, 6, 1);
    grid_cell(&grid, "%s", heading);
    grid_cells(&grid, "Before (s)|After (s)|Change (s)|Max before (s)|Max after (s)");
    for (const struct diff_row *row = list.rows; row < list.rows + shown; row++) {
        grid_cell(&grid, "%s", row->name);
        grid_cell(&grid, "%s", figure_seconds(row->before_s).text);
        grid_cell(&grid, "%s", figure_seconds(row->after_s).text);
        grid_cell(&grid, "%c%s", row->change_s < 0 ? '-' : '+',
                  figure_seconds(fabs(row->change_s)).text);
        grid_cell(&grid, "%s", figure_seconds(row->before_max_s).text);
        grid_cell(&grid, "%s", figure_seconds(row->after_max_s).text);
    }
    buffer_format(out, "\n");
    grid_close(&grid, out);
}

static void write_side(const struct diff_side *side, const char *label, struct buffer *out)
{
    paragraph(out, "%s %s, %s rank%s, %s%s", label, side->program,
              figure_count((double)side->ranks).text, side->ranks == 1 ? "" : "s",
              figure_duration(side->wall_s).text, side->complete ? "" : " (incomplete)");
    if (side->paused > 0)
        paragraph(out, "        Paused for %s%% of that, which the tables leave out.",
                  figure_percent(side->paused).text);
}

static void write_factor(const char *name, double before, double after, struct buffer *out)
{
    if (is_known(before) && is_known(after))
        paragraph(out, "%s goes from %s%% to %s%%.", name, figure_percent(before).text,
                  figure_percent(after).text);
}

static void write_text(const struct diff *diff, struct buffer *out)
{
    write_side(&diff->before, "Before:", out);
    write_side(&diff->after, "After: ", out);
    buffer_format(out, "\n");
    paragraph(out, "The run takes %s (%s%%) %s.", figure_duration(fabs(diff->change_s)).text,
              figure_percent(fabs(or_zero(diff->change))).text,
              diff->change_s < 0 ? "less" : "more");
    if (is_known(diff->threshold))
        paragraph(out, "That is %s the threshold of %g%%.",
                  diff->regression == TRUTH_YES ? "a regression, past" : "within",
                  100 * diff->threshold);
    if (is_known(diff->scaling_efficiency))
        paragraph(out, "If both solve the same problem, the scaling efficiency is %s%%.",
                  figure_percent(diff->scaling_efficiency).text);
    if (diff->before.efficiency.known && diff->after.efficiency.known) {
        const struct pop_factors *before = &diff->before.efficiency.factors;
        const struct pop_factors *after = &diff->after.efficiency.factors;
        write_factor("Parallel efficiency", before->parallel, after->parallel, out);
        write_factor("Load balance", before->load_balance, after->load_balance, out);
        write_factor("Communication efficiency", before->communication, after->communication, out);
    }
    if (!diff->functions.rows)
        paragraph(out, "Functions are not compared, since only one of the runs has samples.");
    paragraph(out, "Times are the mean over ranks, and Max is that of the slowest rank.");
    write_list(diff, diff->regions, "Region", out);
    write_list(diff, diff->functions, "Function (self)", out);
    write_list(diff, diff->calls, "MPI call", out);
}

void report_diff(const struct diff *diff, bool as_json, struct buffer *out)
{
    if (as_json)
        json_write(diff_fields, diff, JSON_INDENTED, out);
    else
        write_text(diff, out);
}
