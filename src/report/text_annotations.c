#include "report/text_annotations.h"

#include "report/figures.h"
#include "report/json.h"
#include "report/labels.h"
#include "report/run_shares.h"
#include "report/sheet.h"

#define MOST_PHASES 12
#define MOST_ACTIVITIES 8

static void add_phase(const json_t *phase, const json_t *activities, struct buffer *out)
{
    struct sheet sheet;
    sheet_open(&sheet, 4, 2);
    sheet_cell(&sheet, "In phase %s", json_text_at(phase, "name"));
    sheet_cells(&sheet, "Kind|Time (s)|% of phase");
    size_t shown = 0;
    size_t index;
    json_t *row;
    json_array_foreach (activities, index, row) {
        if (!json_equal(json_at(row, "phase"), json_at(phase, "name")) ||
            shown++ >= MOST_ACTIVITIES)
            continue;
        const double time_s = json_number_at(row, "time_s");
        sheet_cell(&sheet, "%s", function_label(row, &sheet.pool));
        sheet_cell(&sheet, "%s", json_text_at(row, "kind"));
        sheet_cell(&sheet, "%s", figure_seconds(time_s).text);
        sheet_cell(&sheet, "%s",
                   figure_percent(time_s / GREATER(json_number_at(phase, "total_s"), time_s)).text);
    }
    buffer_format(out, "\n");
    sheet_close(&sheet, out);
}

void report_phases(const json_t *summary, struct buffer *out)
{
    const json_t *phases = json_at(summary, "phases");
    const json_t *activities = json_at(summary, "phase_activities");
    if (!json_array_size(activities))
        return;
    for (size_t i = 0; i < LESSER(json_array_size(phases), MOST_PHASES); i++)
        add_phase(json_array_get(phases, i), activities, out);
    if (json_array_size(phases) > MOST_PHASES)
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
    const struct figure most_bytes = figure_bytes(json_number_at(most, "peak_memory_bytes"));
    if (most != least)
        paragraph(out, "Peak memory: from %s on rank %.0f to %s on rank %.0f.",
                  figure_bytes(json_number_at(least, "peak_memory_bytes")).text,
                  json_number_at(least, "rank"), most_bytes.text, json_number_at(most, "rank"));
    else if (most)
        paragraph(out, "Peak memory: %s per rank.", most_bytes.text);
}
