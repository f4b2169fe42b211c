#include "output/report/tables.h"

#include "analysis/summary/run_shares.h"
#include "output/common/figures.h"
#include "output/common/grid.h"
#include "output/common/sentences.h"
#include "output/fields/summary_fields.h"
#include "output/report/labels.h"

/* The full report has at most so many rows. Past the first few, they must be this share of the run.
 */
#define FULL_ROWS 32
#define FIRST_ROWS 8
#define MIN_FULL_SHARE 0.0005

/* Which rows of a list the report shows. Its columns come from the list's table of fields. */
struct report_table {
    const char *list;
    size_t brief_rows;
    const char *time_key; /* If set, rows with too little of this are left out. */
    double min_brief_share;
    bool is_whole_in_full; /* The full report keeps those rows, for their counts. */
    double (*whole_s)(const struct run_summary *); /* Of its shares, unless that of all threads. */
    size_t min_rows; /* With fewer, it would only repeat what is said elsewhere. */
};

static const struct report_table tables[] = {
    {"calls", 5, "total_s", .is_whole_in_full = true, .whole_s = summary_calling_seconds},
    {"sites", 4, "total_s", 0.001, .whole_s = summary_calling_seconds},
    {"regions", 6},
    {"counters", 8},
    {"phases", 6},
    {"values", 4},
    {"marks", 4},
    {"flows", 4},
    {"notes"},
    {"functions", 6, "self_s", 0.005, .is_whole_in_full = true},
    {"libraries", 0, "self_s", .min_rows = 2},
    {"constructs", 3, "total_s", 0.01, .is_whole_in_full = true},
    {"critical_path.functions", 3, "time_s", 0.001, .whole_s = summary_rank_seconds},
    {"critical_path.regions"},
    {"critical_path.calls", 0, "time_s"},
    {"critical_path.ranks"},
    {"waits", .whole_s = summary_watched_seconds},
    {"wait_paths", 0, "wait_s"},
    {"blame", 0, "caused_wait_s"},
    {"efficiency.regions"},
    {"efficiency.executables", .min_rows = 2},
    {"off_cpu", 2, "total_s", 0.02},
    {"kernel", 2, "total_s", 0.02},
    {"unclear_polls", 2, "total_s", 0.02},
    {"files", 3, "total_s", 0.001, .is_whole_in_full = true, .whole_s = summary_calling_seconds},
    {"windows", 3, "total_s", 0.001, .is_whole_in_full = true, .whole_s = summary_calling_seconds},
    {"communicators"},
    {"ranks"},
};

static struct figure figure_in(enum field_style style, double number, double whole_s)
{
    switch (style) {
    case AS_SECONDS:
        return figure_seconds(number);
    case AS_AVERAGE:
        return figure_average(number);
    case AS_SHARE:
        return figure_percent(whole_s > 0 ? number / whole_s : 0);
    case AS_PERCENT:
        return figure_percent(number);
    case AS_BYTES:
        return figure_bytes(number);
    default:
        return figure_count(number);
    }
}

static void add_ranks(struct grid *grid, rank_list ranks)
{
    struct buffer text = {0};
    put_ranks(ranks, "", &text);
    grid_cell(grid, "%s", buffer_text(&text));
    buffer_free(&text);
}

static void add_cell(struct grid *grid, const struct field *field, const void *row, double whole_s)
{
    const char *word = field_word(field, row);
    if (!field_is_known(field, row))
        grid_cell(grid, "-");
    else if (field->style == AS_FUNCTION)
        grid_cell(grid, "%s", function_label(FIELD_IN(struct code_place, field, row), &grid->pool));
    else if (field->style == AS_SITE)
        grid_cell(grid, "%s", site_label(FIELD_IN(struct call_place, field, row), &grid->pool));
    else if (field->style == AS_CALLERS)
        grid_cell(grid, "%s", callers_label(word, &grid->pool));
    else if (field->style == AS_RANKS)
        add_ranks(grid, *FIELD_IN(rank_list, field, row));
    else if (word)
        grid_cell(grid, "%s", word);
    else if (field->style == AS_SPREAD)
        grid_cell(grid, "%s",
                  figure_range(field_number(field, row), FIELD_IN(struct spread, field, row)->max_s)
                      .text);
    else if (field->style == AS_RATE)
        grid_cell(grid, "%s/s", figure_bytes(field_number(field, row)).text);
    else if (field->style == AS_REAL)
        grid_cell(grid, "%.6g", field_number(field, row));
    else if (field->style == AS_PLAIN || field->style == AS_TEXT)
        grid_cell(grid, "%.0f", field_number(field, row));
    else
        grid_cell(grid, "%s", figure_in(field->style, field_number(field, row), whole_s).text);
}

/* A list of the summary, and how many of its rows are shown. */
struct shown_list {
    const struct run_summary *summary;
    struct field list;
    size_t count;
    double whole_s;
};

static const void *row_at(const struct shown_list *shown, size_t index)
{
    return field_row(&shown->list, shown->summary, index);
}

static size_t rows_to_show(const struct report_table *table, const struct shown_list *all,
                           size_t max_rows)
{
    const bool full = max_rows == FULL_TABLES;
    const size_t most = MIN(all->count, full ? FULL_ROWS : MIN(table->brief_rows, max_rows));
    if (!table->time_key || (full && table->is_whole_in_full))
        return most;
    const struct field time = field_find(all->list.fields, table->time_key);
    const double min_s = (full ? MIN_FULL_SHARE : table->min_brief_share) * all->whole_s;
    size_t count = full ? MIN(most, FIRST_ROWS) : 0;
    while (count < most && field_number(&time, row_at(all, count)) > min_s)
        count++;
    return count;
}

/* The first column always is. A later one of text is not, if it has nothing but dashes. */
static bool is_shown(const struct shown_list *shown, const struct field *field, bool is_tight)
{
    if (is_tight && field->gives_way)
        return false;
    if (field->column == 1 || field->style > AS_SITE)
        return true;
    for (size_t row = 0; row < shown->count; row++)
        if (field_is_known(field, row_at(shown, row)))
            return true;
    return false;
}

static void fill_grid(struct grid *grid, const struct shown_list *shown, bool is_tight)
{
    const struct field *columns[GRID_MAX_COLUMNS];
    size_t count = 0;
    size_t text_columns = 0;
    for (unsigned column = 1; column <= GRID_MAX_COLUMNS; column++) {
        for (const struct field *field = shown->list.fields; field->key; field++) {
            if (field->column == column && count < GRID_MAX_COLUMNS &&
                is_shown(shown, field, is_tight)) {
                columns[count++] = field;
                text_columns += field->style <= AS_SITE;
            }
        }
    }
    grid_open(grid, count, text_columns);
    for (size_t column = 0; column < count; column++)
        grid_cell(grid, "%s", columns[column]->title);
    for (size_t row = 0; row < shown->count; row++)
        for (size_t column = 0; column < count; column++)
            add_cell(grid, columns[column], row_at(shown, row), shown->whole_s);
}

static void add_table(const struct report_table *table, const struct run_summary *summary,
                      size_t max_rows, struct buffer *out)
{
    struct field list = field_find(summary_fields, table->list);
    if (summary->has_functions_by_total && strcmp(table->list, "functions") == 0)
        list.fields = function_by_total_fields;
    const size_t count = FIELD_IN(any_list, &list, summary)->count;
    struct shown_list shown = {summary, list, count,
                               (table->whole_s ? table->whole_s : summary_thread_seconds)(summary)};
    shown.count = rows_to_show(table, &shown, max_rows);
    if (!shown.count || shown.count < table->min_rows)
        return;
    struct grid grid;
    fill_grid(&grid, &shown, false);
    if (!grid_fits(&grid)) {
        grid_free(&grid);
        fill_grid(&grid, &shown, true);
    }
    buffer_format(out, "\n");
    grid_close(&grid, out);
    const bool has_csv = !strchr(table->list, '.');
    if (shown.count < count && summary->selection.known)
        buffer_format(out, "... and %s more, which --format json has\n",
                      figure_count((double)(count - shown.count)).text);
    else if (shown.count < count && (max_rows == FULL_TABLES || !table->time_key))
        buffer_format(out, "... and %s more: mpiprof %s%s\n",
                      figure_count((double)(count - shown.count)).text,
                      has_csv ? "dump RUN " : "report RUN --format json",
                      has_csv ? table->list : "");
}

void report_tables(const struct run_summary *summary, size_t max_rows, struct buffer *out)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        add_table(&tables[i], summary, max_rows, out);
}
