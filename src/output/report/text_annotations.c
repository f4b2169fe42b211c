#include "output/report/text_annotations.h"

#include "output/common/figures.h"
#include "output/common/grid.h"
#include "output/report/labels.h"

#define MAX_PHASES 12
#define MAX_ACTIVITIES 8

static void add_phase(const struct run_summary *summary, const struct phase_summary *phase,
                      struct buffer *out)
{
    struct grid grid;
    grid_open(&grid, 4, 2);
    grid_cell(&grid, "In phase %s", phase->name);
    grid_cells(&grid, "Kind|Time (s)|% of phase");
    size_t shown = 0;
    LIST_EACH (row, summary->phase_activities) {
        if (strcmp(row->phase, phase->name) != 0 || shown++ >= MAX_ACTIVITIES)
            continue;
        const double time_s = row->time_s;
        grid_cell(&grid, "%s",
                  function_label(&(struct code_place){row->name, NULL, NO_COUNT}, &grid.pool));
        grid_cell(&grid, "%s", row->kind);
        grid_cell(&grid, "%s", figure_seconds(time_s).text);
        grid_cell(&grid, "%s", figure_percent(time_s / MAX(phase->total_s, time_s)).text);
    }
    buffer_format(out, "\n");
    grid_close(&grid, out);
}

void report_phases(const struct run_summary *summary, struct buffer *out)
{
    if (!summary->phase_activities.count)
        return;
    for (size_t i = 0; i < MIN(summary->phases.count, MAX_PHASES); i++)
        add_phase(summary, &summary->phases.rows[i], out);
    if (summary->phases.count > MAX_PHASES)
        buffer_format(out, "All phases: mpiprof dump RUN phase_activities\n");
}

void report_memory(const struct run_summary *summary, struct buffer *out)
{
    const struct rank_summary *least = NULL;
    const struct rank_summary *most = NULL;
    LIST_EACH (rank, summary->ranks) {
        if (rank->peak_memory_bytes <= 0)
            continue;
        most = !most || rank->peak_memory_bytes > most->peak_memory_bytes ? rank : most;
        least = !least || rank->peak_memory_bytes < least->peak_memory_bytes ? rank : least;
    }
    if (!most)
        return;
    const struct figure max_bytes = figure_bytes((double)most->peak_memory_bytes);
    if (most != least)
        paragraph(out, "Peak memory: from %s on rank %jd to %s on rank %jd.",
                  figure_bytes((double)least->peak_memory_bytes).text, least->rank, max_bytes.text,
                  most->rank);
    else
        paragraph(out, "Peak memory: %s per rank.", max_bytes.text);
}

void report_usage(const struct run_summary *summary, struct buffer *out)
{
    const struct rank_summary *most = NULL;
    struct {
        double system_s, page_faults, read_bytes, written_bytes;
    } sum = {0};
    double ranks = 0;
    bool has_bytes = true;
    LIST_EACH (rank, summary->ranks) {
        if (!is_known(rank->system_s))
            continue;
        most = !most || rank->system_s > most->system_s ? rank : most;
        ranks++;
        sum.system_s += rank->system_s;
        sum.page_faults += (double)rank->page_faults;
        sum.read_bytes += (double)rank->read_bytes;
        sum.written_bytes += (double)rank->written_bytes;
        has_bytes &= rank->read_bytes >= 0;
    }
    if (!most)
        return;
    SCOPED(buffer) more = {0};
    if (has_bytes)
        buffer_format(&more, ", %s read, %s written", figure_bytes(sum.read_bytes / ranks).text,
                      figure_bytes(sum.written_bytes / ranks).text);
    if (ranks > 1)
        buffer_format(&more, ". Rank %jd has the most system time, %s", most->rank,
                      figure_duration(most->system_s).text);
    paragraph(out, "Mean per rank: %s of system time, %s page faults%s.",
              figure_duration(sum.system_s / ranks).text,
              figure_count(sum.page_faults / ranks).text, buffer_text(&more));
}
