#include "output/report/text_causes.h"

#include <math.h>
#include <string.h>

#include "analysis/blame/sweep.h"
#include "analysis/model/stand_ins.h"
#include "analysis/summary/run_shares.h"
#include "output/common/grid.h"
#include "output/common/sentences.h"
#include "util/whole.h"

void report_findings(const struct run_summary *summary, struct buffer *out)
{
    if (!summary->waits.rows)
        return;
    SCOPED(buffer) line = {0};
    put_waiting(summary, &line);
    if (line.size)
        paragraph(out, "%s.", buffer_text(&line));
    LIST_EACH (finding, summary->findings) {
        if (is_known(finding->saving_s))
            paragraph(out, "  %td. %s", finding - summary->findings.rows + 1, finding->text);
        else
            paragraph(out, "  %s", finding->text);
    }
    buffer_format(out, "\n");
}

void report_efficiency(const struct run_summary *summary, struct buffer *out)
{
    const struct pop_factors *efficiency = &summary->efficiency.factors;
    if (!summary->efficiency.known)
        return;
    const bool has_threads = efficiency->threads < 1;
    if (has_threads)
        paragraph(out, "Efficiency  parallel %.0f%% = MPI %.0f%% x threads %.0f%%",
                  100 * efficiency->parallel, 100 * efficiency->mpi, 100 * efficiency->threads);
    if (has_threads)
        buffer_format(out,
                      "            threads %.0f%% = serial code %.0f%% x balance %.0f%% x "
                      "synchronisation %.0f%%\n",
                      100 * efficiency->threads, 100 * efficiency->thread_serial,
                      100 * efficiency->thread_balance, 100 * efficiency->thread_synchronisation);
    buffer_format(out, "%s %.0f%% = load balance %.0f%% x communication %.0f%%\n",
                  has_threads ? "            MPI" : "Efficiency  parallel",
                  100 * (has_threads ? efficiency->mpi : efficiency->parallel),
                  100 * efficiency->load_balance, 100 * efficiency->communication);
    if (is_known(efficiency->transfer))
        buffer_format(out,
                      "            communication %.0f%% = serialisation %.0f%% x transfer %.0f%%\n",
                      100 * efficiency->communication, 100 * efficiency->serialisation,
                      100 * efficiency->transfer);
}

/* A digit for each bin: the tenths of its time that are neither MPI nor waiting. A bin that no rank
 * traced is blank. */
void report_utilization(const struct run_summary *summary, struct buffer *out)
{
    if (!summary->utilization.count)
        return;
    double all_s = 0;
    double computing_s = 0;
    const double bin_s = summary->utilization.rows->end_s - summary->utilization.rows->start_s;
    double next_s = 0;
    buffer_format(out, "Computing (0-9)  |");
    LIST_EACH (row, summary->utilization) {
        const char *name = row->activity;
        const bool is_last = row + 1 == summary->utilization.rows + summary->utilization.count;
        all_s += row->time_s;
        if (strcmp(name, NAME_MPI) != 0 && strcmp(name, NAME_WAITING) != 0 &&
            strcmp(name, NAME_POLLING) != 0 && strcmp(name, NAME_OPENMP) != 0)
            computing_s += row->time_s;
        if (!is_last && row[1].start_s == row->start_s)
            continue;
        const uint64_t untraced_bins = whole_up_to((row->start_s - next_s) / bin_s, REPORT_WIDTH);
        next_s = row->end_s;
        buffer_format(out, "%*s%d", (int)untraced_bins, "",
                      all_s > 0 ? (int)whole_up_to(floor(10 * computing_s / all_s), 9) : 0);
        all_s = computing_s = 0;
    }
    buffer_format(out, "|\n");
}

void report_clusters(const struct run_summary *summary, struct buffer *out)
{

    if (!summary->clusters.count || summary->clusters.count == summary->ranks.count)
        return;
    buffer_format(out, "\nRanks that spend their time alike:\n");
    LIST_EACH (cluster, summary->clusters) {
        struct buffer line = {0};
        put_ranks(cluster->ranks, "Rank", &line);
        if (cluster->size > 1)
            buffer_format(&line, ", such as rank %jd", cluster->representative);
        if (cluster->outliers.count)
            put_ranks(cluster->outliers, "; outlier", &line);
        paragraph(out, "  %s", buffer_text(&line));
        buffer_free(&line);
    }
}
