#include "output/report/text.h"

#include "output/report/figures.h"
#include "output/report/grid.h"
#include "output/report/labels.h"
#include "output/report/run_shares.h"
#include "output/report/tables.h"
#include "output/report/text_annotations.h"
#include "output/report/text_causes.h"
#include "output/report/text_live.h"
#include "output/report/traffic.h"
#include "util/common.h"
#include "util/hash.h"
#include "util/text.h"

#define SCREEN_LINES 50
#define MAX_BRIEF_ROWS 8
#define MIN_BRIEF_ROWS 2
#define BRIEF_WARNINGS 6
#define MAX_CALL_GROUPS 16

/* An imbalance is named only if it is this share of the run, and rests on this many samples. */
#define MIN_UNEVEN_SHARE 0.05
#define MIN_UNEVEN_SAMPLES 25

static const char *plural(double count)
{
    return count > 0.5 && count < 1.5 ? "" : "s";
}

/* "1,024 ranks" */
static void put_count(struct buffer *out, double count, const char *noun)
{
    buffer_format(out, "%s %s%s", figure_count(count).text, noun, plural(count));
}

void put_programs(const json_t *summary, struct buffer *line)
{
    struct table programs = TABLE_OF(uint64_t, 1);
    size_t index;
    json_t *rank;
    json_array_foreach (json_at(summary, "ranks"), index, rank) {
        const size_t known = programs.entries.count;
        if (json_at(rank, "program"))
            table_get(&programs, &(uint64_t){hash_text(0, json_text_at(rank, "program"))});
        if (programs.entries.count > known)
            buffer_format(line, "%s%s", known ? " + " : "", json_text_at(rank, "program"));
    }
    table_free(&programs);
}

static void add_title(const json_t *summary, struct buffer *out)
{
    struct table hosts = TABLE_OF(uint64_t, 1);
    struct buffer line = {0};
    size_t index;
    json_t *rank;
    json_array_foreach (json_at(summary, "ranks"), index, rank)
        if (json_at(rank, "host"))
            table_get(&hosts, &(uint64_t){hash_text(0, json_text_at(rank, "host"))});
    put_programs(summary, &line);
    buffer_format(&line, ", ");
    put_count(&line, json_number_at(summary, "run.ranks"), "rank");
    buffer_format(&line, " on ");
    put_count(&line, (double)hosts.entries.count, "node");
    paragraph(out, "mpiprof: %s, %s%s", buffer_text(&line),
              figure_duration(json_number_at(summary, "run.wall_s")).text,
              json_is_true(json_at(summary, "run.complete")) ? "" : ", incomplete");
    buffer_free(&line);
    table_free(&hosts);
}

static double share_in_mpi(const json_t *summary, const json_t *rank)
{
    return rank_mpi_seconds(rank) / rank_recorded_seconds(summary, rank);
}

static void add_mpi_share(const json_t *summary, struct buffer *out)
{
    const json_t *least = NULL;
    const json_t *most = NULL;
    double finalize_s = 0;
    bool threads = false;
    size_t index;
    json_t *rank;
    json_array_foreach (json_at(summary, "ranks"), index, rank) {
        if (rank_recorded_seconds(summary, rank) <= 0)
            continue;
        finalize_s += json_number_at(rank, "finalize_s");
        threads |= json_number_at(rank, "threads") > 1;
        least = !least || share_in_mpi(summary, rank) < share_in_mpi(summary, least) ? rank : least;
        most = !most || share_in_mpi(summary, rank) > share_in_mpi(summary, most) ? rank : most;
    }
    if (!least)
        return;
    const double all_s = summary_rank_seconds(summary);
    struct buffer line = {0};
    buffer_format(&line, "%s%% of the run is spent in MPI",
                  figure_percent(summary_mpi_share(summary)).text);
    if (least != most)
        buffer_format(
            &line, ": from %s%% on rank %.0f to %s%% on rank %.0f",
            figure_percent(share_in_mpi(summary, least)).text, json_number_at(least, "rank"),
            figure_percent(share_in_mpi(summary, most)).text, json_number_at(most, "rank"));
    paragraph(out, "%s.", buffer_text(&line));
    buffer_free(&line);
    if (finalize_s > MIN_UNEVEN_SHARE * all_s)
        paragraph(out, "%s%% of the run is spent in MPI_Finalize, waiting for the last rank.",
                  figure_percent(finalize_s / all_s).text);
    if (threads)
        paragraph(out, "Times are summed over each rank's threads, so shares can exceed 100%%.");
}

/* The best that totals can say, for a run whose waits were not traced to their causes. */
static void add_most_uneven(const json_t *summary, struct buffer *out)
{
    const json_t *worst = NULL;
    double worst_s = MIN_UNEVEN_SHARE * json_number_at(summary, "run.wall_s");
    size_t index;
    json_t *row;
    json_array_foreach (json_at(summary, "functions"), index, row) {
        double excess_s =
            json_number_at(row, "per_rank.max_s") - json_number_at(row, "per_rank.mean_s");
        if (excess_s > worst_s && json_number_at(row, "samples") >= MIN_UNEVEN_SAMPLES &&
            json_at(row, "module")) {
            worst = row;
            worst_s = excess_s;
        }
    }
    struct pool pool = {0};
    if (worst)
        paragraph(out, "The most uneven function is %s: %s on rank %.0f, and %s on average.",
                  function_label(worst, &pool),
                  figure_duration(json_number_at(worst, "per_rank.max_s")).text,
                  json_number_at(worst, "per_rank.max_rank"),
                  figure_duration(json_number_at(worst, "per_rank.mean_s")).text);
    pool_free(&pool);
}

struct exception {
    const char *key, *words;
};

/* ", 3 never received, 1 ambiguous", or `otherwise` if every count is zero. */
static void put_exceptions(struct buffer *line, const json_t *counts,
                           const struct exception *exceptions, const char *otherwise)
{
    size_t size = line->size;
    for (; exceptions->key; exceptions++)
        if (json_number_at(counts, exceptions->key) > 0)
            buffer_format(line, ", %s %s",
                          figure_count(json_number_at(counts, exceptions->key)).text,
                          exceptions->words);
    buffer_format(line, "%s. ", line->size == size ? otherwise : "");
}

void put_links(const json_t *summary, struct buffer *line)
{
    static const struct exception of_messages[] = {
        {"ambiguous", "of them ambiguous"},
        {"unmatched_sends", "sent and not received"},
        {"unmatched_receives", "received with no send"},
        {"leaving", "sent to other jobs"},
        {"entering", "received from other jobs"},
        {"half_traced", "with only one side traced"},
        {0},
    };
    static const struct exception of_collectives[] = {
        {"incomplete", "not joined by every rank"},
        {"mismatched", "with calls that differ between ranks"},
        {"half_traced", "more that not all ranks traced"},
        {0},
    };
    const json_t *messages = json_at(summary, "messages");
    const json_t *collectives = json_at(summary, "collectives");
    if (!messages)
        return;
    double linked = json_number_at(messages, "linked");
    double instances = json_number_at(collectives, "instances");
    put_count(line, linked, "message");
    buffer_format(line, " linked");
    put_exceptions(line, messages, of_messages, linked > 0 ? ", none unmatched" : "");
    put_count(line, instances, "collective");
    put_exceptions(line, collectives, of_collectives, instances > 0 ? ", all matched" : "");
    if (summary_traced_share(summary) < 1 &&
        json_number_at(collectives, "incomplete") + json_number_at(messages, "unmatched_sends") +
                json_number_at(messages, "unmatched_receives") >
            0)
        buffer_format(line, "The other sides may lie beyond the end of a rank's trace. ");
}

static void put_clocks(const json_t *clock, struct buffer *line)
{
    if (json_number_at(clock, "domains") < 2)
        buffer_format(line, "One clock");
    else if (json_at(clock, "max_error_s"))
        buffer_format(line, "Clocks agree within %s",
                      figure_duration(json_number_at(clock, "max_error_s")).text);
    else
        buffer_format(line, "The error between the nodes' clocks is not known");
    put_exceptions(line, clock, (struct exception[]){{"repaired", "arrivals repaired"}, {0}}, "");
}

static void put_cost(const json_t *summary, struct buffer *line)
{
    const double percent = 100 * json_number_at(summary, "run.recording_cost");
    if (percent >= 0.1)
        buffer_format(line, "Recording cost about %.*f%%. ", percent < 0.95, percent);
    else if (json_at(summary, "run.recording_cost"))
        buffer_format(line, "Recording cost under 0.1%%. ");
}

static void add_footer(const json_t *summary, size_t max_warnings, struct buffer *out)
{
    struct buffer line = {0};
    put_links(summary, &line);
    put_clocks(json_at(summary, "clock"), &line);
    put_cost(summary, &line);
    buffer_format(out, "\n");
    paragraph(out, "%.*s", (int)line.size - 1, buffer_text(&line));
    buffer_free(&line);
    report_memory(summary, out);
    paragraph(out, "Start-up, which is not part of the run: %s before MPI_Init and %s inside it.",
              figure_duration(json_number_at(summary, "run.before_init_s")).text,
              figure_duration(json_number_at(summary, "run.init_s")).text);

    const json_t *warnings = json_at(summary, "warnings");
    const size_t count = json_array_size(warnings);
    for (size_t i = 0; i < MIN(count, max_warnings); i++) {
        const char *warning = json_string_value(json_array_get(warnings, i));
        paragraph(out, "Warning: %s", warning ? warning : "");
    }
    if (count > max_warnings)
        buffer_format(out, "... and %zu more warnings.\n", count - max_warnings);
}

void report_preamble(const json_t *summary, struct buffer *out)
{
    report_hang(summary, out);
    report_unreturned(summary, out);
    report_pauses(summary, out);
}

static void add_answer(const json_t *summary, struct buffer *out)
{
    buffer_format(out, "\n");
    report_preamble(summary, out);
    report_findings(summary, out);
    add_mpi_share(summary, out);
    if (!json_at(summary, "findings"))
        add_most_uneven(summary, out);
    report_efficiency(summary, out);
    report_utilization(summary, out);
    if (json_at(summary, "live"))
        buffer_format(out, "\n");
    report_current_calls(summary, MAX_CALL_GROUPS, out);
}

static void add_command(const char *words, const char *folder, struct buffer *out)
{
    buffer_format(out, "%s ", words);
    text_as_shell_word(folder, out);
    buffer_format(out, "\n");
}

static void add_brief(const json_t *summary, const char *folder, size_t max_rows,
                      struct buffer *out)
{
    add_title(summary, out);
    add_answer(summary, out);
    report_tables(summary, max_rows, out);
    add_footer(summary, BRIEF_WARNINGS, out);
    add_command("Full report: mpiprof report", folder, out);
    if (summary_has_events(summary))
        add_command("Timeline: mpiprof view", folder, out);
}

/* Where there is much to say, the tables give way. */
void report_brief(const json_t *summary, const char *folder, struct buffer *out)
{
    const size_t start = out->size;
    for (size_t rows = MAX_BRIEF_ROWS; rows >= MIN_BRIEF_ROWS; rows--) {
        out->size = start;
        add_brief(summary, folder, rows, out);
        if (text_lines(out, start) < SCREEN_LINES)
            return;
    }
}

void report_full(const json_t *summary, struct buffer *out)
{
    add_title(summary, out);
    paragraph(out, "Command: %s", json_text_at(summary, "run.command"));
    paragraph(out, "Job %s, started %s, %s", json_text_at(summary, "run.job_id"),
              json_text_at(summary, "run.started"), json_text_at(summary, "run.mpi_library"));
    add_answer(summary, out);
    report_tables(summary, FULL_TABLES, out);
    report_phases(summary, out);
    report_clusters(summary, out);
    report_traffic(summary, out);
    add_footer(summary, SIZE_MAX, out);
}
