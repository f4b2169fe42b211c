#include "output/report/traffic.h"

#include <strings.h>

#include "output/common/figures.h"
#include "output/common/grid.h"
#include "util/common.h"
#include "util/text.h"
#include "util/whole.h"

#define MAX_MATRIX_RANKS 8
#define MAX_PAIRS_SHOWN 16
#define BAR "########################################"

/* In its blocking, non-blocking or large-count form. */
static bool is_collective(const char *call)
{
    if (!text_starts_with(call, "MPI_"))
        return false;
    call += strlen("MPI_");
    call += *call == 'I';
    for (const char *const *stem =
             WORDS("all", "bcast", "exscan", "gather", "neighbor_", "reduce", "scan", "scatter");
         *stem; stem++)
        if (strncasecmp(call, *stem, strlen(*stem)) == 0)
            return true;
    return false;
}

static void add_volume_row(struct grid *grid, const char *name, int64_t calls, double bytes)
{
    grid_cell(grid, "%s", name);
    grid_cell(grid, "%s", calls > 0 ? figure_count((double)calls).text : "-");
    grid_cell(grid, "%s", figure_bytes(bytes).text);
    grid_cell(grid, "%s", calls > 0 ? figure_bytes(bytes / (double)calls).text : "-");
}

/* What communicators have beyond the collective calls was given to MPI_Start. */
static void add_volumes(const struct run_summary *summary, struct buffer *out)
{
    double message_bytes = 0;
    double call_bytes = 0;
    double communicator_bytes = 0;
    struct grid grid;
    grid_open(&grid, 4, 1);
    grid_cells(&grid, "Collective|Calls|Sent|Per call");
    LIST_EACH (row, summary->message_sizes)
        message_bytes += (double)MAX(row->bytes, 0);
    LIST_EACH (row, summary->communicators)
        communicator_bytes += (double)MAX(row->collective_bytes, 0);
    LIST_EACH (row, summary->calls) {
        if (row->bytes > 0 && is_collective(row->name)) {
            call_bytes += (double)row->bytes;
            add_volume_row(&grid, row->name, row->calls, (double)row->bytes);
        }
    }
    if (communicator_bytes > call_bytes)
        add_volume_row(&grid, "(persistent)", NO_COUNT, communicator_bytes - call_bytes);
    if (communicator_bytes + call_bytes <= 0) {
        grid_free(&grid);
        return;
    }
    buffer_format(out, "\n");
    paragraph(out, "The ranks sent %s in collectives, and %s in point-to-point messages.",
              figure_bytes(MAX(call_bytes, communicator_bytes)).text,
              figure_bytes(message_bytes).text);
    grid_close(&grid, out);
}

static void add_sizes(const struct run_summary *summary, struct buffer *out)
{
    const struct size_summary *by_size[65] = {0};
    double most = 0;
    LIST_EACH (row, summary->message_sizes) {
        uint64_t min_bytes = (uint64_t)row->min_bytes;
        by_size[min_bytes ? 64 - __builtin_clzll(min_bytes) : 0] = row;
        most = MAX(most, (double)row->messages);
    }
    if (most <= 0)
        return;

    struct grid grid;
    grid_open(&grid, 4, 2);
    grid_cells(&grid, "Point-to-point size|Share of messages|Messages|Bytes");
    for (size_t i = 0; i < COUNT_OF(by_size); i++) {
        if (!by_size[i])
            continue;
        double min_bytes = (double)by_size[i]->min_bytes;
        double messages = (double)by_size[i]->messages;
        if (min_bytes < 2)
            grid_cell(&grid, "%s", figure_bytes(min_bytes).text);
        else
            grid_cell(&grid, "%s to under %s", figure_bytes(min_bytes).text,
                      figure_bytes(2 * min_bytes).text);
        grid_cell(&grid, "%.*s",
                  (int)whole_up_to(messages / most * (sizeof BAR - 1), sizeof BAR - 1), BAR);
        grid_cell(&grid, "%s", figure_count(messages).text);
        grid_cell(&grid, "%s", figure_bytes((double)by_size[i]->bytes).text);
    }
    buffer_format(out, "\n");
    grid_close(&grid, out);
}

static void add_matrix(const struct run_summary *summary, size_t ranks, struct grid *grid)
{
    const struct pair_summary *cells[MAX_MATRIX_RANKS][MAX_MATRIX_RANKS] = {0};
    LIST_EACH (pair, summary->pairs) {
        size_t sender = (size_t)pair->sender;
        size_t receiver = (size_t)pair->receiver;
        if (sender < ranks && receiver < ranks)
            cells[sender][receiver] = pair;
    }
    grid_open(grid, ranks + 1, 1);
    grid_cell(grid, "Point-to-point from");
    for (size_t receiver = 0; receiver < ranks; receiver++)
        grid_cell(grid, "to %zu", receiver);
    LIST_EACH (rank, summary->ranks) {
        const size_t sender = (size_t)rank->rank;
        if (sender >= ranks)
            continue;
        grid_cell(grid, "%zu", sender);
        for (size_t receiver = 0; receiver < ranks; receiver++) {
            const struct pair_summary *cell = cells[sender][receiver];
            grid_cell(grid, "%s", cell ? figure_bytes((double)cell->bytes).text : "-");
        }
    }
}

static void add_heaviest_pairs(const struct run_summary *summary, struct grid *grid)
{
    grid_open(grid, 3, 1);
    grid_cells(grid, "Heaviest point-to-point pairs|Messages|Bytes");
    for (size_t i = 0; i < MIN(summary->pairs.count, MAX_PAIRS_SHOWN); i++) {
        const struct pair_summary *pair = &summary->pairs.rows[i];
        grid_cell(grid, "%jd to %jd", pair->sender, pair->receiver);
        grid_cell(grid, "%s", figure_count((double)pair->messages).text);
        grid_cell(grid, "%s", figure_bytes((double)pair->bytes).text);
    }
}

void report_traffic(const struct run_summary *summary, struct buffer *out)
{
    add_volumes(summary, out);
    add_sizes(summary, out);

    const size_t ranks =
        summary->selection.known ? (size_t)summary->run.ranks : summary->ranks.count;
    if (!summary->pairs.count)
        return;
    struct grid grid;
    if (ranks <= MAX_MATRIX_RANKS)
        add_matrix(summary, ranks, &grid);
    else
        add_heaviest_pairs(summary, &grid);
    buffer_format(out, "\n");
    grid_close(&grid, out);
    if (ranks > MAX_MATRIX_RANKS && !summary->selection.known)
        buffer_format(out, "All pairs: mpiprof dump RUN matrix\n");
}
