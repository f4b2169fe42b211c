#include "output/report/findings.h"

#include <string.h>

#include "analysis/model/stand_ins.h"
#include "analysis/summary/run_shares.h"
#include "output/common/figures.h"
#include "output/report/labels.h"

#define MIN_MPI_SHARE 0.1
#define MIN_QUEUED_IN_MPI_SHARE 0.2
#define HEALTHY_EFFICIENCY 0.9

void add_finding(struct findings *findings, double saving_s, const char *name,
                 const struct blame_summary *culprit)
{
    struct finding finding = {arena_text(findings->arena, buffer_text(&findings->text)),
                              arena_text_or_null(findings->arena, name), saving_s};
    if (culprit) {
        finding.ranks = culprit->ranks;
        finding.worst = culprit->worst;
    }
    LIST_ADD(findings->arena, findings->summary->findings, finding);
    buffer_clear(&findings->text);
}

static bool is_half_traced(const struct run_summary *summary)
{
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

/* Whether ranks that had no core while they were in MPI could account for this much time in it. */
static bool lack_cores_in_mpi(const struct findings *findings, double time_s, double *share)
{
    double queued_ns = 0;
    double mpi_ns = 0;
    ARRAY_EACH (const struct rank_row, row, &findings->facts->ranks) {
        queued_ns += (double)row->queued_in_mpi_ns;
        mpi_ns += (double)row->mpi_ns;
    }
    *share = queued_ns / MAX(mpi_ns, 1);
    return *share >= MIN_QUEUED_IN_MPI_SHARE && queued_ns / (double)NS_PER_S >= time_s / 2;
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
    if (calls < 2 || !*place_label(&costliest->site.code, &findings->pool))
        return;
    buffer_format(&findings->text, " Its costliest site, %s, has %s calls",
                  place_label(&costliest->site.code, &findings->pool), figure_count(calls).text);
    if (bytes > 0)
        buffer_format(&findings->text, " that send %s on average",
                      figure_bytes(bytes / calls).text);
    buffer_format(&findings->text, ".");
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
        blind_seconds(findings) > time_s / 2 || strcmp(name, NAME_UNRETURNED) == 0)
        return;
    double queued_share;
    buffer_format(&findings->text,
                  "%s takes %s of the critical path without waiting for a late rank.", name,
                  figure_duration(time_s).text);
    if (lack_cores_in_mpi(findings, time_s, &queued_share)) {
        buffer_format(
            &findings->text,
            " For %.0f%% of their time in MPI, something else has the ranks' cores, so the "
            "call may not be at fault. Free cores would save at most that time.",
            100 * queued_share);
    } else {
        buffer_format(&findings->text, " Fewer or cheaper calls would save at most that time.");
        put_costliest_site(findings, name);
    }
    add_finding(findings, time_s, name, NULL);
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
    add_finding(findings, NO_NUMBER, NULL, NULL);
    return true;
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
    else if (is_half_traced(findings->summary))
        buffer_format(&findings->text, "Some ranks were paused while others were not. Waits for "
                                       "those ranks count as time in MPI calls.");
    else if (findings->summary->findings.count)
        return;
    else if (summary_wait_share(findings->summary) < 0)
        buffer_format(&findings->text, "Next to nothing was recorded.");
    else if (efficiency >= HEALTHY_EFFICIENCY)
        buffer_format(&findings->text, "The run is healthy: its ranks compute %.0f%% of the time.",
                      100 * efficiency);
    else
        buffer_format(&findings->text, "No single cause of lost time stands out.");
    if (blind_seconds(findings) > MIN_MPI_SHARE * findings->wall_s)
        buffer_format(&findings->text,
                      " Waits for a rank whose trace ends sooner count as time in MPI calls.");
    add_finding(findings, NO_NUMBER, NULL, NULL);
}

static double saving_of(const void *finding)
{
    return ((const struct finding *)finding)->saving_s;
}

void findings_add(struct run_summary *summary, const struct run_facts *facts, struct arena *arena)
{
    if (!facts->has_causes)
        return;
    struct findings findings = {summary, facts, arena, .ranks = (double)facts_working_ranks(facts),
                                .wait_s = summary_wait_seconds(summary)};
    LIST_OPEN(summary->findings);
    ARRAY_EACH (const struct rank_row, row, &facts->ranks) {
        findings.workers += (double)row->workers;
        findings.wall_s = MAX(findings.wall_s, (double)row->traced_ns / (double)NS_PER_S);
    }
    findings.workers = MAX(findings.workers, 1);
    if (!summary_misses_calls(summary) && !doubt_clocks(&findings)) {
        add_culprits(&findings);
        add_costly_call(&findings);
        LIST_SORT(arena, summary->findings, saving_of);
    }
    add_verdict(&findings);

    buffer_free(&findings.text);
    pool_free(&findings.pool);
}
