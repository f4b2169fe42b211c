#include "output/report/traffic.h"

#include "output/common/figures.h"
#include "output/common/grid.h"
#include "util/common.h"
#include "util/whole.h"

#define MAX_MATRIX_RANKS 8
#define MAX_PAIRS_SHOWN 16
#define BAR "########################################"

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
    grid_cells(&grid, "Message size|Share of messages|Messages|Bytes");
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
    grid_cell(grid, "Sent by");
    for (size_t receiver = 0; receiver < ranks; receiver++)
        grid_cell(grid, "to %zu", receiver);
    for (size_t sender = 0; sender < ranks; sender++) {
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
    grid_cells(grid, "Heaviest pairs of ranks|Messages|Bytes");
    for (size_t i = 0; i < MIN(summary->pairs.count, MAX_PAIRS_SHOWN); i++) {
        const struct pair_summary *pair = &summary->pairs.rows[i];
        grid_cell(grid, "%jd to %jd", pair->sender, pair->receiver);
        grid_cell(grid, "%s", figure_count((double)pair->messages).text);
        grid_cell(grid, "%s", figure_bytes((double)pair->bytes).text);
    }
}

void report_traffic(const struct run_summary *summary, struct buffer *out)
{
    add_sizes(summary, out);

    const size_t ranks = summary->ranks.count;
    if (!summary->pairs.count)
        return;
    struct grid grid;
    if (ranks <= MAX_MATRIX_RANKS)
        add_matrix(summary, ranks, &grid);
    else
        add_heaviest_pairs(summary, &grid);
    buffer_format(out, "\n");
    grid_close(&grid, out);
    if (ranks > MAX_MATRIX_RANKS)
        buffer_format(out, "All pairs: mpiprof dump RUN matrix\n");
}
