#include "output/report/traffic.h"

#include "output/report/figures.h"
#include "output/report/grid.h"
#include "util/common.h"
#include "util/whole.h"

#define MAX_MATRIX_RANKS 8
#define MAX_PAIRS_SHOWN 16
#define BAR "########################################"

static void add_sizes(const json_t *sizes, struct buffer *out)
{
    const json_t *by_size[65] = {0};
    double most = 0;
    size_t index;
    json_t *row;
    json_array_foreach (sizes, index, row) {
        uint64_t min_bytes = (uint64_t)json_integer_value(json_at(row, "min_bytes"));
        by_size[min_bytes ? 64 - __builtin_clzll(min_bytes) : 0] = row;
        most = MAX(most, json_number_at(row, "messages"));
    }
    if (most <= 0)
        return;

    struct grid grid;
    grid_open(&grid, 4, 2);
    grid_cells(&grid, "Message size|Share of messages|Messages|Bytes");
    for (size_t i = 0; i < COUNT_OF(by_size); i++) {
        if (!by_size[i])
            continue;
        double min_bytes = json_number_at(by_size[i], "min_bytes");
        double messages = json_number_at(by_size[i], "messages");
        if (min_bytes < 2)
            grid_cell(&grid, "%s", figure_bytes(min_bytes).text);
        else
            grid_cell(&grid, "%s to under %s", figure_bytes(min_bytes).text,
                      figure_bytes(2 * min_bytes).text);
        grid_cell(&grid, "%.*s",
                  (int)whole_up_to(messages / most * (sizeof BAR - 1), sizeof BAR - 1), BAR);
        grid_cell(&grid, "%s", figure_count(messages).text);
        grid_cell(&grid, "%s", figure_bytes(json_number_at(by_size[i], "bytes")).text);
    }
    buffer_format(out, "\n");
    grid_close(&grid, out);
}

static void add_matrix(const json_t *pairs, size_t ranks, struct grid *grid)
{
    const json_t *cells[MAX_MATRIX_RANKS][MAX_MATRIX_RANKS] = {0};
    size_t index;
    json_t *pair;
    json_array_foreach (pairs, index, pair) {
        size_t sender = (size_t)json_integer_value(json_at(pair, "sender"));
        size_t receiver = (size_t)json_integer_value(json_at(pair, "receiver"));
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
            const json_t *cell = cells[sender][receiver];
            grid_cell(grid, "%s", cell ? figure_bytes(json_number_at(cell, "bytes")).text : "-");
        }
    }
}

static void add_heaviest_pairs(const json_t *pairs, struct grid *grid)
{
    grid_open(grid, 3, 1);
    grid_cells(grid, "Heaviest pairs of ranks|Messages|Bytes");
    for (size_t i = 0; i < MIN(json_array_size(pairs), MAX_PAIRS_SHOWN); i++) {
        const json_t *pair = json_array_get(pairs, i);
        grid_cell(grid, "%.0f to %.0f", json_number_at(pair, "sender"),
                  json_number_at(pair, "receiver"));
        grid_cell(grid, "%s", figure_count(json_number_at(pair, "messages")).text);
        grid_cell(grid, "%s", figure_bytes(json_number_at(pair, "bytes")).text);
    }
}

void report_traffic(const json_t *summary, struct buffer *out)
{
    add_sizes(json_at(summary, "message_sizes"), out);
    const json_t *pairs = json_at(summary, "pairs");
    const size_t ranks = json_array_size(json_at(summary, "ranks"));
    if (!json_array_size(pairs))
        return;
    struct grid grid;
    if (ranks <= MAX_MATRIX_RANKS)
        add_matrix(pairs, ranks, &grid);
    else
        add_heaviest_pairs(pairs, &grid);
    buffer_format(out, "\n");
    grid_close(&grid, out);
    if (ranks > MAX_MATRIX_RANKS)
        buffer_format(out, "All pairs: mpiprof dump RUN matrix\n");
}
