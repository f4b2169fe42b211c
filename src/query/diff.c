#include "query/diff.h"

#include <math.h>
#include <string.h>

#include "output/report/figures.h"
#include "output/report/grid.h"
#include "output/report/run_shares.h"
#include "query/wording.h"

#define SHOWN_ROWS 8
#define SHOWN_SHARE 0.001 /* Of the longer run. */

static const struct {
    const char *key, *heading, *time;
} lists[] = {
    {"regions", "Region", "total_s"},
    {"functions", "Function (self)", "self_s"},
    {"calls", "MPI call", "total_s"},
};

static const struct {
    const char *key, *name;
} efficiencies[] = {{"parallel", "Parallel efficiency"},
                    {"load_balance", "Load balance"},
                    {"communication", "Communication efficiency"}};

struct change {
    uint64_t key; /* The address of the name, which the pool keeps once. */
    const char *name;
    double mean_s[2], max_s[2];
};

/* Balancing leaves the mean as it was, and shows on the slowest rank alone. */
static double size_of_change(const double mean_s[2], const double max_s[2])
{
    return fmax(fabs(mean_s[1] - mean_s[0]), fabs(max_s[1] - max_s[0]));
}

static int largest_first(const void *left, const void *right)
{
    const struct change *a = left;
    const struct change *b = right;
    int order = COMPARE(size_of_change(b->mean_s, b->max_s), size_of_change(a->mean_s, a->max_s));
    return order ? order : strcmp(a->name, b->name);
}

static json_t *compare_list(const json_t *const summaries[2], size_t list)
{
    struct table changes = TABLE_OF(struct change, 1);
    struct pool names = {0};
    for (int side = 0; side < 2; side++) {
        const json_t *rows = json_at(summaries[side], lists[list].key);
        const double ranks = summary_readable_ranks(summaries[side]);
        const json_t *row;
        for (size_t i = 0; (row = json_array_get(rows, i)); i++) {
            const char *name = pool_keep(&names, json_text_at(row, "name"));
            struct change *change = table_get(&changes, &(uint64_t){(uintptr_t)name});
            if (!change)
                break;
            change->name = name;
            change->mean_s[side] += json_number_at(row, lists[list].time) / ranks;
            change->max_s[side] = fmax(change->max_s[side], json_number_at(row, "per_rank.max_s"));
        }
    }
    table_sort(&changes, largest_first);
    json_t *rows = json_array();
    TABLE_EACH (const struct change, change, &changes)
        json_array_append_new(rows,
                              json_pack("{ss sf sf sf sf sf}", "name", change->name, "before_s",
                                        change->mean_s[0], "after_s", change->mean_s[1], "change_s",
                                        change->mean_s[1] - change->mean_s[0], "before_max_s",
                                        change->max_s[0], "after_max_s", change->max_s[1]));
    table_free(&changes);
    pool_free(&names);
    return rows;
}

static json_t *side_of(const json_t *summary)
{
    return json_pack("{sO? sO? sO? sO? sO? sf}", "program", json_at(summary, "run.program"),
                     "ranks", json_at(summary, "run.ranks"), "wall_s",
                     json_at(summary, "run.wall_s"), "complete", json_at(summary, "run.complete"),
                     "efficiency", json_at(summary, "efficiency"), "paused",
                     summary_paused_share(summary));
}

static bool is_sampled(const json_t *summary)
{
    return json_array_size(json_at(summary, "functions")) != 0;
}

json_t *diff_summaries(const json_t *before, const json_t *after, double threshold)
{
    double before_s = json_number_at(before, "run.wall_s");
    double after_s = json_number_at(after, "run.wall_s");
    double rank_ratio = json_number_at(before, "run.ranks") / json_number_at(after, "run.ranks");
    bool judged = threshold != NO_THRESHOLD;
    json_t *diff = json_pack(
        "{so so sf so so so so}", "before", side_of(before), "after", side_of(after), "change_s",
        after_s - before_s, "change",
        before_s > 0 ? json_real(after_s / before_s - 1) : json_null(), "scaling_efficiency",
        rank_ratio != 1 && after_s > 0 ? json_real(before_s / after_s * rank_ratio) : json_null(),
        "threshold", judged ? json_real(threshold) : json_null(), "regression",
        judged ? json_boolean(after_s > before_s * (1 + threshold)) : json_null());
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        bool comparable =
            strcmp(lists[i].key, "functions") != 0 || is_sampled(before) == is_sampled(after);
        json_object_set_new(diff, lists[i].key,
                            comparable ? compare_list((const json_t *[]){before, after}, i)
                                       : json_null());
    }
    return diff;
}

static double size_of_row(const json_t *row)
{
    return size_of_change(
        (double[]){json_number_at(row, "before_s"), json_number_at(row, "after_s")},
        (double[]){json_number_at(row, "before_max_s"), json_number_at(row, "after_max_s")});
}

static void write_list(const json_t *diff, size_t list, struct buffer *out)
{
    static const char *const columns[] = {"before_s", "after_s", "change_s", "before_max_s",
                                          "after_max_s"};
    const json_t *rows = json_at(diff, lists[list].key);
    double min_s = SHOWN_SHARE * fmax(json_number_at(diff, "before.wall_s"),
                                      json_number_at(diff, "after.wall_s"));
    size_t shown = 0;
    while (shown < SHOWN_ROWS && size_of_row(json_array_get(rows, shown)) > min_s)
        shown++;
    if (!shown)
        return;
    struct grid grid;
    struct pool pool = {0};
    grid_open(&grid, 1 + COUNT_OF(columns), 1);
    grid_cell(&grid, "%s", lists[list].heading);
    grid_cells(&grid, "Before (s)|After (s)|Change (s)|Max before (s)|Max after (s)");
    for (size_t i = 0; i < shown; i++) {
        const json_t *row = json_array_get(rows, i);
        grid_cell(&grid, "%s", wording_line(&pool, json_text_at(row, "name")));
        for (size_t column = 0; column < COUNT_OF(columns); column++) {
            double seconds = json_number_at(row, columns[column]);
            const char *plus = strcmp(columns[column], "change_s") == 0 ? "+" : "";
            grid_cell(&grid, "%s%s", seconds < 0 ? "-" : plus, figure_seconds(fabs(seconds)).text);
        }
    }
    buffer_format(out, "\n");
    grid_close(&grid, out);
    pool_free(&pool);
}

static void write_side(const json_t *side, const char *label, struct buffer *out)
{
    struct pool pool = {0};
    double ranks = json_number_at(side, "ranks");
    paragraph(out, "%s %s, %s rank%s, %s%s", label,
              wording_line(&pool, json_text_at(side, "program")), figure_count(ranks).text,
              ranks == 1 ? "" : "s", figure_duration(json_number_at(side, "wall_s")).text,
              json_is_true(json_at(side, "complete")) ? "" : " (incomplete)");
    if (json_number_at(side, "paused") > 0)
        paragraph(out, "        Paused for %s%% of that, which the tables leave out.",
                  figure_percent(json_number_at(side, "paused")).text);
    pool_free(&pool);
}

void diff_to_text(const json_t *diff, struct buffer *out)
{
    write_side(json_at(diff, "before"), "Before:", out);
    write_side(json_at(diff, "after"), "After: ", out);
    double change_s = json_number_at(diff, "change_s");
    buffer_format(out, "\n");
    paragraph(out, "The run takes %s (%s%%) %s.", figure_duration(fabs(change_s)).text,
              figure_percent(fabs(json_number_at(diff, "change"))).text,
              change_s < 0 ? "less" : "more");
    if (json_at(diff, "threshold"))
        paragraph(out, "That is %s the threshold of %g%%.",
                  json_is_true(json_at(diff, "regression")) ? "a regression, past" : "within",
                  100 * json_number_at(diff, "threshold"));
    if (json_at(diff, "scaling_efficiency"))
        paragraph(out, "If both solve the same problem, the scaling efficiency is %s%%.",
                  figure_percent(json_number_at(diff, "scaling_efficiency")).text);
    for (size_t i = 0; i < COUNT_OF(efficiencies); i++) {
        const json_t *before = json_at(json_at(diff, "before.efficiency"), efficiencies[i].key);
        const json_t *after = json_at(json_at(diff, "after.efficiency"), efficiencies[i].key);
        if (before && after)
            paragraph(out, "%s goes from %s%% to %s%%.", efficiencies[i].name,
                      figure_percent(json_number_value(before)).text,
                      figure_percent(json_number_value(after)).text);
    }
    if (!json_at(diff, "functions"))
        paragraph(out, "Functions are not compared, since only one of the runs has samples.");
    paragraph(out, "Times are the mean over ranks, and Max is that of the slowest rank.");
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        write_list(diff, i, out);
}
