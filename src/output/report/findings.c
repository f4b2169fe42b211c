#include "output/report/findings.h"

#include <string.h>

#include "analysis/model/stand_ins.h"
#include "output/report/figures.h"
#include "output/report/json_parts.h"
#include "output/report/labels.h"
#include "output/report/run_shares.h"
#include "util/common.h"

#define MIN_MPI_SHARE 0.1
#define MIN_QUEUED_IN_MPI_SHARE 0.2
#define HEALTHY_EFFICIENCY 0.9

void add_finding(struct findings *findings, double saving_s, const char *name,
                 const json_t *culprit)
{
    json_t *row =
        json_row("findings", json_pack("[oooO?]", json_from_text(buffer_text(&findings->text)),
                                       saving_s < 0 ? json_null() : json_real(saving_s),
                                       json_from_text_or_null(name), json_at(culprit, "ranks")));
    json_t *worst = json_at(culprit, "worst");
    json_object_set(row, "worst", worst ? worst : json_null());
    json_array_append_new(findings->rows, row);
    buffer_clear(&findings->text);
}

static bool is_half_traced(const json_t *root)
{
    const double half = json_number_at(root, "messages.half_traced") +
                        json_number_at(root, "collectives.half_traced");
    return half > MIN_MPI_SHARE * (json_number_at(root, "messages.linked") +
                                   json_number_at(root, "collectives.instances"));
}

/* For how long some rank was traced while another's trace had ended, or is missing. */
static double blind_seconds(const struct findings *findings)
{
    double min_s = findings->wall_s;
    ARRAY_EACH (const struct rank_row, row, &findings->summary->ranks)
        if (!row->whole || !row->traced_to_end)
            min_s = MIN(min_s, (double)row->traced_ns / (double)NS_PER_S);
    return findings->wall_s - min_s;
}

/* Whether ranks that had no core while they were in MPI could account for this much time in it. */
static bool lack_cores_in_mpi(const struct findings *findings, double time_s, double *share)
{
    double queued_ns = 0;
    double mpi_ns = 0;
    ARRAY_EACH (const struct rank_row, row, &findings->summary->ranks) {
        queued_ns += (double)row->queued_in_mpi_ns;
        mpi_ns += (double)row->mpi_ns;
    }
    *share = queued_ns / MAX(mpi_ns, 1);
    return *share >= MIN_QUEUED_IN_MPI_SHARE && queued_ns / (double)NS_PER_S >= time_s / 2;
}

static double unwaited_s(const json_t *site)
{
    return json_number_at(site, "total_s") - json_number_at(site, "wait_s");
}

static void put_costliest_site(struct findings *findings, const char *call)
{
    const json_t *costliest = NULL;
    size_t index;
    json_t *site;
    json_array_foreach (json_at(findings->root, "sites"), index, site)
        if (strcmp(json_text_at(site, "call"), call) == 0 &&
            (!costliest || unwaited_s(site) > unwaited_s(costliest)))
            costliest = site;
    const double calls = json_number_at(costliest, "calls");
    const double bytes = json_number_at(costliest, "bytes");
    if (calls < 2 || !*place_label(costliest, &findings->pool))
        return;
    buffer_format(&findings->text, " Its costliest site, %s, has %s calls",
                  place_label(costliest, &findings->pool), figure_count(calls).text);
    if (bytes > 0)
        buffer_format(&findings->text, " that send %s on average",
                      figure_bytes(bytes / calls).text);
    buffer_format(&findings->text, ".");
}

static void add_costly_call(struct findings *findings)
{
    const json_t *call = json_array_get(json_at(findings->root, "critical_path.calls"), 0);
    const double time_s = json_number_at(call, "time_s");
    const char *name = json_text_at(call, "name");
    /* A wait for a rank that was not tracing looks like the call's own cost. */
    if (time_s <= MIN_MPI_SHARE * findings->wall_s || is_half_traced(findings->root) ||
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
            "call may not be at fault. Free cores would save up to that.",
            100 * queued_share);
    } else {
        buffer_format(&findings->text, " Fewer or cheaper calls would save up to that.");
        put_costliest_site(findings, name);
    }
    add_finding(findings, time_s, name, NULL);
}

/* Each wait may be wrong by the error between two clocks. */
static bool doubt_clocks(struct findings *findings)
{
    const json_t *error = json_at(findings->root, "clock.max_error_s");
    double waits = 0;
    TALLY_EACH (row, &findings->summary->causes, TALLY_WAIT_PATHS)
        waits += (double)row->calls;
    if (json_number_at(findings->root, "clock.domains") < 2 ||
        findings->wait_s <= MIN_SAVING_SHARE * findings->wall_s * findings->ranks ||
        (error && waits * json_number_value(error) < findings->wait_s))
        return false;
    buffer_format(&findings->text,
                  "The average wait is %s and the error between the nodes' clocks is %s, so no "
                  "cause is named.",
                  figure_duration(findings->wait_s / waits).text,
                  error ? figure_duration(json_number_value(error)).text : "not known");
    add_finding(findings, -1, NULL, NULL);
    return true;
}

static void add_verdict(struct findings *findings)
{
    double efficiency = json_number_at(findings->root, "efficiency.parallel");
    bool whole = true;
    const double traced = summary_traced_share(findings->root);
    ARRAY_EACH (const struct rank_row, row, &findings->summary->ranks)
        whole &= row->whole != 0;
    if (summary_misses_calls(findings->root))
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
    else if (is_half_traced(findings->root))
        buffer_format(&findings->text, "Some ranks were paused while others were not. Waits for "
                                       "those ranks count as time in MPI calls.");
    else if (json_array_size(findings->rows))
        return;
    else if (summary_wait_share(findings->root) < 0)
        buffer_format(&findings->text, "Next to nothing was recorded.");
    else if (efficiency >= HEALTHY_EFFICIENCY)
        buffer_format(&findings->text, "The run is healthy: its ranks compute %.0f%% of the time.",
                      100 * efficiency);
    else
        buffer_format(&findings->text, "No single cause of lost time stands out.");
    if (blind_seconds(findings) > MIN_MPI_SHARE * findings->wall_s)
        buffer_format(&findings->text,
                      " Waits for a rank whose trace ends sooner count as time in MPI calls.");
    add_finding(findings, -1, NULL, NULL);
}

void json_add_findings(json_t *root, const struct summary *summary)
{
    if (!summary->has_causes)
        return;
    struct findings findings = {root, summary, .ranks = (double)summary_working_ranks(summary),
                                .wait_s = summary_wait_seconds(root), .rows = json_array()};
    ARRAY_EACH (const struct rank_row, row, &summary->ranks) {
        findings.workers += (double)row->workers;
        findings.wall_s = MAX(findings.wall_s, (double)row->traced_ns / (double)NS_PER_S);
    }
    findings.workers = MAX(findings.workers, 1);
    if (!summary_misses_calls(root) && !doubt_clocks(&findings)) {
        add_culprits(&findings);
        add_costly_call(&findings);
        json_sort_by(findings.rows, "saving_s");
    }
    add_verdict(&findings);
    json_object_set_new(root, "findings", findings.rows);
    buffer_free(&findings.text);
    pool_free(&findings.pool);
}
