#include "output/report/text.h"

#include "analysis/summary/run_shares.h"
#include "output/common/figures.h"
#include "output/common/grid.h"
#include "output/common/last_seen.h"
#include "output/common/sentences.h"
#include "output/fields/json.h"
#include "output/fields/summary_fields.h"
#include "output/report/labels.h"
#include "output/report/tables.h"
#include "output/report/text_annotations.h"
#include "output/report/text_causes.h"
#include "output/report/text_live.h"
#include "output/report/traffic.h"
#include "util/hash.h"
#include "util/text.h"

#define SCREEN_LINES 50
#define MAX_BRIEF_ROWS 8
#define MIN_BRIEF_ROWS 1
#define BRIEF_WARNINGS 6
#define MAX_NAMED_LIBRARIES 4
#define MIN_LIBRARY_SHARE 0.05
#define MIN_SERIAL_MPI_SHARE 0.001

/* An imbalance is named only if it is this share of the run, and rests on this many samples. */
#define MIN_UNEVEN_SHARE 0.05
#define MIN_UNEVEN_SAMPLES 25

static void add_title(const struct run_summary *summary, struct buffer *out)
{
    struct table hosts = TABLE_OF(uint64_t, 1);
    struct buffer line = {0};
    LIST_EACH (rank, summary->ranks)
        if (rank->host)
            table_get(&hosts, &(uint64_t){hash_text(0, rank->host)});
    put_programs(summary, &line);
    buffer_format(&line, ", ");
    put_count(&line, summary->run.ranks, "rank");
    buffer_format(&line, " on ");
    put_count(&line, (int64_t)hosts.entries.count, "node");
    put_threads_per_rank(summary, &line);
    paragraph(out, "mpiprof: %s, %s%s", buffer_text(&line),
              figure_duration(summary->run.wall_s).text,
              summary->run.complete ? "" : ", incomplete");
    buffer_free(&line);
    table_free(&hosts);
}

static double share_in_mpi(const struct run_summary *summary, const struct rank_summary *rank)
{
    return rank_mpi_seconds(rank) / rank_calling_seconds(summary, rank);
}

static void add_mpi_share(const struct run_summary *summary, struct buffer *out)
{
    const struct rank_summary *least = NULL;
    const struct rank_summary *most = NULL;
    double finalize_s = 0;
    LIST_EACH (rank, summary->ranks) {
        if (rank_recorded_seconds(summary, rank) <= 0)
            continue;
        finalize_s += or_zero(rank->finalize_s);
        least = !least || share_in_mpi(summary, rank) < share_in_mpi(summary, least) ? rank : least;
        most = !most || share_in_mpi(summary, rank) > share_in_mpi(summary, most) ? rank : most;
    }
    if (!least || (summary_is_serial(summary) && summary_mpi_share(summary) < MIN_SERIAL_MPI_SHARE))
        return;
    const double all_s = summary_rank_seconds(summary);
    struct buffer line = {0};
    buffer_format(&line, "%s%% of the run is spent in MPI",
                  figure_percent(summary_mpi_share(summary)).text);
    if (least != most)
        buffer_format(&line, ": from %s%% on rank %jd to %s%% on rank %jd",
                      figure_percent(share_in_mpi(summary, least)).text, least->rank,
                      figure_percent(share_in_mpi(summary, most)).text, most->rank);
    paragraph(out, "%s.", buffer_text(&line));
    buffer_free(&line);
    if (finalize_s > MIN_UNEVEN_SHARE * all_s)
        paragraph(out, "%s%% of the run is spent in MPI_Finalize, waiting for the last rank.",
                  figure_percent(finalize_s / all_s).text);
}

/* Only where libraries have a part of it. */
static void add_libraries(const struct run_summary *summary, struct buffer *out)
{
    const double all_s = summary_thread_seconds(summary);
    SCOPED(buffer) line = {0};
    bool has_foreign = false;
    LIST_EACH (library, summary->libraries) {
        if (library - summary->libraries.rows >= MAX_NAMED_LIBRARIES ||
            !(library->self_s >= MIN_LIBRARY_SHARE * all_s) || all_s <= 0)
            break;
        buffer_format(&line, "%s%s %.0f%%", line.size ? ", " : "", library->name,
                      100 * library->self_s / all_s);
        has_foreign |= !library->is_user;
    }
    if (has_foreign)
        paragraph(out, "Time by library: %s.", buffer_text(&line));
}

/* The best that totals can say, for a run whose waits were not traced to their causes. */
static void add_most_uneven(const struct run_summary *summary, struct buffer *out)
{
    const struct function_summary *worst = NULL;
    double worst_s = MIN_UNEVEN_SHARE * summary->run.wall_s;
    LIST_EACH (row, summary->functions) {
        double excess_s = row->per_rank.max_s - row->per_rank.mean_s;
        if (excess_s > worst_s && row->samples >= MIN_UNEVEN_SAMPLES && row->module) {
            worst = row;
            worst_s = excess_s;
        }
    }
    struct pool pool = {0};
    if (worst)
        paragraph(out, "The most uneven function is %s: %s on rank %jd, and %s on average.",
                  function_label(&worst->code, &pool), figure_duration(worst->per_rank.max_s).text,
                  worst->per_rank.max_rank, figure_duration(worst->per_rank.mean_s).text);
    pool_free(&pool);
}

static void put_clocks(const struct clock_summary *clock, struct buffer *line)
{
    if (clock->domains < 2)
        buffer_format(line, "One clock");
    else if (is_known(clock->max_error_s))
        buffer_format(line, "Clocks agree within %s", figure_duration(clock->max_error_s).text);
    else
        buffer_format(line, "The error between the nodes' clocks is not known");
    if (clock->repaired > 0)
        buffer_format(line, ", %s arrivals repaired", figure_count((double)clock->repaired).text);
    buffer_format(line, ". ");
}

static void put_cost(const struct run_summary *summary, struct buffer *line)
{
    const double percent = 100 * summary->run.recording_cost;
    if (percent >= 0.1)
        buffer_format(line, "Recording cost about %.*f%%. ", percent < 0.95, percent);
    else if (is_known(percent))
        buffer_format(line, "Recording cost under 0.1%%. ");
}

static void add_footer(const struct run_summary *summary, bool is_full, struct buffer *out)
{
    const size_t max_warnings = is_full ? SIZE_MAX : BRIEF_WARNINGS;
    struct buffer line = {0};
    put_links(summary, &line);
    put_clocks(&summary->clock, &line);
    put_cost(summary, &line);
    buffer_format(out, "\n");
    paragraph(out, "%.*s", (int)line.size - 1, buffer_text(&line));
    buffer_free(&line);
    report_memory(summary, out);
    if (is_full)
        report_usage(summary, out);
    if (!summary_is_serial(summary))
        paragraph(out,
                  "Start-up, which is not part of the run: %s before MPI_Init and %s inside it.",
                  figure_duration(summary->run.before_init_s).text,
                  figure_duration(summary->run.init_s).text);

    const size_t count = summary->warnings.count;
    for (size_t i = 0; i < MIN(count, max_warnings); i++)
        paragraph(out, "Warning: %s", summary->warnings.rows[i]);
    if (count > max_warnings)
        buffer_format(out, "... and %zu more warnings.\n", count - max_warnings);
}

static void add_answer(const struct run_summary *summary, struct buffer *out)
{
    buffer_format(out, "\n");
    report_preamble(summary, out);
    report_findings(summary, out);
    add_mpi_share(summary, out);
    add_libraries(summary, out);
    if (!summary->findings.rows)
        add_most_uneven(summary, out);
    report_efficiency(summary, out);
    report_utilization(summary, out);
    if (summary->live.known)
        buffer_format(out, "\n");
    report_current_calls(summary, MAX_LAST_SEEN_ROWS, out);
}

static void add_command(const char *words, const char *folder, struct buffer *out)
{
    buffer_format(out, "%s ", words);
    text_as_shell_word(folder, out);
    buffer_format(out, "\n");
}

static void add_brief(const struct run_summary *summary, const char *folder, size_t max_rows,
                      struct buffer *out)
{
    add_title(summary, out);
    add_answer(summary, out);
    report_tables(summary, max_rows, out);
    add_footer(summary, false, out);
    add_command("Full report: mpiprof report", folder, out);
    if (summary_has_events(summary))
        add_command("Timeline: mpiprof view", folder, out);
}

/* Where there is much to say, the tables give way. */
void report_brief(const struct run_summary *summary, const char *folder, struct buffer *out)
{
    const size_t start = out->size;
    for (size_t rows = MAX_BRIEF_ROWS; rows >= MIN_BRIEF_ROWS; rows--) {
        out->size = start;
        add_brief(summary, folder, rows, out);
        if (text_lines(out, start) < SCREEN_LINES)
            return;
    }
}

void report_full(const struct run_summary *summary, struct buffer *out)
{
    add_title(summary, out);
    paragraph(out, "Command: %s", summary->run.command);
    paragraph(out, "Job %s, started %s, %s", summary->run.job_id, summary->run.started,
              summary_is_serial(summary) ? "with --serial" : summary->run.mpi_library);
    add_answer(summary, out);
    report_tables(summary, FULL_TABLES, out);
    report_phases(summary, out);
    report_clusters(summary, out);
    report_traffic(summary, out);
    add_footer(summary, true, out);
}

void report_part(const struct run_summary *summary, struct buffer *out)
{
    report_selection(summary, &summary->selection, out);
    paragraph(
        out,
        "All figures are of that selection, and so is \"%% of run\". Findings, efficiency and the "
        "critical path need the whole run.");
    buffer_format(out, "\n");
    const double mpi_percent = 100 * summary_mpi_share(summary);
    if (summary->waits.rows && summary_watched_seconds(summary) > 0)
        paragraph(out, "%.1f%% of the selection is spent in MPI, and %.1f%% waiting.", mpi_percent,
                  100 * summary_wait_seconds(summary) / summary_watched_seconds(summary));
    else
        paragraph(out, "%.1f%% of the selection is spent in MPI.", mpi_percent);
    if (summary->blame.count)
        paragraph(out, "The causes of that waiting may lie on other ranks, or before it.");
    report_tables(summary, FULL_TABLES, out);
    report_traffic(summary, out);
    LIST_EACH (warning, summary->warnings) {
        buffer_format(out, "%s", warning == summary->warnings.rows ? "\n" : "");
        paragraph(out, "Warning on the whole run: %s", *warning);
    }
}

void report_json(const struct run_summary *summary, struct buffer *out)
{
    json_write(summary_fields, summary, JSON_INDENTED, out);
}
