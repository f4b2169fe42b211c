/* Source lines with their time, as JSON and as text. */
#include "output/answers/answers.h"
#include "output/common/abbreviation.h"
#include "output/common/figures.h"
#include "output/common/grid.h"
#include "output/common/sentences.h"
#include "output/fields/json.h"
#include "output/fields/summary_fields.h"
#include "util/text.h"

#define TAB_WIDTH 8
#define MIN_LINELESS_SHARE 0.01 /* Of the function. */

/* clang-format off */
#define TIMES KEYED("total_s", times.total_s), KEYED("self_s", times.self_s), \
              KEYED("mpi_s", times.mpi_s), KEYED("wait_s", times.wait_s)

#define ROW struct source_line
static const struct field line_fields[] = {FIELD(line), TIMES, FIELD(text), {0}};

#undef ROW
#define ROW struct source_listing
static const struct field listing_fields[] = {
    TYPED("name", FIELD_NAME, code.function, 0), KEYED("file", code.file), KEYED("line", code.line),
    FIELD(module), FIELD(path), KEYED("state", state_name), TIMES, FIELD(lineless_s),
    LIST(lines, line_fields),
    {0}};

#undef ROW
#define ROW struct source_lines
static const struct field source_fields[] = {
    OBJECT(selection, selection_fields),
    TYPED("functions", FIELD_LIST, listings, .fields = listing_fields,
          .row_size = sizeof(struct source_listing)),
    KEYED("more_functions", more_listings),
    {0}};
/* clang-format on */

static const char *without_tabs(const char *text, struct pool *pool)
{
    SCOPED(buffer) line = {0};
    for (size_t length; text[length = strcspn(text, "\t")]; text += length + 1) {
        buffer_put(&line, text, length);
        buffer_format(&line, "%*s",
                      (int)(TAB_WIDTH - text_characters(buffer_text(&line)) % TAB_WIDTH), "");
    }
    return pool_format(pool, "%s%s", buffer_text(&line), text);
}

static void write_state(const struct source_listing *listing, struct buffer *out)
{
    const bool has_text = listing->lines.count && listing->lines.rows[0].text;
    const char *consequence = has_text
                                  ? "Its text may not be that of the lines that were measured"
                                  : "Its text is left out; --show-changed shows it all the same";
    if (listing->state == SOURCE_MISSING)
        paragraph(out, "Warning: %s cannot be read. If it has moved, give --source-dir.",
                  listing->code.file);
    else if (listing->state == SOURCE_CHANGED)
        paragraph(out, "Warning: the file has changed since the build: %s. %s.", listing->path,
                  consequence);
    else if (listing->state == SOURCE_NEWER)
        paragraph(out,
                  "Warning: the file was written after the build, and may have changed: %s. %s.",
                  listing->path, consequence);
    else if (listing->state == SOURCE_UNCHECKED)
        paragraph(out,
                  "Warning: %s is older than the run, but the run does not say whether the "
                  "program was built from this version.",
                  listing->path);
}

static void write_lines(const struct source_lines *answer, const struct source_listing *listing,
                        struct buffer *out)
{
    const bool has_waits = is_known(listing->times.wait_s);
    struct grid grid;
    grid_open(&grid, 6U + has_waits, 0);
    grid.ends_with_text = true;
    grid_cells(&grid, has_waits ? "Total (s)|%|Self|MPI|Wait|Line" : "Total (s)|%|Self|MPI|Line");
    grid_cell(&grid, "%s", "");
    LIST_EACH (line, listing->lines) {
        const struct line_times *times = &line->times;
        for (size_t i = 0; line > listing->lines.rows && line->text &&
                           line[-1].line + 1 < line->line && i < grid.columns;
             i++)
            grid_cell(&grid, "%s", i + 2 == grid.columns ? "..." : "");
        grid_cell(&grid, "%s", figure_seconds_or_blank(times->total_s).text);
        grid_cell(&grid, "%s",
                  times->total_s > 0
                      ? figure_percent(times->total_s / answer->selection.time_s).text
                      : "");
        grid_cell(&grid, "%s", figure_seconds_or_blank(times->self_s).text);
        grid_cell(&grid, "%s", figure_seconds_or_blank(times->mpi_s).text);
        if (has_waits)
            grid_cell(&grid, "%s", figure_seconds_or_blank(times->wait_s).text);
        grid_cell(&grid, "%jd", line->line);
        grid_cell(&grid, "%s", without_tabs(or_empty(line->text), &grid.pool));
    }
    grid_close(&grid, out);
}

static void write_listing(const struct source_lines *answer, const struct source_listing *listing,
                          struct buffer *out)
{
    SCOPED(pool) pool = {0};
    const struct code_place *code = &listing->code;
    buffer_format(out, "\n");
    paragraph(out, "%s (%s%s): %s in all, and %s in its own code.",
              abbreviated(code->function, WITHOUT_PARAMETERS, &pool), path_base(code->file),
              code->line == NO_COUNT ? "" : pool_format(&pool, ":%jd", code->line),
              figure_duration(listing->times.total_s).text,
              figure_duration(listing->times.self_s).text);
    write_state(listing, out);
    if (listing->lineless_s > MIN_LINELESS_SHARE * listing->times.total_s)
        paragraph(out, "No line is known for %s of that%s.",
                  figure_duration(listing->lineless_s).text,
                  strcmp(listing->module, "python") == 0
                      ? ", since a sample of Python names only the function"
                      : "");
    bool has_figures = false;
    LIST_EACH (line, listing->lines)
        has_figures |= line->times.total_s > 0 || line->times.wait_s > 0;
    if (has_figures)
        write_lines(answer, listing, out);
}

void report_source(const struct run_summary *summary, const struct source_lines *answer,
                   bool as_json, struct buffer *out)
{
    if (as_json) {
        json_write(source_fields, answer, JSON_INDENTED, out);
        return;
    }
    report_selection(summary, &answer->selection, out);
    LIST_EACH (listing, answer->listings)
        write_listing(answer, listing, out);
    if (answer->more_listings)
        buffer_format(out, "\n... and %s more: mpiprof source RUN FUNCTION\n",
                      figure_count((double)answer->more_listings).text);
}
