/* The call tree, as JSON and as text. */
#include "output/answers/answers.h"
#include "output/common/abbreviation.h"
#include "output/common/figures.h"
#include "output/common/grid.h"
#include "output/common/sentences.h"
#include "output/fields/json.h"
#include "output/fields/tree_fields.h"
#include "util/text.h"

#define MAX_NAME_WIDTH 50
#define MIN_FOLDED_SHARE 0.0005

static bool is_shown(const struct tree *tree, const struct tree_node *node)
{
    return strcmp(node->kind, "folded") != 0 || node->total_s >= MIN_FOLDED_SHARE * tree->total_s;
}

/* An only child is not indented, so that a long chain of calls stays narrow. */
static bool continues_chain(const struct tree *tree, const struct tree_node *node)
{
    if (node->parent == NO_COUNT || node->parent + 1 != node->id)
        return false;
    const struct tree_node *end = tree->nodes.rows + tree->nodes.count;
    for (const struct tree_node *later = node + 1; later < end && later->depth >= node->depth;
         later++)
        if (later->depth == node->depth && is_shown(tree, later))
            return false;
    return true;
}

static void add_figures(const struct tree *tree, const struct tree_node *node, struct grid *grid)
{
    const double figures[] = {node->self_s, node->mpi_s, node->wait_s, node->caused_wait_s};
    grid_cell(grid, "%s", figure_seconds_or_blank(node->total_s).text);
    grid_cell(grid, "%s", figure_percent(node->total_s / tree->selection.time_s).text);
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        if (is_known(figures[i]))
            grid_cell(grid, "%s", figure_seconds_or_blank(figures[i]).text);
    if (tree->selection.rank_count < 2)
        return;
    const bool has_spread = node->per_rank.max_rank != NO_COUNT;
    grid_cell(grid, "%s",
              has_spread ? figure_range(node->per_rank.min_s, node->per_rank.max_s).text : "");
    grid_cell(grid, "%s",
              has_spread ? pool_format(&grid->pool, "%jd", node->per_rank.max_rank) : "");
}

static const char *label_of(const struct tree_node *node, struct pool *pool)
{
    const char *name = node->code.function;
    for (enum abbreviation step = WITHOUT_PARAMETERS; step <= WITHOUT_NAMESPACES; step++)
        if (step == WITHOUT_PARAMETERS || text_characters(name) > MAX_NAME_WIDTH)
            name = abbreviated(name, step, pool);
    if (node->code.line == NO_COUNT || !node->code.file)
        return name;
    return pool_format(pool, "%s (%s:%jd)", name, path_base(node->code.file), node->code.line);
}

static void write_text(const struct run_summary *summary, const struct tree *tree,
                       struct buffer *out)
{
    const struct tree_node *first = tree->nodes.rows;
    const bool has_ranks = tree->selection.rank_count > 1;
    report_selection(summary, &tree->selection, out);
    if (strcmp(tree->direction, "up") == 0)
        paragraph(out,
                  "Below each function are its callers, with the time that %s took on that path.",
                  first->code.function);
    buffer_format(out, "\n");

    struct grid grid;
    SCOPED(array) indents = ARRAY_OF(int);
    grid_open(&grid, 5U + is_known(first->wait_s) + is_known(first->caused_wait_s) + 2U * has_ranks,
              0);
    grid.ends_with_text = true;
    grid_cells(&grid, "Total (s)|%|Self|MPI");
    grid_cells(&grid, is_known(first->wait_s) ? "Wait" : "");
    grid_cells(&grid, is_known(first->caused_wait_s) ? "Caused" : "");
    grid_cells(&grid, has_ranks ? "Per rank|Most on" : "");
    grid_cell(&grid, "Function");
    LIST_EACH (node, tree->nodes) {
        const bool continues = continues_chain(tree, node);
        const int outer = node->parent >= 0 && (size_t)node->parent < indents.count
                              ? *(int *)array_at(&indents, (size_t)node->parent)
                              : -2;
        const int indent = continues ? outer : outer + 2;
        array_push(&indents, &indent);
        if (!is_shown(tree, node))
            continue;
        add_figures(tree, node, &grid);
        grid_cell(&grid, "%*s%s%s", indent, "", continues ? "> " : "", label_of(node, &grid.pool));
    }
    grid_close(&grid, out);
}

void report_tree(const struct run_summary *summary, const struct tree *tree, bool as_json,
                 struct buffer *out)
{
    if (as_json)
        json_write(tree_fields, tree, JSON_INDENTED, out);
    else
        write_text(summary, tree, out);
}
