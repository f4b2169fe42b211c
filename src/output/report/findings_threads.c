/* The findings on how a rank's threads use their time. */

#include <string.h>

#include "analysis/model/stand_ins.h"
#include "output/common/figures.h"
#include "output/common/sentences.h"
#include "output/report/context_words.h"
#include "output/report/findings.h"
#include "output/report/labels.h"

#define MAX_OF_A_KIND 2
#define MIN_CONTRAST 0.25       /* See struct difference. */
#define MIN_STEADY_CONTRAST 0.1 /* If it is always the same thread that is late. */
#define MIN_SOLO_CONTRAST 0.95
#define MIN_MAIN_PART 0.8 /* Of a construct's blame, for one function to stand for it. */
#define MAX_SHORT_WORK_S 100e-6
#define MIN_OVERHEAD_SHARE 0.05 /* Of the run. */
#define POOR_EFFICIENCY 0.85

/* What the program's own functions are blamed for, of the waits at one construct. */
struct construct_blame {
    double waited_s;                /* All that the trace has of those waits. */
    double among_threads_s, lone_s; /* The second is weighed by its contrast. */
    double caused_s;                /* With what other ranks wait for it in turn. */
    const struct profile_row *largest;
    const struct blame_summary *culprit; /* The same function. */
};

static bool is_named(const char *name, enum thread_call call)
{
    return strcmp(name, thread_call_record(call)->name) == 0;
}

static bool is_at(const struct profile_row *path, const struct call_place *site)
{
    const bool closes =
        is_named(site->call, CALL_OMP_PARALLEL) && is_named(path->name, CALL_OMP_JOIN);
    return (closes || strcmp(path->name, site->call) == 0) &&
           strcmp(path->function, or_empty(site->code.function)) == 0 &&
           (int64_t)path->line == (site->code.line == NO_COUNT ? 0 : site->code.line);
}

/* Not MPI, nor the runtime, nor the want of a core. */
static const struct blame_summary *own_culprit(const struct findings *findings,
                                               const struct profile_row *row)
{
    LIST_EACH (blame, findings->culprits) {
        const struct context_group *group = blame->group;
        if (group->key == row->culprit)
            return group->class == ACTIVITY_IS_OPENMP ||
                           (group->class == ACTIVITY_IS_OFF_CPU &&
                            no_core_share(findings, blame->ranks) > MAX_NO_CORE_SHARE)
                       ? NULL
                       : blame;
    }
    return NULL;
}

static const struct profile_row *path_of(const struct findings *findings,
                                         const struct profile_row *row)
{
    return row->among_threads_ns ? table_find(&findings->facts->causes.rows, &row->delayed_path)
                                 : NULL;
}

static struct construct_blame blame_at(const struct findings *findings,
                                       const struct call_place *site)
{
    struct construct_blame found = {0};
    PROFILE_ROWS_EACH (path, &findings->facts->causes, ROW_WAIT_PATHS)
        found.waited_s += is_at(path, site) ? SECONDS(path->total_ns) : 0;
    PROFILE_ROWS_EACH (row, &findings->facts->causes, ROW_CULPRIT_PATHS) {
        const struct profile_row *path = path_of(findings, row);
        const struct blame_summary *culprit =
            path && is_at(path, site) ? own_culprit(findings, row) : NULL;
        if (!culprit)
            continue;
        const double among_s = SECONDS(row->among_threads_ns);
        found.among_threads_s += among_s;
        found.lone_s += among_s * (double)row->lone_ns / (double)row->total_ns;
        /* Other ranks wait for a late first thread without a detour through its team. */
        found.caused_s += among_s * culprit->caused_wait_s / MAX(culprit->among_threads_s, among_s);
        if (!found.largest || row->among_threads_ns > found.largest->among_threads_ns) {
            found.largest = row;
            found.culprit = culprit;
        }
    }
    return found;
}

static double workers_of(const struct findings *findings, rank_list ranks)
{
    double workers = 0;
    LIST_EACH (rank, ranks)
        workers += (double)findings->summary->ranks.rows[*rank].workers;
    return MAX(workers, 1);
}

/* What the culprit's ranks would gain without their part of these waits among threads. */
static double delay_s(const struct findings *findings, const struct blame_summary *culprit,
                      double waited_s)
{
    double all_ns = 0;
    double own_ns = 0;
    PROFILE_ROWS_EACH (row, &findings->facts->causes, ROW_CULPRITS) {
        const double ns = row->culprit == culprit->group->key ? (double)row->among_threads_ns : 0;
        all_ns += ns;
        own_ns += ns > 0 && has_rank(culprit->ranks, row->rank) ? ns : 0;
    }
    return waited_s * own_ns / MAX(all_ns, 1) / workers_of(findings, culprit->ranks);
}

static void put_construct(struct findings *findings, const char *noun,
                          const struct call_place *site)
{
    const char *place = place_label(&site->code, &findings->pool);
    buffer_format(&findings->text, "%s%s%s", noun,
                  !*place                       ? ""
                  : site->code.line == NO_COUNT ? " in "
                                                : " at ",
                  place);
}

static void put_share(struct findings *findings, double caused_s)
{
    buffer_format(&findings->text, "%.0f%% of the waiting",
                  100 * MIN(caused_s / findings->wait_s, 1));
}

static void add_about(struct findings *findings, const struct blame_summary *culprit,
                      struct finding finding)
{
    finding.name = group_name(culprit->group);
    finding.ranks = culprit->ranks;
    finding.worst = culprit->worst;
    add_advice(findings, finding);
}

static double task_seconds(const struct run_summary *summary, double *count)
{
    double work_s = 0;
    LIST_EACH (construct, summary->constructs) {
        if (is_named(construct->site.call, CALL_OMP_TASK)) {
            work_s += construct->work_s;
            *count += (double)construct->count;
        }
    }
    return work_s;
}

/* Samples do not say whether they were in a task, but the tasks' time may account for all of the
 * function's. */
static bool runs_in_tasks(const struct findings *findings, const struct blame_summary *culprit)
{
    return task_seconds(findings->summary, &(double){0}) >=
           MIN_MAIN_PART * SECONDS(culprit->group->ns[CONTEXT_TIME]);
}

static bool is_uneven(const struct construct_blame *blame)
{
    const double contrast = blame->lone_s / blame->among_threads_s;
    return contrast >= (blame->culprit->threads.count == 1 ? MIN_STEADY_CONTRAST : MIN_CONTRAST);
}

static bool add_uneven_work(struct findings *findings, const struct construct_summary *construct,
                            const struct construct_blame *blame)
{
    const struct blame_summary *culprit = blame->culprit;
    const double saving_s = MAX(delay_s(findings, culprit, blame->among_threads_s),
                                blame->caused_s / findings->workers);
    const bool has_tasks =
        is_named(construct->site.call, CALL_OMP_TASKWAIT) || runs_in_tasks(findings, culprit);
    const bool is_solo = !has_tasks && blame->lone_s >= MIN_SOLO_CONTRAST * blame->among_threads_s;
    const bool one = culprit->threads.count == 1 && culprit->ranks.count == 1;
    struct buffer *text = &findings->text;
    /* A rank that has more of the work on all its threads is another finding. */
    if (!is_uneven(blame) || !is_worth_saving(findings, saving_s) ||
        2 * delay_s(findings, culprit, blame->among_threads_s) <
            blame->caused_s / findings->workers)
        return false;
    put_ranks(culprit->threads, "Thread", text);
    put_ranks(culprit->ranks, " of rank", text);
    buffer_format(text, " cause%s ", one ? "s" : "");
    put_share(findings, blame->caused_s);
    buffer_format(text, ": %s ", one ? "it has" : "they have");
    put_construct(findings,
                  has_tasks ? "the longest of the tasks that are awaited"
                  : is_solo ? "work that the other threads lack in the parallel loop or block"
                            : "more than the other threads of the parallel loop",
                  &construct->site);
    buffer_format(text, ", and spend%s the extra time ", one ? "s" : "");
    put_activity(findings, culprit);
    buffer_format(
        text, ". %s",
        has_tasks ? "Splitting the large tasks, or starting them first,"
        : is_solo ? "Sharing that work among the threads, as a loop with schedule(dynamic) does,"
                  : "Evening it out, as schedule(dynamic) or a finer schedule does,");
    if (2 * blame->caused_s / findings->workers >
            3 * delay_s(findings, culprit, blame->among_threads_s) ||
        (double)culprit->ranks.count < findings->ranks)
        buffer_format(text, " and among the ranks too,");
    const bool is_alone =
        SECONDS(blame->largest->among_threads_ns) >= MIN_MAIN_PART * blame->among_threads_s;
    const struct finding_fix own_fix = fix_of_culprit("balance", culprit);
    LIST_ADD(findings->arena, findings->explained, culprit);
    add_about(findings, culprit,
              (struct finding){.kind = has_tasks ? "uneven_tasks" : "uneven_loop",
                               .saving_s = saving_s,
                               .fix = is_alone && own_fix.known
                                          ? own_fix
                                          : fix_of("balance", construct->site.code.function)});
    return true;
}

/* Its waits are too short to be traced one by one, so only the totals tell of them. */
static bool add_uneven_short_loop(struct findings *findings,
                                  const struct construct_summary *construct)
{
    const double saving_s = construct->wait_s / findings->workers;
    if (!is_worth_saving(findings, saving_s) ||
        construct->wait_s < MIN_CONTRAST * construct->work_s)
        return false;
    put_construct(findings, "The threads have uneven shares of the short parallel loop",
                  &construct->site);
    buffer_format(&findings->text, ", which runs %s times. Evening them out",
                  figure_count((double)construct->count).text);
    add_advice(findings, (struct finding){.kind = "uneven_loop",
                                          .name = construct->site.code.function,
                                          .saving_s = saving_s});
    return true;
}

static bool add_contention(struct findings *findings, const struct construct_summary *construct,
                           const struct construct_blame *blame)
{
    const struct blame_summary *culprit =
        2 * blame->waited_s > construct->total_s ? blame->culprit : NULL;
    const double saving_s = culprit ? delay_s(findings, culprit, blame->among_threads_s)
                                    : (construct->total_s - blame->waited_s) / findings->workers;
    const struct call_place *site = &construct->site;
    if (!is_worth_saving(findings, saving_s))
        return false;
    put_construct(findings,
                  is_named(site->call, CALL_OMP_LOCK)      ? "The lock that is taken"
                  : is_named(site->call, CALL_OMP_ORDERED) ? "The ordered section"
                                                           : "The critical section",
                  site);
    if (culprit) {
        buffer_format(&findings->text, " causes ");
        put_share(findings, blame->caused_s);
        buffer_format(&findings->text, ": threads queue while another holds it, ");
        put_activity(findings, culprit);
        buffer_format(&findings->text, ". Shortening it, by doing that work outside it,");
        LIST_ADD(findings->arena, findings->explained, culprit);
        add_about(findings, culprit, (struct finding){.kind = "contention", .saving_s = saving_s});
        return true;
    }
    buffer_format(
        &findings->text,
        " is entered %s times, for %s each, and that costs %s each time. Entering it less "
        "often, as with a reduction or a copy for each thread,",
        figure_count((double)construct->count).text,
        figure_duration(construct->work_s / (double)construct->count).text,
        figure_duration(construct->total_s / (double)construct->count).text);
    add_advice(
        findings,
        (struct finding){.kind = "contention", .name = site->code.function, .saving_s = saving_s});
    return true;
}

static bool is_lock(const struct construct_summary *construct)
{
    const char *name = construct->site.call;
    return is_named(name, CALL_OMP_CRITICAL) || is_named(name, CALL_OMP_LOCK) ||
           is_named(name, CALL_OMP_ORDERED);
}

static void add_constructs(struct findings *findings)
{
    size_t locks = 0;
    size_t loops = 0;
    LIST_EACH (construct, findings->summary->constructs) {
        if (!construct->count || !is_worth_saving(findings, construct->per_rank.max_s))
            continue;
        const struct construct_blame blame = blame_at(findings, &construct->site);
        if (is_lock(construct))
            locks += locks < MAX_OF_A_KIND && add_contention(findings, construct, &blame);
        else if (loops < MAX_OF_A_KIND && 4 * blame.waited_s < construct->wait_s &&
                 construct->wait_s < MAX_SHORT_WORK_S * (double)construct->count)
            loops += add_uneven_short_loop(findings, construct);
        else if (loops < MAX_OF_A_KIND && blame.culprit)
            loops += add_uneven_work(findings, construct, &blame);
    }
}

static void add_serial_code(struct findings *findings)
{
    size_t count = 0;
    LIST_EACH (culprit, findings->culprits) {
        double idle_s = 0;
        if (count == MAX_OF_A_KIND || !is_worth_saving(findings, culprit->among_threads_s))
            continue;
        PROFILE_ROWS_EACH (row, &findings->facts->causes, ROW_CULPRIT_PATHS) {
            const struct profile_row *path = path_of(findings, row);
            if (path && is_named(path->name, CALL_OMP_IDLE) &&
                own_culprit(findings, row) == culprit)
                idle_s += SECONDS(row->among_threads_ns);
        }
        const double saving_s =
            MIN(delay_s(findings, culprit, idle_s), SECONDS(culprit->group->ns[CONTEXT_PATH]));
        if (!is_worth_saving(findings, saving_s))
            continue;
        const bool is_work = culprit->group->class == ACTIVITY_IS_WORK;
        buffer_format(&findings->text, "Serial code causes ");
        put_share(findings, idle_s);
        put_ranks(culprit->ranks, ": on rank", &findings->text);
        buffer_format(&findings->text, ", the other threads are idle while one is ");
        put_activity(findings, culprit);
        buffer_format(&findings->text, ". %s",
                      is_work ? "Parallelising it" : "Letting them work meanwhile");
        add_about(findings, culprit,
                  (struct finding){.kind = "serial_code",
                                   .saving_s = saving_s,
                                   .fix = is_work ? fix_of_culprit("parallelise", culprit)
                                                  : (struct finding_fix){0}});
        count++;
    }
}

/* The runtime's own time, where the work between its calls is short. */
static void add_tiny_constructs(struct findings *findings)
{
    const double threads = findings->workers / findings->ranks;
    const struct construct_summary *largest = NULL;
    double lost_s = 0;
    double tasks = 0;
    const double task_s = task_seconds(findings->summary, &tasks);
    LIST_EACH (construct, findings->summary->constructs) {
        const double own_s = construct->total_s - construct->wait_s;
        const double short_s = MAX_SHORT_WORK_S * (double)construct->count * threads;
        if (is_lock(construct) || construct->work_s > short_s || own_s > short_s)
            continue;
        lost_s += own_s;
        largest = !largest || own_s > largest->total_s - largest->wait_s ? construct : largest;
    }
    const struct pop_factors *factors = &findings->summary->efficiency.factors;
    const double sync_s = (1 - factors->thread_synchronisation) * factors->mpi * findings->wall_s;
    const bool has_tiny_tasks =
        task_s < MAX_SHORT_WORK_S * tasks && (!largest || tasks > (double)largest->count);
    const double saving_s =
        has_tiny_tasks ? MIN(sync_s, tasks * MAX_SHORT_WORK_S) : lost_s / findings->workers;
    LIST_EACH (construct, findings->summary->constructs)
        if (has_tiny_tasks && is_named(construct->site.call, CALL_OMP_TASK) &&
            (!largest || construct->count > largest->count ||
             !is_named(largest->site.call, CALL_OMP_TASK)))
            largest = construct;
    if (!largest || !(saving_s > MIN_OVERHEAD_SHARE * findings->wall_s))
        return;
    buffer_format(&findings->text, "The OpenMP runtime takes %.0f%% of the threads' time, since ",
                  100 * saving_s / findings->wall_s);
    put_construct(findings,
                  has_tiny_tasks ? "tasks are tiny. The one"
                  : is_named(largest->site.call, CALL_OMP_PARALLEL)
                      ? "parallel regions are tiny. The one"
                      : "barriers follow closely. The one",
                  &largest->site);
    buffer_format(&findings->text, " runs %s times, for %s of work each. %s",
                  figure_count((double)largest->count).text,
                  figure_duration(largest->work_s / (double)largest->count).text,
                  has_tiny_tasks ? "Making them larger"
                                 : "Merging them, or moving the parallelism to an outer loop,");
    add_advice(findings, (struct finding){.kind = "tiny_regions",
                                          .name = largest->site.code.function,
                                          .saving_s = saving_s});
}

/* For a loss that the findings from `first` on leave mostly unexplained. */
static void add_idle_threads(struct findings *findings, size_t first)
{
    const struct run_summary *summary = findings->summary;
    const struct pop_factors *factors = &summary->efficiency.factors;
    const double lost_s = (1 - factors->threads) * factors->mpi * findings->wall_s;
    double explained_s = 0;
    for (size_t i = first; i < summary->findings.count; i++)
        explained_s += summary->findings.rows[i].saving_s;
    if (!(factors->threads < POOR_EFFICIENCY) || 2 * explained_s > lost_s ||
        !is_worth_saving(findings, lost_s))
        return;
    buffer_format(&findings->text,
                  "Outside MPI, the ranks' threads work for only %.0f%% of the time",
                  100 * factors->threads);
    const struct path_part *longest = summary->critical_path.functions.rows;
    if (summary->constructs.count)
        buffer_format(&findings->text,
                      ", and no one place accounts for that. Using more ranks and fewer threads");
    else
        buffer_format(
            &findings->text,
            "%s%s. Keeping them all at work, or using more ranks and fewer threads,",
            summary->critical_path.functions.count ? ", and the run's length is set by " : "",
            summary->critical_path.functions.count ? function_label(&longest->code, &findings->pool)
                                                   : "");
    add_advice(findings, (struct finding){.kind = "idle_threads",
                                          .saving_s = lost_s,
                                          .name = summary->constructs.count ||
                                                          !summary->critical_path.functions.count
                                                      ? NULL
                                                      : longest->code.function});
}

bool threads_explain(const struct findings *findings, const struct blame_summary *culprit)
{
    LIST_EACH (explained, findings->explained)
        if (*explained == culprit)
            return true;
    return culprit->among_threads_s >= culprit->caused_wait_s;
}

/* Threads that lack cores wait for each other wherever the scheduler stops one. */
void add_threads(struct findings *findings)
{
    const size_t first = findings->summary->findings.count;
    if (!findings->summary->efficiency.known)
        return;
    add_serial_code(findings);
    if (findings->no_core_s > MAX_NO_CORE_SHARE * findings->wall_s)
        return;
    add_constructs(findings);
    add_tiny_constructs(findings);
    add_idle_threads(findings, first);
}
