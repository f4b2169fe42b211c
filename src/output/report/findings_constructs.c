/* The findings on OpenMP's constructs: uneven loops and tasks, contention, and tiny regions. */

#include "analysis/profile/constructs.h"
#include "analysis/profile/context_groups.h"
#include "output/common/figures.h"
#include "output/common/sentences.h"
#include "output/report/findings.h"
#include "output/report/labels.h"
#include "output/report/thread_evidence.h"

#define MAX_OF_A_KIND 2
#define MIN_CONTRAST 0.25       /* See struct difference. */
#define MIN_STEADY_CONTRAST 0.1 /* If it is always the same thread that is late. */
#define MIN_SOLO_CONTRAST 0.95
#define MIN_MAIN_PART 0.8 /* Of a function's time, for it to run in tasks. */
#define MAX_SHORT_WORK_S 100e-6
#define MIN_OVERHEAD_SHARE 0.05 /* Of the run. */

static void put_construct(struct findings *findings, const char *noun,
                          const struct call_place *site)
{
    const char *place = place_label(&site->code, &findings->pool);
    buffer_format(&findings->text, "%s", noun);
    if (*place)
        buffer_format(&findings->text, " %s %.*s", site->code.line == NO_COUNT ? "in" : "at",
                      (int)((strstr(place, "+0x") ?: place + strlen(place)) - place), place);
}

/* Samples do not say whether they were in a task, but the tasks' time may account for all of the
 * function's. */
static bool runs_in_tasks(const struct findings *findings, const struct blame_summary *culprit)
{
    double tasks_s = 0;
    LIST_EACH (construct, findings->summary->constructs)
        tasks_s += is_named(construct->site.call, CALL_OMP_TASK) ? construct->work_s : 0;
    return tasks_s >= MIN_MAIN_PART * SECONDS(culprit->group->ns[CONTEXT_TIME]);
}

static bool is_uneven(const struct construct_blame *blame)
{
    const double contrast = blame->lone_s / blame->among_threads_s;
    return contrast >= (blame->culprit->threads.count == 1 ? MIN_STEADY_CONTRAST : MIN_CONTRAST);
}

enum unevenness {
    UNEVEN_LOOP,
    UNEVEN_SOLO, /* The others have none of the work. */
    UNEVEN_TASKS,
};

static enum unevenness unevenness_of(const struct findings *findings,
                                     const struct construct_summary *construct,
                                     const struct construct_blame *blame)
{
    if (is_named(construct->site.call, CALL_OMP_TASKWAIT) ||
        runs_in_tasks(findings, blame->culprit))
        return UNEVEN_TASKS;
    return blame->lone_s >= MIN_SOLO_CONTRAST * blame->among_threads_s ? UNEVEN_SOLO : UNEVEN_LOOP;
}

static struct finding_fix balancing_of(struct findings *findings, const struct call_place *site)
{
    return fix_of("balance", construct_label(site->call, site->code.function, site->code.file,
                                             site->code.line, &findings->arena->texts));
}

static bool add_uneven_work(struct findings *findings, const struct construct_summary *construct,
                            const struct construct_blame *blame)
{
    static const struct {
        const char *kind, *fault, *advice;
    } words[] = {[UNEVEN_LOOP] = {"uneven_loop", "more than the other threads of the parallel loop",
                                  "Evening it out, as schedule(dynamic) or a finer schedule does,"},
                 [UNEVEN_SOLO] =
                     {"uneven_loop",
                      "work that the other threads lack in the parallel loop or block",
                      "Sharing that work among the threads, as schedule(dynamic) does in a loop,"},
                 [UNEVEN_TASKS] = {"uneven_tasks", "the longest of the tasks that are awaited",
                                   "Splitting the large tasks, or starting them first,"}};
    const struct blame_summary *culprit = blame->culprit;
    const double in_rank_s = delay_s(findings, culprit, blame->among_threads_s);
    const double in_job_s = blame->caused_s / findings->workers;
    /* A rank that has more of the work on all its threads is another finding. */
    if (!is_uneven(blame) || !is_worth_saving(findings, MAX(in_rank_s, in_job_s)) ||
        2 * in_rank_s < in_job_s)
        return false;
    const enum unevenness unevenness = unevenness_of(findings, construct, blame);
    const bool one = culprit->threads.count == 1 && culprit->ranks.count == 1;
    struct buffer *text = &findings->text;
    put_ranks(culprit->threads, "Thread", text);
    put_ranks(culprit->ranks, " of rank", text);
    buffer_format(text, " cause%s ", one ? "s" : "");
    put_share_of_waiting(findings, blame->caused_s);
    buffer_format(text, ": %s ", one ? "it has" : "they have");
    put_construct(findings, words[unevenness].fault, &construct->site);
    buffer_format(text, ", and spend%s the extra time ", one ? "s" : "");
    put_activity(findings, culprit);
    buffer_format(text, ". %s%s", words[unevenness].advice,
                  (double)culprit->ranks.count < findings->ranks ? " and among the ranks too,"
                                                                 : "");
    LIST_ADD(findings->arena, findings->explained, culprit);
    add_advice_on(findings, culprit,
                  (struct finding){.kind = words[unevenness].kind,
                                   .saving_s = MAX(in_rank_s, in_job_s),
                                   .fix = balancing_of(findings, &construct->site)});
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
    const double saving_s = culprit ? delay_s(findings, culprit, blame->whole_s)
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
        put_share_of_waiting(findings, blame->caused_s);
        buffer_format(&findings->text, ": threads queue while another holds it, ");
        put_activity(findings, culprit);
        buffer_format(&findings->text, ". Shortening it, by doing that work outside it,");
        LIST_ADD(findings->arena, findings->explained, culprit);
        add_advice_on(findings, culprit,
                      (struct finding){.kind = "contention", .saving_s = saving_s});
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

void add_constructs(struct findings *findings)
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

/* The runtime's own time, where the work between its calls is short. */
struct overhead {
    double seconds;
    const struct construct_summary *largest;
};

static struct overhead overhead_of_regions(const struct findings *findings)
{
    struct overhead found = {0};
    LIST_EACH (construct, findings->summary->constructs) {
        const double own_s = construct->total_s - construct->wait_s;
        const double short_s =
            MAX_SHORT_WORK_S * (double)construct->count * findings->workers / findings->ranks;
        if (is_lock(construct) || construct->work_s > short_s || own_s > short_s)
            continue;
        found.seconds += own_s / findings->workers;
        if (!found.largest || own_s > found.largest->total_s - found.largest->wait_s)
            found.largest = construct;
    }
    return found;
}

/* Making a task is no recorded call, so its cost is known only from the samples. */
static struct overhead overhead_of_tasks(const struct findings *findings)
{
    const struct pop_factors *factors = &findings->summary->efficiency.factors;
    struct overhead found = {0};
    LIST_EACH (construct, findings->summary->constructs) {
        const double short_s = MAX_SHORT_WORK_S * (double)construct->count;
        if (!is_named(construct->site.call, CALL_OMP_TASK) || construct->work_s > short_s)
            continue;
        found.seconds += short_s / findings->workers;
        if (!found.largest || construct->count > found.largest->count)
            found.largest = construct;
    }
    found.seconds =
        MIN(found.seconds, (1 - factors->thread_synchronisation) * factors->mpi * findings->wall_s);
    return found;
}

void add_tiny_constructs(struct findings *findings)
{
    const struct overhead regions = overhead_of_regions(findings);
    const struct overhead tasks = overhead_of_tasks(findings);
    const bool is_of_tasks =
        tasks.largest && (!regions.largest || tasks.largest->count >= regions.largest->count);
    const struct overhead overhead = is_of_tasks ? tasks : regions;
    const struct construct_summary *largest = overhead.largest;
    if (!largest || !(overhead.seconds > MIN_OVERHEAD_SHARE * findings->wall_s))
        return;
    const char *noun = is_named(largest->site.call, CALL_OMP_PARALLEL)
                           ? "parallel regions are tiny. The one"
                           : "barriers follow closely. The one";
    buffer_format(&findings->text, "The OpenMP runtime takes %.0f%% of the threads' time, since ",
                  100 * overhead.seconds / findings->wall_s);
    put_construct(findings, is_of_tasks ? "tasks are tiny. The one" : noun, &largest->site);
    buffer_format(&findings->text, " runs %s times, for %s of work each. %s",
                  figure_count((double)largest->count).text,
                  figure_duration(largest->work_s / (double)MAX(largest->count, 1)).text,
                  is_of_tasks ? "Making them larger"
                              : "Merging them, or moving the parallelism to an outer loop,");
    add_advice(findings, (struct finding){.kind = "tiny_regions",
                                          .name = largest->site.code.function,
                                          .saving_s = overhead.seconds});
}
