#include "output/report/tables.h"

#include "output/report/figures.h"
#include "output/report/grid.h"
#include "output/report/labels.h"
#include "output/report/run_shares.h"
#include "output/report/table_list.h"
#include "output/report/text_causes.h"
#include "util/common.h"

/* The full report has at most so many rows. Past the first few, they must be this share of the run.
 */
#define FULL_ROWS 32
#define FIRST_ROWS 8
#define MIN_FULL_SHARE 0.0005

static struct figure figure_in(enum style style, double number, double rank_seconds)
{
    switch (style) {
    case SECONDS:
        return figure_seconds(number);
    case AVERAGE:
        return figure_average(number);
    case SHARE:
        return figure_percent(rank_seconds > 0 ? number / rank_seconds : 0);
    case PERCENT:
        return figure_percent(number);
    case BYTES:
        return figure_bytes(number);
    default:
        return figure_count(number);
    }
}

static void add_ranks(struct grid *grid, const json_t *ranks)
{
    struct buffer text = {0};
    put_ranks(ranks, "", &text);
    grid_cell(grid, "%s", buffer_text(&text));
    buffer_free(&text);
}

static void add_cell(struct grid *grid, const struct column *column, const json_t *row,
                     double rank_seconds)
{
    const json_t *value = json_at(row, column->key);
    if (!value)
        grid_cell(grid, "-");
    else if (column->style == FUNCTION)
        grid_cell(grid, "%s", function_label(row, &grid->pool));
    else if (column->style == SITE)
        grid_cell(grid, "%s", site_label(row, &grid->pool));
    else if (column->style == CALLERS)
        grid_cell(grid, "%s", callers_label(row, &grid->pool));
    else if (column->style == RANKS)
        add_ranks(grid, value);
    else if (json_is_string(value))
        grid_cell(grid, "%s", json_string_value(value));
    else if (column->style == SPREAD)
        grid_cell(
            grid, "%s",
            figure_range(json_number_at(value, "min_s"), json_number_at(value, "max_s")).text);
    else if (column->style == RATE)
        grid_cell(grid, "%s/s", figure_bytes(json_number_value(value)).text);
    else if (column->style == REAL)
        grid_cell(grid, "%.6g", json_number_value(value));
    else if (column->style == PLAIN || column->style == TEXT)
        grid_cell(grid, "%.0f", json_number_value(value));
    else
        grid_cell(grid, "%s",
                  figure_in(column->style, json_number_value(value), rank_seconds).text);
}

static size_t rows_to_show(const struct report_table *table, const json_t *rows, size_t max_rows,
                           double rank_seconds)
{
    const bool full = max_rows == FULL_TABLES;
    const size_t most =
        MIN(json_array_size(rows), full ? FULL_ROWS : MIN(table->brief_rows, max_rows));
    if (!table->time_key || (full && table->is_whole_in_full))
        return most;
    const double min_s = (full ? MIN_FULL_SHARE : table->min_brief_share) * rank_seconds;
    size_t count = full ? MIN(most, FIRST_ROWS) : 0;
    while (count < most && json_number_at(json_array_get(rows, count), table->time_key) > min_s)
        count++;
    return count;
}

/* The rows of a table that are shown. */
struct excerpt {
    const struct report_table *table;
    const json_t *rows;
    size_t count;
    double rank_seconds;
};

/* The first column always is. A later one of text is not, if it has nothing but dashes. */
static bool is_shown(const struct excerpt *excerpt, const struct column *column, bool is_tight)
{
    if (column == excerpt->table->columns || column->style > SITE)
        return !(is_tight && column->gives_way);
    for (size_t row = 0; row < excerpt->count; row++)
        if (json_at(json_array_get(excerpt->rows, row), column->key))
            return true;
    return false;
}

static void fill_grid(struct grid *grid, const struct excerpt *excerpt, bool is_tight)
{
    const struct column *shown[COUNT_OF(excerpt->table->columns)];
    size_t columns = 0;
    size_t text_columns = 0;
    for (const struct column *column = excerpt->table->columns; column->title; column++) {
        if (is_shown(excerpt, column, is_tight)) {
            shown[columns++] = column;
            text_columns += column->style <= SITE;
        }
    }
    grid_open(grid, columns, text_columns);
    for (size_t column = 0; column < columns; column++)
        grid_cell(grid, "%s", shown[column]->title);
    for (size_t row = 0; row < excerpt->count; row++)
        for (size_t column = 0; column < columns; column++)
            add_cell(grid, shown[column], json_array_get(excerpt->rows, row),
                     excerpt->rank_seconds);
}

static void add_table(const struct report_table *table, const json_t *summary, size_t max_rows,
                      struct buffer *out)
{
    const json_t *rows = json_at(summary, table->list);
    const double rank_seconds = table->is_of_watched_time ? summary_watched_seconds(summary)
                                                          : summary_rank_seconds(summary);
    const size_t shown = rows_to_show(table, rows, max_rows, rank_seconds);
    if (!shown || shown < table->min_rows)
        return;
    const struct excerpt excerpt = {table, rows, shown, rank_seconds};
    struct grid grid;
    fill_grid(&grid, &excerpt, false);
    if (!grid_fits(&grid)) {
        grid_free(&grid);
        fill_grid(&grid, &excerpt, true);
    }
    buffer_format(out, "\n");
    grid_close(&grid, out);
    if (shown < json_array_size(rows) && (max_rows == FULL_TABLES || !table->time_key))
        buffer_format(out, "... and %s more: mpiprof %s%s\n",
                      figure_count((double)(json_array_size(rows) - shown)).text,
                      summary_list_keys(table->list) ? "dump RUN " : "report RUN --format json",
                      summary_list_keys(table->list) ? table->list : "");
}

void report_tables(const json_t *summary, size_t max_rows, struct buffer *out)
{
    for (const struct report_table *table = report_table_list; table->list; table++)
        add_table(table, summary, max_rows, out);
}
