#include "query/scaling/parts.h"

#include "analysis/model/profile_table.h"
#include "analysis/model/stand_ins.h"
#include "analysis/summary/run_shares.h"
#include "analysis/waits/waits.h"
#include "util/files.h"
#include "util/hash.h"
#include "util/table.h"
#include "util/text.h"

#define NAME_IDLE "[idle threads]"
#define MAX_UNSAMPLED_SHARE 0.5
#define MIN_UNNAMED_SHARE 0.01
#define MIN_SECONDS 1e-13 /* Less is an error of rounding. */

struct entry {
    uint64_t key;
    struct part part;
};

struct alias {
    uint64_t key;
    const char *library;
};

struct division {
    struct table entries, aliases;
    struct arena *arena;
    size_t run, runs;
    double divided_s; /* Of this run. */
};

static int64_t rank_threads(const struct rank_summary *rank)
{
    return MIN(MAX(MAX(rank->busy_threads, rank->workers), 1), (int64_t)MAX_THREADS);
}

int64_t run_cores(const struct run_summary *summary)
{
    int64_t cores = summary->run.ranks;
    LIST_EACH (rank, summary->ranks)
        cores += rank_threads(rank) - 1;
    return cores;
}

int64_t run_threads(const struct run_summary *summary)
{
    int64_t threads = 1;
    LIST_EACH (rank, summary->ranks)
        threads = MAX(threads, rank_threads(rank));
    return threads;
}

double run_seconds(const struct run_summary *summary)
{
    return summary->run.wall_s * (1 - summary_paused_share(summary));
}

static bool has_functions(const struct run_summary *summary)
{
    double all_s = 0;
    double unsampled_s = 0;
    LIST_EACH (row, summary->functions) {
        all_s += or_zero(row->self_s);
        unsampled_s += strcmp(row->code.function, NAME_UNSAMPLED) == 0 ? or_zero(row->self_s) : 0;
    }
    return unsampled_s < MAX_UNSAMPLED_SHARE * all_s;
}

struct detail common_detail(const struct run_summary *const *runs, size_t count)
{
    struct detail detail = {true, true};
    for (size_t i = 0; i < count; i++) {
        detail.has_functions &= has_functions(runs[i]);
        detail.has_waits &= runs[i]->blame.rows && summary_traced_share(runs[i]) == 1;
        detail.has_threads |= run_threads(runs[i]) > 1;
    }
    return detail;
}

/* The unnamed code of a stripped library goes by an exported function in one run and by its offset
 * in the next, as the stacks allow. So all functions of such a library are one part. */
static struct table find_aliases(const struct run_summary *const *runs, size_t count)
{
    SCOPED(table) stripped = TABLE_OF(uint64_t, 1);
    struct table aliases = TABLE_OF(struct alias, 1);
    for (size_t i = 0; i < count; i++) {
        const double least_s =
            MIN_UNNAMED_SHARE * (double)run_cores(runs[i]) * run_seconds(runs[i]);
        LIST_EACH (row, runs[i]->functions)
            if (row->library && row->self_s >= least_s && strstr(row->code.function, "+0x"))
                table_get(&stripped, &(uint64_t){hash_text(0, row->library)});
    }
    for (size_t i = 0; i < count; i++)
        LIST_EACH (row, runs[i]->functions)
            if (row->library && table_find(&stripped, &(uint64_t){hash_text(0, row->library)}))
                table_put(&aliases,
                          &(struct alias){hash_text(0, row->code.function), row->library});
    return aliases;
}

static void add(struct division *work, const char *kind, const char *name, double seconds)
{
    if (!is_known(seconds) || fabs(seconds) < MIN_SECONDS)
        return;
    const struct alias *alias = table_find(&work->aliases, &(uint64_t){hash_text(0, name)});
    if (alias && text_is_any(kind, WORDS(PART_FUNCTION, PART_WAIT)))
        name = alias->library;
    struct entry *entry =
        table_get(&work->entries, &(uint64_t){hash_text(hash_text(0, kind), name)});
    if (entry && !entry->part.seconds)
        entry->part = (struct part){kind, arena_text(work->arena, name),
                                    arena_allocate(work->arena, work->runs * sizeof(double))};
    if (entry && entry->part.seconds)
        entry->part.seconds[work->run] += seconds;
    work->divided_s += strcmp(kind, PART_REGION) == 0 ? 0 : seconds;
}

/* The waits of short constructs are not traced, so they have no cause and stay where they are. */
static void add_constructs(struct division *work, const struct run_summary *summary, bool has_waits)
{
    double traced_s = 0;
    double all_s = 0;
    for (enum wait_kind kind = WAIT_THREAD_BARRIER; kind <= WAIT_THREAD_TASK && has_waits; kind++)
        traced_s += summary_wait_seconds_of(summary, wait_kind_name(kind));
    LIST_EACH (row, summary->constructs)
        all_s += or_zero(row->wait_s);
    const double traced = all_s > 0 ? fmin(traced_s / all_s, 1) : 0;
    LIST_EACH (row, summary->constructs) {
        const struct code_place *code = &row->site.code;
        const struct path name =
            code->file ? path_format("%s at %s:%jd", row->site.call, path_base(code->file),
                                     (intmax_t)code->line)
                       : path_format("%s in %.1000s", row->site.call, or_empty(code->function));
        add(work, PART_CONSTRUCT, name.text, fmax(row->total_s - traced * or_zero(row->wait_s), 0));
    }
}

static void add_calls(struct division *work, const struct run_summary *summary, bool has_waits)
{
    LIST_EACH (row, summary->calls)
        add(work, PART_CALL, row->name,
            fmax(row->total_s - (has_waits ? or_zero(row->wait_s) : 0), 0));
    LIST_EACH (rank, summary->ranks) {
        add(work, PART_CALL, "MPI_Finalize", has_waits ? 0 : rank->finalize_s);
        add(work, PART_CALL, NAME_POLLING, has_waits ? 0 : rank->polling_s);
    }
}

/* Only a run with a trace says in which functions it was blocked. */
static void add_functions(struct division *work, const struct run_summary *summary, bool has_trace)
{
    LIST_EACH (row, summary->functions)
        add(work, PART_FUNCTION, row->code.function, row->self_s);
    LIST_EACH (row, summary->off_cpu) {
        if (!has_trace || !row->code.function)
            continue;
        add(work, PART_FUNCTION, row->code.function, row->total_s);
        add(work, PART_FUNCTION, NAME_OFF_CPU, -row->total_s);
    }
}

/* The first of "solve (app.c:26) < main (app.c:40)", without its line. */
static struct path innermost_caller(const char *callers)
{
    const char *rest = strstr(callers, " < ");
    struct path name = path_format(
        "%.*s", (int)MIN(rest ? (size_t)(rest - callers) : strlen(callers), sizeof name.text - 1),
        callers);
    char *place = strrchr(name.text, '(');
    if (place && place > name.text && place[-1] == ' ' && strchr(place, ':'))
        place[-1] = '\0';
    return name;
}

static bool is_blocked_in_function(const struct blame_path_summary *path)
{
    return strcmp(path->code.function, NAME_OFF_CPU) == 0 && path->callers;
}

static void add_waits_for_blocking(struct division *work, const struct run_summary *summary,
                                   double seconds)
{
    double all_s = 0;
    LIST_EACH (row, summary->blame)
        all_s += strcmp(row->code.function, NAME_OFF_CPU) == 0 ? row->caused_wait_s : 0;
    double left_s = seconds;
    LIST_EACH (path, summary->blame_paths) {
        if (!is_blocked_in_function(path) || !(all_s > 0))
            continue;
        const double share_s = seconds * path->caused_wait_s / all_s;
        add(work, PART_WAIT, innermost_caller(path->callers).text, share_s);
        left_s -= share_s;
    }
    add(work, PART_WAIT, NAME_OFF_CPU, left_s);
}

/* Where the late rank was not running, its region or the function that blocked says more. */
static void add_waits(struct division *work, const struct run_summary *summary)
{
    double blocked_s = 0;
    LIST_EACH (row, summary->blame) {
        const char *function = row->code.function;
        if (row->region && text_is_any(function, WORDS(NAME_OFF_CPU, NAME_UNSAMPLED)))
            add(work, PART_WAIT, row->region, row->caused_wait_s);
        else if (strcmp(function, NAME_OFF_CPU) == 0)
            blocked_s += row->caused_wait_s;
        else
            add(work, PART_WAIT, function, row->caused_wait_s);
    }
    add_waits_for_blocking(work, summary, blocked_s);
}

/* A region that one thread marks takes the time of its whole team. Only of top-level regions does a
 * summary say how long a rank was in them, whichever threads marked them. */
static void add_regions(struct division *work, const struct run_summary *summary, bool has_threads)
{
    if (!has_threads) {
        LIST_EACH (row, summary->regions)
            add(work, PART_REGION, row->name, row->self_s);
        return;
    }
    const double cores = (double)run_cores(summary);
    LIST_EACH (top, summary->efficiency.regions)
        LIST_EACH (row, summary->regions)
            if (strcmp(top->name, row->name) == 0)
                add(work, PART_REGION, row->name,
                    top->time_s * row->per_rank.mean_s / row->per_rank.max_s * cores);
}

/* The run begins when the first rank leaves MPI_Init. */
static double unstarted_seconds(const struct run_summary *summary, const struct rank_summary *rank)
{
    const double own_s = rank->wall_s - or_zero(rank->paused_s) + or_zero(rank->finalize_s);
    return fmax(rank_recorded_seconds(summary, rank) - own_s, 0);
}

static void divide(struct division *work, const struct run_summary *summary, struct detail detail)
{
    work->divided_s = 0;
    if (detail.has_functions)
        add_functions(work, summary, detail.has_waits);
    add_calls(work, summary, detail.has_waits);
    add_constructs(work, summary, detail.has_waits);
    LIST_EACH (rank, summary->ranks)
        add(work, PART_OTHER, NAME_UNSTARTED, unstarted_seconds(summary, rank));
    if (detail.has_waits)
        add_waits(work, summary);
    if (detail.has_waits || !detail.has_threads)
        add_regions(work, summary, detail.has_threads);
    const double left_s = (double)run_cores(summary) * run_seconds(summary) - work->divided_s;
    if (!detail.has_functions)
        add(work, PART_FUNCTION, NAME_UNSAMPLED, left_s);
    else
        add(work, PART_OTHER, detail.has_threads ? NAME_IDLE : NAME_OTHER, left_s);
}

part_list parts_of_runs(const struct run_summary *const *runs, size_t count, struct detail detail,
                        struct arena *arena)
{
    struct division work = {TABLE_OF(struct entry, 1), find_aliases(runs, count), arena,
                            .runs = count};
    for (; work.run < count; work.run++)
        divide(&work, runs[work.run], detail);
    part_list parts;
    LIST_OPEN(parts);
    TABLE_EACH (const struct entry, entry, &work.entries)
        if (entry->part.seconds)
            LIST_ADD(arena, parts, entry->part);
    table_free(&work.entries);
    table_free(&work.aliases);
    return parts;
}
