#include "report/tables.h"

#include "report/figures.h"
#include "report/labels.h"
#include "report/run_shares.h"
#include "report/sheet.h"
#include "report/table_list.h"
#include "report/text_causes.h"
#include "util/common.h"

/* The full report has at most so many rows. Past the first few, they must be this share of the run.
 */
#define FULL_ROWS 32
#define FIRST_ROWS 8
#define LEAST_FULL_SHARE 0.0005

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

static void add_ranks(struct sheet *sheet, const json_t *ranks)
{
    struct buffer text = {0};
    put_ranks(ranks, "", &text);
    sheet_cell(sheet, "%s", buffer_text(&text));
    buffer_free(&text);
}

static void add_cell(struct sheet *sheet, const struct column *column, const json_t *row,
                     double rank_seconds)
{
    const json_t *value = json_at(row, column->key);
    if (!value)
        sheet_cell(sheet, "-");
    else if (column->style == FUNCTION)
        sheet_cell(sheet, "%s", function_label(row, &sheet->pool));
    else if (column->style == SITE)
        sheet_cell(sheet, "%s", site_label(row, &sheet->pool));
    else if (column->style == CALLERS)
        sheet_cell(sheet, "%s", callers_label(row, &sheet->pool));
    else if (column->style == RANKS)
        add_ranks(sheet, value);
    else if (json_is_string(value))
        sheet_cell(sheet, "%s", json_string_value(value));
    else if (column->style == SPREAD)
        sheet_cell(
            sheet, "%s",
            figure_range(json_number_at(value, "min_s"), json_number_at(value, "max_s")).text);
    else if (column->style == RATE)
        sheet_cell(sheet, "%s/s", figure_bytes(json_number_value(value)).text);
    else if (column->style == REAL)
        sheet_cell(sheet, "%.6g", json_number_value(value));
    else if (column->style == PLAIN || column->style == TEXT)
        sheet_cell(sheet, "%.0f", json_number_value(value));
    else
        sheet_cell(sheet, "%s",
                   figure_in(column->style, json_number_value(value), rank_seconds).text);
}

static size_t rows_to_show(const struct report_table *table, const json_t *rows, size_t most_rows,
                           double rank_seconds)
{
    const bool full = most_rows == FULL_TABLES;
    const size_t most =
        LESSER(json_array_size(rows), full ? FULL_ROWS : LESSER(table->brief_rows, most_rows));
    if (!table->time_key || (full && table->is_whole_in_full))
        return most;
    const double least_s = (full ? LEAST_FULL_SHARE : table->least_brief_share) * rank_seconds;
    size_t count = full ? LESSER(most, FIRST_ROWS) : 0;
    while (count < most && json_number_at(json_array_get(rows, count), table->time_key) > least_s)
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

static void fill_sheet(struct sheet *sheet, const struct excerpt *excerpt, bool is_tight)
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
    sheet_open(sheet, columns, text_columns);
    for (size_t column = 0; column < columns; column++)
        sheet_cell(sheet, "%s", shown[column]->title);
    for (size_t row = 0; row < excerpt->count; row++)
        for (size_t column = 0; column < columns; column++)
            add_cell(sheet, shown[column], json_array_get(excerpt->rows, row),
                     excerpt->rank_seconds);
}

static void add_table(const struct report_table *table, const json_t *summary, size_t most_rows,
                      struct buffer *out)
{
    const json_t *rows = json_at(summary, table->list);
    const double rank_seconds = table->is_of_watched_time ? summary_watched_seconds(summary)
                                                          : summary_rank_seconds(summary);
    const size_t shown = rows_to_show(table, rows, most_rows, rank_seconds);
    if (!shown || shown < table->least_rows)
        return;
    const struct excerpt excerpt = {table, rows, shown, rank_seconds};
    struct sheet sheet;
    fill_sheet(&sheet, &excerpt, false);
    if (!sheet_fits(&sheet)) {
        sheet_free(&sheet);
        fill_sheet(&sheet, &excerpt, true);
    }
    buffer_format(out, "\n");
    sheet_close(&sheet, out);
    if (shown < json_array_size(rows) && (most_rows == FULL_TABLES || !table->time_key))
        buffer_format(out, "... and %s more: mpiprof %s%s\n",
                      figure_count((double)(json_array_size(rows) - shown)).text,
                      summary_list_keys(table->list) ? "dump RUN " : "report RUN --format json",
                      summary_list_keys(table->list) ? table->list : "");
}

void report_tables(const json_t *summary, size_t most_rows, struct buffer *out)
{
    for (const struct report_table *table = report_table_list; table->list; table++)
        add_table(table, summary, most_rows, out);
}
