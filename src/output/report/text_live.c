#include "output/report/text_live.h"

#include <string.h>

#include "output/report/figures.h"
#include "output/report/grid.h"
#include "output/report/labels.h"
#include "output/report/run_shares.h"
#include "output/report/text_causes.h"
#include "util/common.h"

#define MAX_LINKS 8
#define MAX_COLLECTIVES 4
#define MIN_SHARE 0.005

static double number_in(const json_t *list, size_t index)
{
    return json_number_value(json_array_get(list, index));
}

static void put_chain(const json_t *chain, struct buffer *line)
{
    const size_t length = json_array_size(chain);
    const bool closes = length && number_in(chain, 0) == number_in(chain, length - 1);
    buffer_format(line, "rank %.0f waits for ", number_in(chain, 0));
    if (closes && length == 2) {
        buffer_format(line, "a call that only it could make");
        return;
    }
    for (size_t i = 1; i < length; i++) {
        if (i < MAX_LINKS || i + 1 == length)
            buffer_format(line, "%srank %.0f", i == 1 ? "" : ", which waits for ",
                          number_in(chain, i));
        else if (i == MAX_LINKS)
            buffer_format(line, ", and so on to rank %.0f", number_in(chain, length - 2));
    }
    if (!closes)
        buffer_format(line, ", which has reached MPI_Finalize");
}

static void put_condition(const json_t *unless, struct buffer *line)
{
    size_t index;
    json_t *word;
    json_array_foreach (unless, index, word)
        buffer_format(line, " %s %s", index ? "or" : "Only",
                      json_is_string(word) && strcmp(json_string_value(word), "polling") == 0
                          ? "a loop of polls that gives up"
                          : "a thread that is now outside MPI");
    if (json_array_size(unless))
        buffer_format(line, " can end this.");
}

static void add_deadlock(const json_t *deadlock, const char *title, struct buffer *out)
{
    if (!deadlock)
        return;
    const json_t *blocked = json_at(deadlock, "blocked");
    struct buffer line = {0};
    buffer_format(&line, "%s of ", title);
    put_ranks(json_at(deadlock, "ranks"), "rank", &line);
    buffer_format(&line, ": ");
    put_chain(json_at(deadlock, "chain"), &line);
    buffer_format(&line, ".");
    if (json_array_size(blocked)) {
        put_ranks(blocked, " Rank", &line);
        buffer_format(&line, " %s stuck behind it.", json_array_size(blocked) == 1 ? "is" : "are");
    }
    put_condition(json_at(deadlock, "unless"), &line);
    paragraph(out, "%s", buffer_text(&line));
    buffer_free(&line);
}

static const char *verb_for(const json_t *ranks)
{
    return json_array_size(ranks) == 1 ? "has" : "have";
}

static void add_collective(const json_t *row, struct buffer *out)
{
    const json_t *waiting = json_at(row, "waiting");
    const json_t *absent = json_at(row, "absent");
    const json_t *differing = json_at(row, "differing");
    struct buffer line = {0};
    put_ranks(waiting, "Rank", &line);
    buffer_format(&line, " %s waited up to %s for %s, collective %s on %s.", verb_for(waiting),
                  figure_duration(json_number_at(row, "time_s")).text, json_text_at(row, "call"),
                  figure_count(json_number_at(row, "number")).text,
                  json_text_at(row, "communicator"));
    if (json_array_size(absent)) {
        put_ranks(absent, " Rank", &line);
        buffer_format(&line, " %s not reached it.", verb_for(absent));
    }
    if (json_array_size(differing)) {
        put_ranks(differing, " Rank", &line);
        buffer_format(&line, " %s made another call in its place, or named another root.",
                      verb_for(differing));
    }
    paragraph(out, "%s", buffer_text(&line));
    buffer_free(&line);
}

void report_hang(const json_t *summary, struct buffer *out)
{
    const size_t size = out->size;
    const json_t *collectives = json_at(summary, "live.collectives");
    const size_t count = json_array_size(collectives);
    add_deadlock(json_at(summary, "deadlock"), "Deadlock", out);
    add_deadlock(json_at(summary, "live.suspected_deadlock"), "Standstill", out);
    for (size_t i = 0; i < MIN(count, MAX_COLLECTIVES); i++)
        add_collective(json_array_get(collectives, i), out);
    if (count > MAX_COLLECTIVES)
        buffer_format(out, "... and %zu more such collectives.\n", count - MAX_COLLECTIVES);
    if (out->size > size)
        buffer_format(out, "\n");
}

void report_unreturned(const json_t *summary, struct buffer *out)
{
    double inside_s = 0;
    size_t index;
    json_t *thread;
    json_array_foreach (json_at(summary, "live.threads"), index, thread)
        if (strcmp(json_text_at(thread, "state"), "inside") == 0)
            inside_s += json_number_at(thread, "time_s");
    const double share = inside_s / MAX(summary_rank_seconds(summary), 1e-9);
    if (share >= MIN_SHARE)
        paragraph(
            out,
            "%s%% of the run is spent in calls that have not returned. That counts as time in "
            "MPI, but not as waiting, and the tables of calls leave it out.",
            figure_percent(share).text);
}

static void add_shares(const json_t *rows, const char *heading, double window_s, size_t max_rows,
                       struct buffer *out)
{
    if (!max_rows || json_number_at(json_array_get(rows, 0), "max_share") < MIN_SHARE)
        return;
    struct grid grid;
    grid_open(&grid, 4, 1);
    grid_cell(&grid, "%s, last %s", heading, figure_duration(window_s).text);
    grid_cells(&grid, "% of time|Per rank (%)|Most on");
    size_t index;
    json_t *row;
    json_array_foreach (rows, index, row) {
        if (json_number_at(row, "max_share") < MIN_SHARE ||
            grid.cells.count > max_rows * grid.columns)
            continue;
        grid_cell(&grid, "%s", function_label(row, &grid.pool));
        grid_cell(&grid, "%s", figure_percent(json_number_at(row, "share")).text);
        grid_cell(&grid, "%s-%s", figure_percent(json_number_at(row, "min_share")).text,
                  figure_percent(json_number_at(row, "max_share")).text);
        grid_cell(&grid, "%.0f", json_number_at(row, "max_rank"));
    }
    grid_close(&grid, out);
    buffer_format(out, "\n");
}

void report_recent(const json_t *summary, size_t max_rows, struct buffer *out)
{
    const double window_s = json_number_at(summary, "live.window_s");
    add_shares(json_at(summary, "live.activities"), "Activity", window_s, max_rows, out);
    add_shares(json_at(summary, "live.regions"), "Region", window_s, max_rows / 2, out);
}
