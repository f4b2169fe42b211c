#include "output/report/text_causes.h"

#include <math.h>
#include <string.h>

#include "analysis/blame/activities.h"
#include "analysis/blame/sweep.h"
#include "analysis/model/stand_ins.h"
#include "output/report/grid.h"
#include "output/report/run_shares.h"
#include "util/common.h"
#include "util/ranges.h"
#include "util/whole.h"

#define MAX_RANGES 8

void put_ranks(const json_t *ranks, const char *noun, struct buffer *out)
{
    struct array set = RANGES_EMPTY;
    size_t index;
    json_t *rank;
    json_array_foreach (ranks, index, rank)
        ranges_add(&set, (uint32_t)json_integer_value(rank), (uint32_t)json_integer_value(rank));
    if (*noun)
        buffer_format(out, "%s%s ", noun, json_array_size(ranks) == 1 ? "" : "s");
    ranges_format(&set, MAX_RANGES, out);
    array_free(&set);
}

void report_findings(const json_t *summary, struct buffer *out)
{
    if (!json_at(summary, "waits"))
        return;
    if (summary_wait_share(summary) >= 0)
        paragraph(out, "%.0f%% of the run is spent waiting.", 100 * summary_wait_share(summary));
    size_t index;
    json_t *finding;
    json_array_foreach (json_at(summary, "findings"), index, finding) {
        if (json_at(finding, "saving_s"))
            paragraph(out, "  %zu. %s", index + 1, json_text_at(finding, "text"));
        else
            paragraph(out, "  %s", json_text_at(finding, "text"));
    }
    buffer_format(out, "\n");
}

void report_efficiency(const json_t *summary, struct buffer *out)
{
    const json_t *efficiency = json_at(summary, "efficiency");
    if (efficiency)
        paragraph(out, "Efficiency  parallel %.0f%% = load balance %.0f%% x communication %.0f%%",
                  100 * json_number_at(efficiency, "parallel"),
                  100 * json_number_at(efficiency, "load_balance"),
                  100 * json_number_at(efficiency, "communication"));
    if (json_at(efficiency, "transfer"))
        buffer_format(out,
                      "            communication %.0f%% = serialisation %.0f%% x transfer %.0f%%\n",
                      100 * json_number_at(efficiency, "communication"),
                      100 * json_number_at(efficiency, "serialisation"),
                      100 * json_number_at(efficiency, "transfer"));
}

/* A digit for each bin: the tenths of its time that are neither MPI nor waiting. A bin that no rank
 * traced is blank. */
void report_utilization(const json_t *summary, struct buffer *out)
{
    const json_t *rows = json_at(summary, "utilization");
    if (!json_array_size(rows))
        return;
    double all_s = 0;
    double computing_s = 0;
    size_t index;
    json_t *row;
    const uint64_t wall_ns = (uint64_t)json_ns_at(summary, "run.wall_s");
    const double bin_s = (double)utilization_bin_ns(wall_ns) / NS_PER_S;
    double next_s = 0;
    buffer_format(out, "Computing (0-9)  |");
    json_array_foreach (rows, index, row) {
        const char *name = json_text_at(row, "activity");
        const json_t *next = json_array_get(rows, index + 1);
        all_s += json_number_at(row, "time_s");
        if (strcmp(name, NAME_MPI) != 0 && strcmp(name, NAME_WAITING) != 0)
            computing_s += json_number_at(row, "time_s");
        if (next && json_equal(json_at(next, "start_s"), json_at(row, "start_s")))
            continue;
        const uint64_t untraced_bins =
            whole_up_to((json_number_at(row, "start_s") - next_s) / bin_s, REPORT_WIDTH);
        next_s = json_number_at(row, "end_s");
        buffer_format(out, "%*s%d", (int)untraced_bins, "",
                      all_s > 0 ? (int)whole_up_to(floor(10 * computing_s / all_s), 9) : 0);
        all_s = computing_s = 0;
    }
    buffer_format(out, "|\n");
}

void report_clusters(const json_t *summary, struct buffer *out)
{
    const json_t *clusters = json_at(summary, "clusters");
    size_t index;
    json_t *cluster;
    if (!json_array_size(clusters) ||
        json_array_size(clusters) == json_array_size(json_at(summary, "ranks")))
        return;
    buffer_format(out, "\nRanks that spend their time alike:\n");
    json_array_foreach (clusters, index, cluster) {
        struct buffer line = {0};
        put_ranks(json_at(cluster, "ranks"), "Rank", &line);
        if (json_number_at(cluster, "size") > 1)
            buffer_format(&line, ", such as rank %.0f", json_number_at(cluster, "representative"));
        if (json_array_size(json_at(cluster, "outliers")))
            put_ranks(json_at(cluster, "outliers"), "; outlier", &line);
        paragraph(out, "  %s", buffer_text(&line));
        buffer_free(&line);
    }
}
