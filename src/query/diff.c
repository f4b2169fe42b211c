#include "query/diff.h"

#include "analysis/summary/run_shares.h"
#include "util/hash.h"

/* Rows of one name are added up. */
struct change {
    uint64_t key;
    struct diff_row row;
};

double diff_row_size(const struct diff_row *row)
{
    return fmax(fabs(row->change_s), fabs(row->after_max_s - row->before_max_s));
}

static int largest_first(const void *left, const void *right)
{
    const struct diff_row *a = &((const struct change *)left)->row;
    const struct diff_row *b = &((const struct change *)right)->row;
    const int order = COMPARE(diff_row_size(b), diff_row_size(a));
    return order ? order : strcmp(a->name, b->name);
}

static void add_row(struct table *changes, int side, const char *name, double mean_s, double max_s)
{
    struct change *change = table_get(changes, &(uint64_t){hash_text(0, name)});
    if (!change)
        return;
    struct diff_row *row = &change->row;
    double *most_s = side ? &row->after_max_s : &row->before_max_s;
    row->name = name;
    *(side ? &row->after_s : &row->before_s) += or_zero(mean_s);
    *most_s = fmax(*most_s, max_s);
    row->change_s = row->after_s - row->before_s;
}

/* Frees the table. */
static diff_list list_of(struct table *changes, struct arena *arena)
{
    diff_list list;
    LIST_OPEN(list);
    table_sort(changes, largest_first);
    TABLE_EACH (const struct change, change, changes)
        LIST_ADD(arena, list, change->row);
    table_free(changes);
    return list;
}

static void compare_lists(struct diff *diff, const struct run_summary *const summaries[2],
                          struct arena *arena)
{
    struct table regions = TABLE_OF(struct change, 1);
    struct table functions = regions;
    struct table calls = regions;
    for (int side = 0; side < 2; side++) {
        const double ranks = summary_readable_ranks(summaries[side]);
        LIST_EACH (row, summaries[side]->regions)
            add_row(&regions, side, row->name, row->total_s / ranks, row->per_rank.max_s);
        LIST_EACH (row, summaries[side]->functions)
            add_row(&functions, side, row->code.function, row->self_s / ranks, row->per_rank.max_s);
        LIST_EACH (row, summaries[side]->calls)
            add_row(&calls, side, row->name, row->total_s / ranks, row->per_rank.max_s);
    }
    diff->regions = list_of(&regions, arena);
    diff->functions = list_of(&functions, arena);
    diff->calls = list_of(&calls, arena);
    if (!summaries[0]->functions.count != !summaries[1]->functions.count)
        diff->functions = (diff_list){0};
}

static struct diff_side side_of(const struct run_summary *summary)
{
    return (struct diff_side){summary->run.program,  summary->run.ranks,
                              summary->run.wall_s,   summary_paused_share(summary),
                              summary->run.complete, summary->efficiency};
}

struct diff diff_summaries(const struct run_summary *before, const struct run_summary *after,
                           double threshold, struct arena *arena)
{
    const double before_s = before->run.wall_s;
    const double after_s = after->run.wall_s;
    const double rank_ratio = (double)before->run.ranks / (double)after->run.ranks;
    struct diff diff = {
        .before = side_of(before),
        .after = side_of(after),
        .change_s = after_s - before_s,
        .change = before_s > 0 ? after_s / before_s - 1 : NO_NUMBER,
        .scaling_efficiency =
            rank_ratio != 1 && after_s > 0 ? before_s / after_s * rank_ratio : NO_NUMBER,
        .threshold = threshold,
        .regression = truth_if(is_known(threshold), after_s > before_s * (1 + threshold)),
    };
    compare_lists(&diff, (const struct run_summary *[]){before, after}, arena);
    return diff;
}
