/* The tables that divide the time: by rank, by call path, along the critical path, and into the
 * factors of efficiency. */

#include "output/csv/dump.h"
#include "output/fields/summary_fields.h"
#include "output/fields/tree_fields.h"
#include "query/partial_summary.h"

#define PROFILE_TRAITS (NEEDS_ANALYSIS | BY_BOTH)

static struct cell count_cell(int64_t count)
{
    return CELL_IF(count != NO_COUNT, INTEGER_CELL(count));
}

static void write_each_rank(struct dump *dump, rank_totals_visitor *write)
{
    const struct run_summary *summary = partial_totals_by_rank(
        dump->selection, dump_trace(dump), write, dump, &dump->reading.worker.error);
    if (summary)
        dump_tell_lacks(&summary->selection);
}

static void write_functions_of(void *dump, uint32_t rank, const struct run_summary *totals)
{
    LIST_EACH (row, totals->functions)
        CSV_ROW(&((struct dump *)dump)->csv, INTEGER_CELL(rank), text_cell(row->code.function),
                text_cell(row->module), text_cell(row->code.file), count_cell(row->code.line),
                text_cell(row->library), number_cell(row->self_s), number_cell(row->total_s),
                count_cell(row->samples));
}

static void write_rank_functions(struct dump *dump)
{
    write_each_rank(dump, write_functions_of);
}

const struct dump_table rank_functions_table = {
    "rank_functions",
    "rank name:text module:text file:text line library:text self_s:number total_s:number samples",
    .write = write_rank_functions, PROFILE_TRAITS};

static void write_calls_of(void *dump, uint32_t rank, const struct run_summary *totals)
{
    LIST_EACH (row, totals->calls)
        CSV_ROW(&((struct dump *)dump)->csv, INTEGER_CELL(rank), text_cell(row->name),
                count_cell(row->calls), count_cell(row->bytes), number_cell(row->total_s),
                number_cell(row->min_s), number_cell(row->max_s), number_cell(row->wait_s));
}

static void write_rank_calls(struct dump *dump)
{
    write_each_rank(dump, write_calls_of);
}

const struct dump_table rank_calls_table = {
    "rank_calls",
    "rank name:text calls bytes total_s:number min_s:number max_s:number wait_s:number",
    .write = write_rank_calls, PROFILE_TRAITS};

static void write_regions_of(void *dump, uint32_t rank, const struct run_summary *totals)
{
    LIST_EACH (row, totals->regions)
        CSV_ROW(&((struct dump *)dump)->csv, INTEGER_CELL(rank), text_cell(row->name),
                count_cell(row->calls), number_cell(row->total_s), number_cell(row->self_s));
}

static void write_rank_regions(struct dump *dump)
{
    write_each_rank(dump, write_regions_of);
}

const struct dump_table rank_regions_table = {"rank_regions",
                                              "rank name:text calls total_s:number self_s:number",
                                              .write = write_rank_regions, PROFILE_TRAITS};

static void write_tree(struct dump *dump)
{
    const struct tree_question everything = {TREE_DOWN, .max_depth = UINT64_MAX};
    struct tree tree;
    if (tree_build(dump->selection, dump_trace(dump), &everything, &tree,
                   &dump->reading.worker.error) < 0)
        return;
    dump_tell_lacks(&tree.selection);
    LIST_EACH (node, tree.nodes)
        csv_struct(&dump->csv, tree_node_fields, node);
}

const struct dump_table tree_table = {"tree", .write = write_tree, PROFILE_TRAITS,
                                      tree_node_fields};

static void write_path_parts(struct dump *dump, const char *kind, path_part_list parts, bool counts)
{
    LIST_EACH (part, parts)
        CSV_ROW(&dump->csv, text_cell(kind), text_cell(part->code.function), text_cell(""),
                number_cell(part->time_s), number_cell(part->imbalance_s),
                CELL_IF(counts, count_cell(part->count)), text_cell(part->code.file),
                count_cell(part->code.line), text_cell(part->callers));
}

static void write_critical_path(struct dump *dump)
{
    const struct path_summary *path = &dump->reading.merged->summary->critical_path;
    const struct cell none = {0};
    write_path_parts(dump, "function", path->functions, false);
    write_path_parts(dump, "call", path->calls, false);
    write_path_parts(dump, "region", path->regions, true);
    LIST_EACH (part, path->ranks)
        CSV_ROW(&dump->csv, text_cell("rank"), none, INTEGER_CELL(part->rank),
                number_cell(part->time_s), none, none, none, none, none);
}

const struct dump_table critical_path_table = {
    "critical_path",
    "kind:text name:text rank time_s:number imbalance_s:number count file:text line callers:text",
    .write = write_critical_path, NEEDS_EVENTS | FITS_A_COPY};

static void write_part_efficiency(struct dump *dump, const char *kind,
                                  const struct part_efficiency *part)
{
    fprintf(dump->csv.file, "%s,", kind);
    csv_struct(&dump->csv, part_efficiency_fields, part);
}

static void write_efficiency(struct dump *dump)
{
    const struct run_summary *summary = dump->reading.merged->summary;
    if (!summary->efficiency.known)
        return;
    write_part_efficiency(dump, "run",
                          &(struct part_efficiency){summary->run.program, summary->run.ranks,
                                                    summary->run.wall_s,
                                                    summary->efficiency.factors});
    LIST_EACH (part, summary->efficiency.executables)
        write_part_efficiency(dump, "executable", part);
    LIST_EACH (part, summary->efficiency.regions)
        write_part_efficiency(dump, "region", part);
}

const struct dump_table efficiency_table = {"efficiency", "kind:text", .write = write_efficiency,
                                            FITS_A_COPY, part_efficiency_fields};
