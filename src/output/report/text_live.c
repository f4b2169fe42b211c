#include "output/report/text_live.h"

#include "output/common/figures.h"
#include "output/common/grid.h"
#include "output/common/last_seen.h"
#include "output/report/labels.h"

#define MIN_SHARE 0.005

static void add_row(struct grid *grid, const struct last_seen *row)
{
    const struct code_place *code = &row->first->site.code;
    const char *const cells[] = {
        row->ranks,      row->doing, code->function ? function_label(code, &grid->pool) : "-",
        row->peers,      row->tags,  row->time_s,
        row->mpi_percent};
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        grid_cell(grid, "%s", cells[i]);
}

void report_current_calls(const struct run_summary *summary, size_t max_rows, struct buffer *out)
{
    if (!summary->live.threads.count)
        return;
    struct grid grid;
    grid_open(&grid, 7, 5);
    SCOPED(array) rows = last_seen_rows(&summary->live, max_rows, &grid.pool);
    grid_cells(&grid, "Ranks|Last seen|Where|Peer|Tag|For (s)|MPI (%)");
    /* The largest group is always shown. */
    for (size_t i = 0; i < rows.count; i++)
        if (i + 1 < max_rows || i + 1 == rows.count)
            add_row(&grid, array_at(&rows, i));
    grid_close(&grid, out);
    if (rows.count > max_rows)
        buffer_format(out, "... and %zu more groups: mpiprof status RUN --format json\n",
                      rows.count - max_rows);
}

static void add_shares(recent_list rows, const char *heading, double window_s, size_t max_rows,
                       struct buffer *out)
{
    if (!max_rows || !rows.count || rows.rows[0].max_share < MIN_SHARE)
        return;
    struct grid grid;
    grid_open(&grid, 4, 1);
    grid_cell(&grid, "%s, last %s", heading, figure_duration(window_s).text);
    grid_cells(&grid, "% of time|Per rank (%)|Most on");
    LIST_EACH (row, rows) {
        if (row->max_share < MIN_SHARE || grid.cells.count > max_rows * grid.columns)
            continue;
        grid_cell(&grid, "%s", function_label(&row->code, &grid.pool));
        grid_cell(&grid, "%s", figure_percent(row->share).text);
        grid_cell(&grid, "%s-%s", figure_percent(row->min_share).text,
                  figure_percent(row->max_share).text);
        grid_cell(&grid, "%jd", row->max_rank);
    }
    grid_close(&grid, out);
    buffer_format(out, "\n");
}

void report_recent(const struct run_summary *summary, size_t max_rows, struct buffer *out)
{
    const double window_s = summary->live.window_s;
    add_shares(summary->live.activities, "Activity", window_s, max_rows, out);
    add_shares(summary->live.regions, "Region", window_s, max_rows / 2, out);
}
