#include "output/report/findings.h"

#include <string.h>

#include "analysis/model/stand_ins.h"
#include "analysis/summary/build.h"
#include "analysis/summary/run_shares.h"
#include "output/common/figures.h"
#include "output/report/context_words.h"
#include "output/report/labels.h"

#define MIN_MPI_SHARE 0.1
#define HEALTHY_EFFICIENCY 0.9
#define MIN_PART_OF_BOUND 0.05
#define MIN_PATH_SHARE 0.002 /* For a function to be looked at. */
#define MAX_SET_UP_CALLS 10  /* For each rank. */
#define MAX_SET_UP_SECONDS 0.1
#define WOULD_SAVE " would save "

static void add_finding(struct findings *findings, struct finding finding)
{
    finding.text = arena_text(findings->arena, buffer_text(&findings->text));
    finding.name = arena_text_or_null(findings->arena, finding.name);
    finding.fix.name = arena_text_or_null(findings->arena, finding.fix.name);
    LIST_ADD(findings->arena, findings->summary->findings, finding);
    buffer_clear(&findings->text);
}

void add_advice(struct findings *findings, struct finding finding)
{
    buffer_format(&findings->text, WOULD_SAVE "at most %s.",
                  figure_duration(finding.saving_s).text);
    finding.is_bound = TRUTH_YES;
    add_finding(findings, finding);
}

void add_advice_on(struct findings *findings, const struct blame_summary *culprit,
                   struct finding finding)
{
    finding.name = group_name(culprit->group);
    finding.ranks = culprit->ranks;
    finding.worst = culprit->worst;
    add_advice(findings, finding);
}

void put_share_of_waiting(struct findings *findings, double caused_s)
{
    buffer_format(&findings->text, "%.0f%% of the waiting",
                  100 * MIN(caused_s / findings->wait_s, 1));
}

void add_remark(struct findings *findings, const char *kind)
{
    add_finding(findings, (struct finding){.kind = kind, .saving_s = NO_NUMBER});
}

/* Where ranks take turns because each needs the result of the one before, there is nothing to
 * balance, and only the bound is known. */
void finding_take_prediction(struct finding *finding, double saving_s, struct arena *arena)
{
    const char *end = NULL;
    for (const char *next = finding->text; (next = strstr(next, WOULD_SAVE)); next++)
        end = next;
    if (!end ||
        (strcmp(or_empty(finding->kind), KIND_TURNS) == 0 && saving_s < finding->saving_s / 2)) {
        finding->fix = (struct finding_fix){0};
        return;
    }
    const char *saving =
        saving_s > MIN_PART_OF_BOUND * finding->saving_s
            ? pool_format(&arena->texts, "about %s", figure_duration(saving_s).text)
            : "next to nothing, since other delays would take its place";
    finding->text = pool_format(&arena->texts, "%.*s" WOULD_SAVE "%s.", (int)(end - finding->text),
                                finding->text, saving);
    finding->saving_s = MAX(saving_s, 0);
    finding->is_bound = TRUTH_NO;
}

static double saving_of(const void *row)
{
    const struct finding *finding = row;
    return is_known(finding->saving_s) ? finding->saving_s : -1;
}

void findings_sort(struct run_summary *summary, struct arena *arena)
{
    LIST_SORT(arena, summary->findings, saving_of);
}

static bool is_half_traced(const struct run_summary *summary)
{
    if (summary->estimate.known)
        return summary_unmeasured_share(summary) > MIN_SAVING_SHARE;
    const int64_t half = summary->messages.half_traced + summary->collectives.half_traced;
    return (double)half >
           MIN_MPI_SHARE * (double)(summary->messages.linked + summary->collectives.instances);
}

/* For how long some rank was traced while another's trace had ended, or is missing. */
static double blind_seconds(const struct findings *findings)
{
    double min_s = findings->wall_s;
    ARRAY_EACH (const struct rank_row, row, &findings->facts->ranks)
        if (!row->whole || !row->traced_to_end)
            min_s = MIN(min_s, (double)row->traced_ns / (double)NS_PER_S);
    return findings->wall_s - min_s;
}

static double unwaited_s(const struct site_summary *site)
{
    return site->total_s - site->wait_s;
}

static void put_costliest_site(struct findings *findings, const char *call)
{
    const struct site_summary *costliest = NULL;
    LIST_EACH (site, findings->summary->sites)
        if (strcmp(site->site.call, call) == 0 &&
            (!costliest || unwaited_s(site) > unwaited_s(costliest)))
            costliest = site;
    if (!costliest)
        return;
    const double calls = (double)costliest->calls;
    const double bytes = (double)costliest->bytes;
    const struct call_place *site = &costliest->site;
    const char *place = place_label(&site->code, &findings->pool);
    if (site->called_from.function && (site->library || strstr(place, "+0x")))
        place = pool_format(&findings->pool, "under %s",
                            function_label(&site->called_from, &findings->pool));
    if (calls < 2 || !*place)
        return;
    buffer_format(&findings->text, " Its costliest site");
    if (!strstr(place, "+0x"))
        buffer_format(&findings->text, ", %s,", place);
    buffer_format(&findings->text, " has %s calls", figure_count(calls).text);
    if (bytes > 0)
        buffer_format(&findings->text, " that send %s on average",
                      figure_bytes(bytes / calls).text);
    buffer_format(&findings->text, ".");
}

/* A library loads its parts for files and windows when the first is made. In a short run that can
 * be a large share, which no change to the program would save. */
static bool is_set_up(const struct findings *findings, const char *name, double time_s)
{
    const bool opens = strcmp(name, "MPI_File_open") == 0 || strstr(name, "MPI_Win_create") ||
                       strstr(name, "MPI_Win_allocate");
    LIST_EACH (call, findings->summary->calls)
        if (opens && strcmp(call->name, name) == 0)
            return time_s < MAX_SET_UP_SECONDS &&
                   (double)call->calls < MAX_SET_UP_CALLS * findings->ranks;
    return false;
}

static void add_costly_call(struct findings *findings)
{
    if (!findings->summary->critical_path.calls.count)
        return;
    const struct path_part *call = findings->summary->critical_path.calls.rows;
    const double time_s = call->time_s;
    const char *name = call->code.function;
    /* A wait for a rank that was not tracing looks like the call's own cost. */
    if (time_s <= MIN_MPI_SHARE * findings->wall_s || is_half_traced(findings->summary) ||
        blind_seconds(findings) > time_s / 2 || strcmp(name, NAME_UNRETURNED) == 0 ||
        lack_cores_in_mpi(findings, time_s) || is_set_up(findings, name, time_s))
        return;
    buffer_format(&findings->text,
                  "%s takes %s of the critical path without waiting for a late rank.", name,
                  figure_duration(time_s).text);
    put_costliest_site(findings, name);
    buffer_format(&findings->text, " Fewer or cheaper calls");
    add_advice(findings, (struct finding){.kind = "costly_call", .name = name, .saving_s = time_s});
}

static void add_unclear_polling(struct findings *findings)
{
    const double share = summary_unclear_share(findings->summary);
    const struct unclear_poll_summary *loop = findings->summary->unclear_polls.rows;
    if (share < MIN_UNCLEAR_SHARE)
        return;
    buffer_format(
        &findings->text,
        "%.0f%% of the run is spent polling until something arrives, mostly with %s in %s. "
        "mpiprof cannot tell whether %s between the polls is work or only passes time, so "
        "it counts this as neither. If it passes time, use a blocking call there, and the "
        "report will say who keeps it waiting.",
        100 * share, loop->site.call, place_label(&loop->site.code, &findings->pool),
        loop->between ? loop->between : "the code");
    add_remark(findings, "polling");
}

/* Each wait may be wrong by the error between two clocks. */
static bool doubt_clocks(struct findings *findings)
{
    const double error_s = findings->summary->clock.max_error_s;
    double waits = 0;
    PROFILE_ROWS_EACH (row, &findings->facts->causes, ROW_WAIT_PATHS)
        waits += (double)row->calls;
    if (findings->summary->clock.domains < 2 ||
        findings->wait_s <= MIN_SAVING_SHARE * findings->wall_s * findings->ranks ||
        (is_known(error_s) && waits * error_s < findings->wait_s))
        return false;
    buffer_format(&findings->text,
                  "The average wait is %s and the error between the nodes' clocks is %s, so no "
                  "cause is named.",
                  figure_duration(findings->wait_s / waits).text,
                  is_known(error_s) ? figure_duration(error_s).text : "not known");
    add_remark(findings, "verdict");
    return true;
}

/* For a run without advice. Time outside MPI counts as useful in the efficiencies, even if it is
 * not spent computing. */
static void put_health(struct findings *findings, double efficiency)
{
    const struct path_part *largest = NULL;
    double idle_s = 0;
    LIST_EACH (part, findings->summary->critical_path.functions) {
        if (part->time_s < MIN_PATH_SHARE * findings->wall_s)
            continue;
        const enum activity_class class = class_of_activity(findings->summary, part->code.function);
        if (class != ACTIVITY_IS_OFF_CPU && class != ACTIVITY_IS_IO && class != ACTIVITY_IS_OPENMP)
            continue;
        largest = largest ? largest : part;
        idle_s += part->time_s;
    }
    const double balance = findings->summary->efficiency.factors.load_balance;
    const double idle = MIN(idle_s / findings->wall_s, 1);
    if (largest && idle > 1 - HEALTHY_EFFICIENCY) {
        const bool is_off_cpu = strcmp(largest->code.function, NAME_OFF_CPU) == 0;
        buffer_format(&findings->text,
                      "%.0f%% of the critical path is not "
                      "computing. Most of that is spent %s%s.",
                      100 * idle, is_off_cpu ? "off the CPU, such as asleep or in I/O" : "in ",
                      is_off_cpu ? "" : function_label(&largest->code, &findings->pool));
    } else if (efficiency * (1 - idle) >= HEALTHY_EFFICIENCY) {
        buffer_format(&findings->text, "The run is healthy: its ranks compute %.0f%% of the time.",
                      100 * efficiency * (1 - idle));
    } else if (balance < HEALTHY_EFFICIENCY &&
               summary_paused_share(findings->summary) > MIN_MPI_SHARE) {
        buffer_format(&findings->text,
                      "The recorded work is uneven, with a load balance of %.0f%%. The waiting for "
                      "it lies in the pauses, so record those too to see its cause.",
                      100 * balance);
    } else if (!findings->jittery || findings->jitter_s < findings->wait_s / 2) {
        buffer_format(&findings->text, "No single cause of lost time stands out.");
    }
}

static void add_verdict(struct findings *findings)
{
    double efficiency = findings->summary->efficiency.factors.parallel;
    bool whole = true;
    const double traced = summary_traced_share(findings->summary);
    ARRAY_EACH (const struct rank_row, row, &findings->facts->ranks)
        whole &= row->whole != 0;
    if (summary_misses_calls(findings->summary))
        buffer_format(&findings->text, "Some MPI calls were not recorded, so there is no verdict. "
                                       "Times in MPI and waits are those of the other calls.");
    else if (!whole)
        buffer_format(&findings->text, "The trace does not cover the whole run. Waits and their "
                                       "causes are those of the part that it covers.");
    else if (traced < 1)
        buffer_format(
            &findings->text,
            "The trace covers %.3g%% of the run. Waits and their causes are those of that part.",
            100 * traced);
    else if (is_half_traced(findings->summary) && findings->summary->estimate.known)
        buffer_format(&findings->text,
                      "The other sides of some calls were left out of the trace, so "
                      "their waits count as time in MPI calls.");
    else if (is_half_traced(findings->summary))
        buffer_format(&findings->text, "Some ranks were paused while others were not. Waits for "
                                       "those ranks count as time in MPI calls.");
    else if (findings->summary->findings.count)
        return;
    else if (summary_wait_share(findings->summary) < 0)
        buffer_format(&findings->text, "Next to nothing was recorded.");
    else
        put_health(findings, efficiency);
    if (blind_seconds(findings) > MIN_MPI_SHARE * findings->wall_s)
        buffer_format(&findings->text,
                      " Waits for a rank whose trace ends sooner count as time in MPI calls.");
    if (findings->text.size)
        add_remark(findings, "verdict");
}

void findings_add(struct run_summary *summary, const struct run_facts *facts, struct arena *arena)
{
    if (!facts->has_causes)
        return;
    struct findings findings = {summary, facts, arena, .ranks = (double)facts_working_ranks(facts),
                                .wait_s = summary_wait_seconds(summary)};
    findings.culprits = blame_of_culprits(facts, arena);
    LIST_OPEN(summary->findings);
    ARRAY_EACH (const struct rank_row, row, &facts->ranks) {
        findings.workers += (double)row->workers;
        findings.wall_s = MAX(findings.wall_s, (double)row->traced_ns / (double)NS_PER_S);
    }
    findings.workers = MAX(findings.workers, 1);
    const bool is_sound = !summary_misses_calls(summary) && !doubt_clocks(&findings);
    if (is_sound) {
        add_machine(&findings);
        add_farms(&findings);
        add_threads(&findings);
        add_culprits(&findings);
        add_costly_call(&findings);
        add_page_faults(&findings);
    }
    add_unclear_polling(&findings);
    add_verdict(&findings);
    add_jitter(&findings);
    if (is_sound)
        add_hot_spots(&findings);
    findings_sort(summary, arena);

    buffer_free(&findings.text);
    pool_free(&findings.pool);
}
