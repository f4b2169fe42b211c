#include "report/traffic.h"

#include "report/figures.h"
#include "report/sheet.h"
#include "util/common.h"
#include "util/whole.h"

#define MOST_MATRIX_RANKS 8
#define MOST_PAIRS_SHOWN 16
#define BAR "########################################"

static void add_sizes(const json_t *sizes, struct buffer *out)
{
    const json_t *by_size[65] = {0};
    double most = 0;
    size_t index;
    json_t *row;
    json_array_foreach (sizes, index, row) {
        uint64_t least_bytes = (uint64_t)json_integer_value(json_at(row, "min_bytes"));
        by_size[least_bytes ? 64 - __builtin_clzll(least_bytes) : 0] = row;
        most = GREATER(most, json_number_at(row, "messages"));
    }
    if (most <= 0)
        return;

    struct sheet sheet;
    sheet_open(&sheet, 4, 2);
    sheet_cells(&sheet, "Message size|Share of messages|Messages|Bytes");
    for (size_t i = 0; i < COUNT_OF(by_size); i++) {
        if (!by_size[i])
            continue;
        double least_bytes = json_number_at(by_size[i], "min_bytes");
        double messages = json_number_at(by_size[i], "messages");
        if (least_bytes < 2)
            sheet_cell(&sheet, "%s", figure_bytes(least_bytes).text);
        else
            sheet_cell(&sheet, "%s to under %s", figure_bytes(least_bytes).text,
                       figure_bytes(2 * least_bytes).text);
        sheet_cell(&sheet, "%.*s",
                   (int)whole_up_to(messages / most * (sizeof BAR - 1), sizeof BAR - 1), BAR);
        sheet_cell(&sheet, "%s", figure_count(messages).text);
        sheet_cell(&sheet, "%s", figure_bytes(json_number_at(by_size[i], "bytes")).text);
    }
    buffer_format(out, "\n");
    sheet_close(&sheet, out);
}

static void add_matrix(const json_t *pairs, size_t ranks, struct sheet *sheet)
{
    const json_t *cells[MOST_MATRIX_RANKS][MOST_MATRIX_RANKS] = {0};
    size_t index;
    json_t *pair;
    json_array_foreach (pairs, index, pair) {
        size_t sender = (size_t)json_integer_value(json_at(pair, "sender"));
        size_t receiver = (size_t)json_integer_value(json_at(pair, "receiver"));
        if (sender < ranks && receiver < ranks)
            cells[sender][receiver] = pair;
    }
    sheet_open(sheet, ranks + 1, 1);
    sheet_cell(sheet, "Sent by");
    for (size_t receiver = 0; receiver < ranks; receiver++)
        sheet_cell(sheet, "to %zu", receiver);
    for (size_t sender = 0; sender < ranks; sender++) {
        sheet_cell(sheet, "%zu", sender);
        for (size_t receiver = 0; receiver < ranks; receiver++) {
            const json_t *cell = cells[sender][receiver];
            sheet_cell(sheet, "%s", cell ? figure_bytes(json_number_at(cell, "bytes")).text : "-");
        }
    }
}

static void add_heaviest_pairs(const json_t *pairs, struct sheet *sheet)
{
    sheet_open(sheet, 3, 1);
    sheet_cells(sheet, "Heaviest pairs of ranks|Messages|Bytes");
    for (size_t i = 0; i < LESSER(json_array_size(pairs), MOST_PAIRS_SHOWN); i++) {
        const json_t *pair = json_array_get(pairs, i);
        sheet_cell(sheet, "%.0f to %.0f", json_number_at(pair, "sender"),
                   json_number_at(pair, "receiver"));
        sheet_cell(sheet, "%s", figure_count(json_number_at(pair, "messages")).text);
        sheet_cell(sheet, "%s", figure_bytes(json_number_at(pair, "bytes")).text);
    }
}

void report_traffic(const json_t *summary, struct buffer *out)
{
    add_sizes(json_at(summary, "message_sizes"), out);
    const json_t *pairs = json_at(summary, "pairs");
    const size_t ranks = json_array_size(json_at(summary, "ranks"));
    if (!json_array_size(pairs))
        return;
    struct sheet sheet;
    if (ranks <= MOST_MATRIX_RANKS)
        add_matrix(pairs, ranks, &sheet);
    else
        add_heaviest_pairs(pairs, &sheet);
    buffer_format(out, "\n");
    sheet_close(&sheet, out);
    if (ranks > MOST_MATRIX_RANKS)
        buffer_format(out, "All pairs: mpiprof dump RUN matrix\n");
}
