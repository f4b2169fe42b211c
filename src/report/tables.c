#include "report/tables.h"

#include <string.h>

#include "report/figures.h"
#include "report/sheet.h"
#include "report/text_causes.h"
#include "util/common.h"

#define FULL_ROWS 32

enum style {
    TEXT,
    FUNCTION,
    RANKS,
    SITE,
    COUNT,
    PLAIN,
    REAL,
    SECONDS,
    AVERAGE,
    SHARE,
    PERCENT,
    BYTES,
    RATE,
    SPREAD
};

struct column {
    const char *title, *key;
    enum style style;
};

struct report_table {
    const char *list;
    const char *time_key; /* The brief report leaves out rows with too little of this, if set. */
    double least_brief_share;
    size_t brief_rows;
    struct column columns[12];
};

#define TIMES                                                                                      \
    {"Calls", "calls", COUNT}, {"Total (s)", "total_s", SECONDS}, {"Avg (s)", "mean_s", AVERAGE},  \
    {                                                                                              \
        "% of run", "total_s", SHARE                                                               \
    }
#define OVER_RANKS                                                                                 \
    {"Per rank (s)", "per_rank", SPREAD},                                                          \
    {                                                                                              \
        "Most on", "per_rank.max_rank", PLAIN                                                      \
    }

#define WAIT                                                                                       \
    {                                                                                              \
        "Wait (s)", "wait_s", SECONDS                                                              \
    }
#define ON_PATH                                                                                    \
    {"Time (s)", "time_s", SECONDS},                                                               \
    {                                                                                              \
        "Imbalance (s)", "imbalance_s", SECONDS                                                    \
    }
#define EFFICIENCIES                                                                               \
    {"Ranks", "ranks", COUNT}, {"Time (s)", "time_s", SECONDS},                                    \
        {"Parallel %", "parallel", PERCENT}, {"Load balance %", "load_balance", PERCENT},          \
    {                                                                                              \
        "Communication %", "communication", PERCENT                                                \
    }

static const struct report_table tables[] = {
    {"calls",
     "total_s",
     0,
     5,
     {{"MPI call", "name", TEXT},
      TIMES,
      WAIT,
      {"Most on", "per_rank.max_rank", PLAIN},
      {"Sent", "bytes", BYTES}}},
    {"sites", "total_s", 0.001, 4, {{"Call site", "call", SITE}, TIMES, WAIT, OVER_RANKS}},
    {"regions",
     NULL,
     0,
     6,
     {{"Region", "name", TEXT}, TIMES, {"Self (s)", "self_s", SECONDS}, OVER_RANKS}},
    {"counters",
     NULL,
     0,
     8,
     {{"Counted in", "region", TEXT},
      {"Counter", "counter", TEXT},
      {"Count", "count", COUNT},
      {"Self", "self_count", COUNT},
      {"Per second", "per_s", REAL}}},
    {"phases",
     NULL,
     0,
     6,
     {{"Phase", "name", TEXT},
      {"Iterations", "iterations", COUNT},
      {"Total (s)", "total_s", SECONDS},
      {"Avg (s)", "mean_s", AVERAGE},
      {"Max (s)", "max_s", AVERAGE},
      {"MPI (s)", "mpi_s", SECONDS},
      WAIT,
      OVER_RANKS}},
    {"values",
     NULL,
     0,
     4,
     {{"Value", "name", TEXT},
      {"Count", "count", COUNT},
      {"Min", "min", REAL},
      {"Mean", "mean", REAL},
      {"Max", "max", REAL}}},
    {"marks",
     NULL,
     0,
     4,
     {{"Event", "name", TEXT}, {"Count", "count", COUNT}, {"Ranks", "ranks", COUNT}}},
    {"flows",
     NULL,
     0,
     4,
     {{"Flow", "name", TEXT},
      {"Hand-offs", "hand_offs", COUNT},
      {"Pick-ups", "pick_ups", COUNT},
      {"Linked", "linked", COUNT},
      {"Avg delay (s)", "mean_delay_s", AVERAGE},
      {"Max delay (s)", "max_delay_s", AVERAGE}}},
    {"notes",
     NULL,
     0,
     0,
     {{"Noted", "name", TEXT},
      {"Text", "text", TEXT},
      {"Rank", "rank", PLAIN},
      {"At (s)", "time_s", SECONDS}}},
    {"functions",
     "self_s",
     0.005,
     6,
     {{"Function", "name", FUNCTION},
      {"Self (s)", "self_s", SECONDS},
      {"Total (s)", "total_s", SECONDS},
      {"% of run", "self_s", SHARE},
      OVER_RANKS}},
    {"critical_path.functions",
     "time_s",
     0.001,
     3,
     {{"On the critical path", "name", FUNCTION}, ON_PATH}},
    {"critical_path.regions",
     NULL,
     0,
     0,
     {{"Region on the critical path", "name", TEXT}, {"Count", "count", COUNT}, ON_PATH}},
    {"critical_path.calls", NULL, 0, 0, {{"MPI call on the critical path", "name", TEXT}, ON_PATH}},
    {"critical_path.ranks",
     NULL,
     0,
     0,
     {{"Rank on the critical path", "rank", TEXT}, {"Time (s)", "time_s", SECONDS}}},
    {"waits",
     NULL,
     0,
     0,
     {{"Kind of wait", "kind", TEXT},
      {"Wait (s)", "time_s", SECONDS},
      {"% of run", "time_s", SHARE}}},
    {"wait_paths",
     NULL,
     0,
     0,
     {{"Waiting in", "call", SITE},
      {"Called from", "callers", TEXT},
      {"Waits", "waits", COUNT},
      WAIT}},
    {"blame",
     NULL,
     0,
     0,
     {{"Cause of waiting", "function", FUNCTION},
      {"Region", "region", TEXT},
      {"Ranks", "ranks", RANKS},
      {"Caused (s)", "caused_wait_s", SECONDS}}},
    {"efficiency.regions", NULL, 0, 0, {{"Top-level region", "name", TEXT}, EFFICIENCIES}},
    {"efficiency.executables", NULL, 0, 0, {{"Executable", "name", TEXT}, EFFICIENCIES}},
    {"off_cpu",
     "total_s",
     0.02,
     2,
     {{"Off the CPU after", "after", TEXT},
      {"and before", "before", TEXT},
      {"in region", "region", TEXT},
      {"Total (s)", "total_s", SECONDS},
      {"Most on", "per_rank.max_rank", PLAIN}}},
    {"files",
     "total_s",
     0.001,
     3,
     {{"File", "name", TEXT},
      {"Read", "read_bytes", BYTES},
      {"Written", "written_bytes", BYTES},
      {"Total (s)", "total_s", SECONDS},
      {"% of run", "total_s", SHARE},
      {"Bandwidth", "bytes_per_s", RATE}}},
    {"windows",
     "total_s",
     0.001,
     3,
     {{"Window", "name", TEXT},
      {"Puts", "puts", COUNT},
      {"Put", "put_bytes", BYTES},
      {"Gets", "gets", COUNT},
      {"Got", "get_bytes", BYTES},
      {"Total (s)", "total_s", SECONDS},
      {"% of run", "total_s", SHARE}}},
    {"communicators",
     NULL,
     0,
     0,
     {{"Communicator", "name", TEXT},
      {"Ranks", "ranks", COUNT},
      {"Messages", "messages", COUNT},
      {"Sent", "bytes", BYTES},
      {"Collective calls", "collective_calls", COUNT},
      {"Given", "collective_bytes", BYTES}}},
    {"ranks",
     NULL,
     0,
     0,
     {{"Rank", "rank", TEXT},
      {"Host", "host", TEXT},
      {"Package", "packages", TEXT},
      {"NUMA", "numa_nodes", TEXT},
      {"Cores", "cores", TEXT},
      {"Before init (s)", "before_init_s", SECONDS},
      {"In init (s)", "init_s", SECONDS},
      {"Run (s)", "wall_s", SECONDS},
      {"MPI (s)", "mpi_s", SECONDS},
      WAIT,
      {"Calls", "calls", COUNT}}},
};

double rank_recorded_seconds(const json_t *summary, const json_t *rank)
{
    if (!json_at(rank, "wall_s"))
        return 0;
    const double paused_s = json_number_at(rank, "paused_s");
    const bool ends_paused = paused_s > 0 && !json_at(rank, "finalize_s");
    return GREATER(
        json_number_at(ends_paused ? rank : json_at(summary, "run"), "wall_s") - paused_s, 0);
}

double summary_rank_seconds(const json_t *summary)
{
    double seconds = 0;
    size_t index;
    json_t *rank;
    json_array_foreach (json_at(summary, "ranks"), index, rank)
        seconds += rank_recorded_seconds(summary, rank);
    return seconds;
}

/* Cuts a C++ name at the parenthesis that its last one closes. */
static int length_without_parameters(const char *name)
{
    const char *close = strrchr(name, ')');
    if (!close || (close[1] && strcmp(close + 1, " const") != 0))
        return (int)strlen(name);
    int depth = 0;
    for (const char *place = close; place > name; place--) {
        depth += (*place == ')') - (*place == '(');
        if (depth == 0)
            return (int)(place - name);
    }
    return (int)strlen(name);
}

const char *function_label(const json_t *row, struct pool *pool)
{
    const char *name = json_text_at(row, json_at(row, "name") ? "name" : "function");
    int length = length_without_parameters(name);
    if (!json_at(row, "line"))
        return pool_format(pool, "%.*s", length, name);
    return pool_format(pool, "%.*s (%s:%.0f)", length, name, path_base(json_text_at(row, "file")),
                       json_number_at(row, "line"));
}

/* Skips all but the innermost of a C++ name's scopes. */
static const char *without_namespaces(const char *name)
{
    const char *starts[2] = {name, name};
    for (const char *place = name; *place && !strchr("<( ", *place); place++) {
        if (strncmp(place, "::", 2) == 0) {
            starts[0] = starts[1];
            starts[1] = place + 2;
        }
    }
    return starts[0];
}

static void add_site(struct sheet *sheet, const json_t *row)
{
    const char *call = json_text_at(row, "call");
    const char *function = without_namespaces(json_text_at(row, "function"));
    if (strncmp(call, "MPI_", strlen("MPI_")) == 0)
        call += strlen("MPI_");
    if (json_at(row, "line"))
        sheet_cell(sheet, "%s at %s:%.0f", call, path_base(json_text_at(row, "file")),
                   json_number_at(row, "line"));
    else if (!*function)
        sheet_cell(sheet, "%s", call);
    else
        sheet_cell(sheet, "%s in %.*s", call, length_without_parameters(function), function);
}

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
        add_site(sheet, row);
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

static size_t rows_to_show(const struct report_table *table, const json_t *rows, bool full,
                           double rank_seconds)
{
    size_t most = LESSER(json_array_size(rows), full ? FULL_ROWS : table->brief_rows);
    if (full || !table->time_key)
        return most;
    size_t count = 0;
    while (count < most && json_number_at(json_array_get(rows, count), table->time_key) >
                               table->least_brief_share * rank_seconds)
        count++;
    return count;
}

static void add_table(const struct report_table *table, const json_t *summary, bool full,
                      struct buffer *out)
{
    const json_t *rows = json_at(summary, table->list);
    const double rank_seconds = summary_rank_seconds(summary);
    const size_t shown = rows_to_show(table, rows, full, rank_seconds);
    if (!shown)
        return;
    size_t columns = 0;
    size_t text_columns = 0;
    for (; table->columns[columns].title; columns++)
        text_columns += table->columns[columns].style <= SITE;

    struct sheet sheet;
    sheet_open(&sheet, columns, text_columns);
    for (size_t column = 0; column < columns; column++)
        sheet_cell(&sheet, "%s", table->columns[column].title);
    for (size_t row = 0; row < shown; row++)
        for (size_t column = 0; column < columns; column++)
            add_cell(&sheet, &table->columns[column], json_array_get(rows, row), rank_seconds);
    buffer_format(out, "\n");
    sheet_close(&sheet, out);
    if (shown < json_array_size(rows) && (full || !table->time_key))
        buffer_format(out, "... and %s more: mpiprof %s%s\n",
                      figure_count((double)(json_array_size(rows) - shown)).text,
                      summary_list_keys(table->list) ? "dump RUN " : "report RUN --format json",
                      summary_list_keys(table->list) ? table->list : "");
}

void report_tables(const json_t *summary, bool full, struct buffer *out)
{
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        add_table(&tables[i], summary, full, out);
}
