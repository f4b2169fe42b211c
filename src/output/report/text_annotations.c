#include "output/report/text_annotations.h"

#include "output/report/figures.h"
#include "output/report/grid.h"
#include "output/report/json.h"
#include "output/report/labels.h"
#include "output/report/run_shares.h"

#define MAX_PHASES 12
#define MAX_ACTIVITIES 8

static void add_phase(const json_t *phase, const json_t *activities, struct buffer *out)
{
    struct grid grid;
    grid_open(&grid, 4, 2);
    grid_cell(&grid, "In phase %s", json_text_at(phase, "name"));
    grid_cells(&grid, "Kind|Time (s)|% of phase");
    size_t shown = 0;
    size_t index;
    json_t *row;
    json_array_foreach (activities, index, row) {
        if (!json_equal(json_at(row, "phase"), json_at(phase, "name")) || shown++ >= MAX_ACTIVITIES)
            continue;
        const double time_s = json_number_at(row, "time_s");
        grid_cell(&grid, "%s", function_label(row, &grid.pool));
        grid_cell(&grid, "%s", json_text_at(row, "kind"));
        grid_cell(&grid, "%s", figure_seconds(time_s).text);
        grid_cell(&grid, "%s",
                  figure_percent(time_s / MAX(json_number_at(phase, "total_s"), time_s)).text);
    }
    buffer_format(out, "\n");
    grid_close(&grid, out);
}

void report_phases(const json_t *summary, struct buffer *out)
{
    const json_t *phases = json_at(summary, "phases");
    const json_t *activities = json_at(summary, "phase_activities");
    if (!json_array_size(activities))
        return;
    for (size_t i = 0; i < MIN(json_array_size(phases), MAX_PHASES); i++)
        add_phase(json_array_get(phases, i), activities, out);
    if (json_array_size(phases) > MAX_PHASES)
        buffer_format(out, "All phases: mpiprof dump RUN phase_activities\n");
}

void report_pauses(const json_t *summary, struct buffer *out)
{
    const double share = summary_paused_share(summary);
    if (share > 0)
        paragraph(out, "Recording was paused for %s%% of the run. All figures leave that out.",
                  figure_percent(share).text);
}

void report_memory(const json_t *summary, struct buffer *out)
{
    const json_t *least = NULL;
    const json_t *most = NULL;
    size_t index;
    json_t *rank;
    json_array_foreach (json_at(summary, "ranks"), index, rank) {
        const double bytes = json_number_at(rank, "peak_memory_bytes");
        if (bytes > json_number_at(most, "peak_memory_bytes"))
            most = rank;
        if (bytes > 0 && (!least || bytes < json_number_at(least, "peak_memory_bytes")))
            least = rank;
    }
    const struct figure max_bytes = figure_bytes(json_number_at(most, "peak_memory_bytes"));
    if (most != least)
        paragraph(out, "Peak memory: from %s on rank %.0f to %s on rank %.0f.",
                  figure_bytes(json_number_at(least, "peak_memory_bytes")).text,
                  json_number_at(least, "rank"), max_bytes.text, json_number_at(most, "rank"));
    else if (most)
        paragraph(out, "Peak memory: %s per rank.", max_bytes.text);
}
