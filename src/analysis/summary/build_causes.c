/* Waits, blame and the critical path in the summary. */

#include "analysis/profile/context_groups.h"
#include "analysis/summary/build.h"
#include "analysis/summary/callers.h"
#include "analysis/waits/location.h"

/* A rank is named as a cause if it has this part of what the worst one has. */
#define MIN_PART_OF_WORST 4
#define MAX_BLAME_PATHS 128

static struct call_place waiting_site(const struct profile_row *row,
                                      const struct table *called_from, struct arena *arena)
{
    struct call_place site = call_place_of(row, called_from, arena);
    site.call = *site.call ? site.call : NULL;
    site.code.function = *site.code.function ? site.code.function : NULL;
    return site;
}

void build_waits(struct run_summary *summary, const struct run_facts *facts, struct arena *arena)
{
    if (!facts->has_waits)
        return;
    SCOPED(table) called_from = called_from_index(&facts->causes);
    LIST_OPEN(summary->waits);
    LIST_OPEN(summary->wait_paths);
    PROFILE_ROWS_EACH (row, &facts->causes, ROW_WAIT_KINDS)
        LIST_ADD(arena, summary->waits, {arena_text(arena, row->name), SECONDS(row->total_ns)});
    PROFILE_ROWS_EACH (row, &facts->causes, ROW_WAIT_PATHS)
        LIST_ADD(arena, summary->wait_paths,
                 {waiting_site(row, &called_from, arena), arena_text_or_null(arena, row->callers),
                  (int64_t)row->calls, SECONDS(row->total_ns)});
    PROFILE_ROWS_EACH (row, &facts->causes, ROW_WAIT_RANKS)
        RANK_TIMES_EACH (time, &facts->causes, row)
            if (time->rank < summary->ranks.count)
                summary->ranks.rows[time->rank].wait_s = SECONDS(time->ns);
}

/* One function's blame, over all ranks and regions. */
struct culprit {
    uint64_t key;
    const struct profile_row *largest; /* Of its rows, each of one region. */
    const struct profile_row *delayed; /* The wait path that it delayed most. */
    const struct profile_row *worst;   /* The row that has its longest wait. */
    uint64_t ns, among_threads_ns;
    struct array rows;
    struct table threads;
};

struct rank_share {
    uint64_t rank, ns;
};

/* Those of functions, or those of the groups of calling contexts. */
struct blame_kinds {
    enum profile_row_kind by_rank, by_path;
};

static void gather_culprits(const struct profile_table *causes, struct blame_kinds kinds,
                            struct table *culprits)
{
    PROFILE_ROWS_EACH (row, causes, kinds.by_rank) {
        struct culprit *culprit = table_get(culprits, &(uint64_t){key_of_function(row)});
        if (!culprit)
            return;
        if (!culprit->largest)
            *culprit = (struct culprit){culprit->key, row, .worst = row,
                                        .rows = ARRAY_OF(const struct profile_row *),
                                        .threads = TABLE_OF(struct rank_share, 1)};
        array_push(&culprit->rows, (const void *)&row);
        culprit->ns += row->total_ns;
        culprit->among_threads_ns += row->among_threads_ns;
        if (row->max_ns > culprit->worst->max_ns)
            culprit->worst = row;
    }
    PROFILE_ROWS_EACH (row, causes, kinds.by_path) {
        struct culprit *culprit = table_find(culprits, &(uint64_t){key_of_function(row)});
        if (culprit && !culprit->delayed)
            culprit->delayed = table_find(&causes->rows, &row->delayed_path);
    }
    PROFILE_ROWS_EACH (row, causes, ROW_BLAME_THREADS) {
        struct culprit *culprit = table_find(culprits, &(uint64_t){key_of_function(row)});
        if (culprit && row->thread < MAX_NAMED_THREADS)
            table_add_sums(&culprit->threads, &(struct rank_share){row->thread, row->total_ns});
    }
}

static struct worst_wait worst_wait_of(struct occasion occasion)
{
    if (!occasion_ns(occasion))
        return (struct worst_wait){0};
    return (struct worst_wait){true, (int64_t)location_rank(occasion.location),
                               (int64_t)location_thread(occasion.location),
                               SECONDS(occasion.from_ns), SECONDS(occasion.to_ns)};
}

/* Lists the ranks or threads that cause much, and returns what they cause. */
static uint64_t name_largest(struct table *shares, rank_list *named, struct arena *arena)
{
    uint64_t worst_ns = 0;
    uint64_t named_ns = 0;
    table_sort(shares, by_first_word);
    TABLE_EACH (const struct rank_share, share, shares)
        worst_ns = MAX(worst_ns, share->ns);
    TABLE_EACH (const struct rank_share, share, shares) {
        if (share->ns * MIN_PART_OF_WORST >= worst_ns) {
            LIST_ADD(arena, *named, (int64_t)share->rank);
            named_ns += share->ns;
        }
    }
    return named_ns;
}

static struct blame_summary blame_of(struct culprit *culprit, const struct profile_table *causes,
                                     const struct table *called_from, struct arena *arena)
{
    SCOPED(table) ranks = TABLE_OF(struct rank_share, 1);
    ARRAY_EACH (const struct profile_row *, part, &culprit->rows)
        RANK_TIMES_EACH (time, causes, *part)
            table_add_sums(&ranks, time);
    const struct profile_row *row = culprit->largest;
    struct blame_summary blame = {
        .code = code_place_of(arena, row->name, row->file, row->line),
        .region = arena_text_or_null(arena, row->region),
        .caused_wait_s = SECONDS(culprit->ns),
        .waiting_in = waiting_site(culprit->delayed ? culprit->delayed : &(struct profile_row){0},
                                   called_from, arena),
        .worst = worst_wait_of(culprit->worst->worst),
    };
    blame.among_threads_s = SECONDS(culprit->among_threads_ns);
    blame.ranks_caused_wait_s = SECONDS(name_largest(&ranks, &blame.ranks, arena));
    name_largest(&culprit->threads, &blame.threads, arena);
    return blame;
}

static double caused_wait_s(const void *blame)
{
    return ((const struct blame_summary *)blame)->caused_wait_s;
}

static double ranks_caused_wait_s(const void *blame)
{
    return ((const struct blame_summary *)blame)->ranks_caused_wait_s;
}

/* Of equal rows, that goes first whose named ranks have more of it. */
static blame_list blame_by(const struct run_facts *facts, struct blame_kinds kinds,
                           struct arena *arena)
{
    SCOPED(table) culprits = TABLE_OF(struct culprit, 1);
    SCOPED(table) called_from = called_from_index(&facts->causes);
    SCOPED(table) callers = callers_index(&facts->contexts, CONTEXT_BLAME);
    gather_culprits(&facts->causes, kinds, &culprits);
    blame_list list;
    LIST_OPEN(list);
    TABLE_EACH (struct culprit, culprit, &culprits) {
        struct blame_summary blame = blame_of(culprit, &facts->causes, &called_from, arena);
        blame.callers = callers_of(culprit->largest, &callers, &facts->contexts, arena);
        ARRAY_EACH (const struct context_group, group, &facts->culprits)
            if (kinds.by_rank == ROW_CULPRITS && group->key == culprit->largest->culprit)
                blame.group = group;
        LIST_ADD(arena, list, blame);
        array_free(&culprit->rows);
        table_free(&culprit->threads);
    }
    LIST_SORT(arena, list, ranks_caused_wait_s);
    LIST_SORT(arena, list, caused_wait_s);
    return list;
}

blame_list blame_of_culprits(const struct run_facts *facts, struct arena *arena)
{
    return blame_by(facts, (struct blame_kinds){ROW_CULPRITS, ROW_CULPRIT_PATHS}, arena);
}

struct path_sum {
    uint64_t function, callers; /* Their keys. */
    uint64_t ns;
    const struct context *context;
};

static int most_first(const void *left, const void *right)
{
    const struct path_sum *a = left;
    const struct path_sum *b = right;
    return a->ns != b->ns ? COMPARE(b->ns, a->ns) : compare_words(left, right, 2);
}

/* With a last row for the rest, they add up to the rows of blame. */
static blame_path_list blame_paths(const struct run_facts *facts, struct arena *arena)
{
    SCOPED(table) sums = TABLE_OF(struct path_sum, 2);
    TABLE_EACH (const struct context, context, &facts->contexts.all) {
        const struct profile_row row = context_row(context);
        struct path_sum *sum =
            context->ns[CONTEXT_BLAME]
                ? table_get(&sums, (uint64_t[]){key_of_function(&row), context->callers})
                : NULL;
        if (sum) {
            sum->ns += context->ns[CONTEXT_BLAME];
            sum->context = context;
        }
    }
    table_sort(&sums, most_first);
    uint64_t rest_ns = 0;
    PROFILE_ROWS_EACH (row, &facts->causes, ROW_BLAME)
        rest_ns += row->total_ns;
    blame_path_list list;
    LIST_OPEN(list);
    for (size_t i = 0; i < MIN(sums.entries.count, MAX_BLAME_PATHS); i++) {
        const struct path_sum *sum = array_at(&sums.entries, i);
        const struct context *context = sum->context;
        rest_ns -= MIN(sum->ns, rest_ns);
        LIST_ADD(arena, list,
                 {code_place_of(arena, context->function, context->file, context->line),
                  sum->callers ? callers_text(&facts->contexts, sum->callers, &arena->texts) : NULL,
                  SECONDS(sum->ns)});
    }
    if (rest_ns)
        LIST_ADD(arena, list, {{NAME_OTHER, NULL, NO_COUNT}, NULL, SECONDS(rest_ns)});
    return list;
}

/* The slices of a thinned trace give the path's shares, and its length is the run's. */
static double path_scale(const struct run_facts *facts)
{
    uint64_t length_ns = 0;
    PROFILE_ROWS_EACH (row, &facts->causes, ROW_PATH_RANKS)
        length_ns += row->total_ns;
    return is_thinned(&facts->thinning) && length_ns ? (double)facts->wall_ns / (double)length_ns
                                                     : 1;
}

/* Imbalance is the time on the path beyond what the average rank spends. */
static path_part_list path_parts(const struct run_facts *facts, enum profile_row_kind kind,
                                 struct arena *arena)
{
    const double ranks = (double)facts_working_ranks(facts);
    const double scale = path_scale(facts);
    SCOPED(table) callers = callers_index(&facts->contexts, CONTEXT_PATH);
    path_part_list parts;
    LIST_OPEN(parts);
    PROFILE_ROWS_EACH (row, &facts->causes, kind) {
        const double imbalance_ns = (double)row->total_ns - (double)row->anywhere_ns / ranks;
        if (row->total_ns)
            LIST_ADD(arena, parts,
                     {code_place_of(arena, row->name, row->file, row->line), (int64_t)row->calls,
                      scale * SECONDS(row->total_ns), scale * SECONDS(MAX(imbalance_ns, 0)),
                      callers_of(row, &callers, &facts->contexts, arena)});
    }
    return parts;
}

static double time_on_path_s(const void *rank)
{
    return ((const struct path_rank *)rank)->time_s;
}

void build_causes(struct run_summary *summary, const struct run_facts *facts, struct arena *arena)
{
    if (!facts->has_causes)
        return;
    summary->blame = blame_by(facts, (struct blame_kinds){ROW_BLAME, ROW_BLAME_PATHS}, arena);
    summary->blame_paths = blame_paths(facts, arena);
    struct path_summary *path = &summary->critical_path;
    *path = (struct path_summary){true, .functions = path_parts(facts, ROW_PATH_FUNCTIONS, arena),
                                  .regions = path_parts(facts, ROW_PATH_REGIONS, arena),
                                  .calls = path_parts(facts, ROW_PATH_CALLS, arena)};
    const double scale = path_scale(facts);
    uint64_t length_ns = 0;
    LIST_OPEN(path->ranks);
    PROFILE_ROWS_EACH (row, &facts->causes, ROW_PATH_RANKS) {
        length_ns += row->total_ns;
        RANK_TIMES_EACH (time, &facts->causes, row)
            LIST_ADD(arena, path->ranks, {(int64_t)time->rank, scale * SECONDS(time->ns)});
    }
    LIST_SORT(arena, path->ranks, time_on_path_s);
    path->length_s = scale * SECONDS(length_ns);
}
