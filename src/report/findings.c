/* The few things most worth fixing, in sentences, each with the run time that it may save. */

#include <string.h>

#include "analysis/activities.h"
#include "analysis/functions.h"
#include "analysis/slow_host.h"
#include "report/figures.h"
#include "report/json_parts.h"
#include "report/labels.h"
#include "report/text_causes.h"
#include "util/common.h"

#define MOST_CULPRITS 3
#define LEAST_SAVING_SHARE 0.02 /* Of the run's length. */
#define LEAST_MPI_SHARE 0.1
#define LEAST_SAMPLES 10
#define LEAST_QUEUED_SHARE 0.7
#define HEALTHY_EFFICIENCY 0.9
#define WHOLE_SHARE 0.9995

struct findings {
    const json_t *root;
    const struct summary *summary;
    double wall_s; /* Of the part that was traced. */
    double ranks, wait_s;
    double workers; /* The threads among which work can be balanced. */
    json_t *rows;
    struct buffer text;
    struct pool pool;
};

/* Takes the text so far. A negative saving is not known. `name` is what to fix, and `culprit` the
 * row of `blame` that shows where. Both may be NULL. */
static void add_finding(struct findings *findings, double saving_s, const char *name,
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

static const json_t *row_of_function(const json_t *root, const char *name)
{
    size_t index;
    json_t *row;
    json_array_foreach (json_at(root, "functions"), index, row)
        if (strcmp(json_text_at(row, "name"), name) == 0)
            return row;
    return NULL;
}

/* How much longer the blamed ranks spend in the function than the others, on average. */
static double extra_seconds(const struct findings *findings, const json_t *culprit)
{
    const char *name = json_text_at(culprit, "function");
    const json_t *function = row_of_function(findings->root, name);
    const json_t *ranks = json_at(culprit, "ranks");
    const double count = (double)json_array_size(ranks);
    double own_s = 0;
    size_t index;
    json_t *rank;
    json_array_foreach (ranks, index, rank) {
        struct tally_row names = {.kind = TALLY_RANK_ACTIVITIES, .name = name};
        names.number = (uint64_t)json_integer_value(rank);
        const struct tally_row *row = tally_find(&findings->summary->causes, names);
        own_s += row ? (double)row->total_ns / (double)NS_PER_S : 0;
    }
    if (!function || count >= findings->ranks)
        return 0;
    return own_s / count - (json_number_at(function, "self_s") - own_s) / (findings->ranks - count);
}

/* Whether these ranks' time off the CPU was mostly spent waiting for a core. */
static bool lack_cores(const struct findings *findings, const json_t *ranks)
{
    double queued_s = 0;
    double off_cpu_s = 0;
    size_t index;
    json_t *number;
    json_array_foreach (ranks, index, number) {
        const json_t *rank =
            json_array_get(json_at(findings->root, "ranks"), (size_t)json_integer_value(number));
        queued_s += json_number_at(rank, "queued_s");
        off_cpu_s += json_number_at(rank, "off_cpu_s");
    }
    return queued_s > LEAST_QUEUED_SHARE * off_cpu_s;
}

static void put_activity(struct findings *findings, const json_t *culprit)
{
    const char *name = json_text_at(culprit, "function");
    const json_t *function = row_of_function(findings->root, name);
    struct buffer *text = &findings->text;
    if (strcmp(name, FUNCTION_OFF_CPU) == 0)
        buffer_format(text, "off the CPU (%s)",
                      lack_cores(findings, json_at(culprit, "ranks"))
                          ? "ready to run, while something else has the core"
                          : "asleep, in I/O, or waiting for a child process");
    else if (strcmp(name, ACTIVITY_UNSAMPLED_NAME) == 0 ||
             (json_at(function, "module") && json_number_at(function, "samples") < LEAST_SAMPLES))
        buffer_format(text, "in code that has too few samples to be named");
    else {
        buffer_format(text, "in %s", function_label(culprit, &findings->pool));
        return;
    }
    if (json_at(culprit, "region"))
        buffer_format(text, " in region %s", json_text_at(culprit, "region"));
}

static void add_culprit(struct findings *findings, const json_t *culprit, double saving_s)
{
    struct buffer *text = &findings->text;
    const json_t *ranks = json_at(culprit, "ranks");
    const bool one = json_array_size(ranks) == 1;
    const double extra_s = extra_seconds(findings, culprit);
    put_ranks(ranks, "Rank", text);
    buffer_format(text, " cause%s %.0f%% of the waiting: %s ", one ? "s" : "",
                  100 * json_number_at(culprit, "ranks_caused_wait_s") / findings->wait_s,
                  one ? "it" : "they");
    if (extra_s > saving_s / 2)
        buffer_format(text, "spend%s %s more than the others ", one ? "s" : "",
                      figure_duration(extra_s).text);
    else
        buffer_format(text,
                      one ? "is late because of time " : "are late in turn, because of time ");
    put_activity(findings, culprit);
    const json_t *site = json_at(culprit, "waiting_in");
    if (json_at(site, "call"))
        buffer_format(text, ". The others wait in %s", json_text_at(site, "call"));
    if (json_at(site, "line"))
        buffer_format(text, " (%s:%.0f)", path_base(json_text_at(site, "file")),
                      json_number_at(site, "line"));
    const bool crowded = strcmp(json_text_at(culprit, "function"), FUNCTION_OFF_CPU) == 0 &&
                         lack_cores(findings, ranks);
    buffer_format(text, ". %s would save about %s.",
                  crowded ? "A core for each rank" : "Balancing it",
                  figure_duration(saving_s).text);
    add_finding(findings, saving_s, json_text_at(culprit, "function"), culprit);
}

/* Time in MPI calls and in the profiler cannot be moved to other ranks. */
static bool can_be_balanced(const char *name)
{
    if (name[0] == '[')
        return strcmp(name, FUNCTION_OFF_CPU) == 0 || strcmp(name, ACTIVITY_UNSAMPLED_NAME) == 0 ||
               strstr(name, " runtime]");
    return strncmp(name, "MPI_", strlen("MPI_")) != 0;
}

/* Work that is spread evenly takes the waiting that it caused from every rank in equal parts. */
static void add_culprits(struct findings *findings)
{
    const double least_s = LEAST_SAVING_SHARE * findings->wall_s;
    const struct slow_host host = find_slow_host(findings->summary);
    double saving_s = (double)host.caused_wait_ns / (double)NS_PER_S / findings->workers;
    if (host.name && saving_s > least_s) {
        buffer_format(
            &findings->text,
            "The ranks on %s%s%s%s cause %.0f%% of the waiting: every main function takes at "
            "least %.1f times as long there. Either the hardware is slow, or its ranks "
            "have more of all work. Evening it out would save about %s.",
            *host.socket ? "socket " : "", host.socket, *host.socket ? " of " : "", host.name,
            100 * saving_s * findings->workers / findings->wait_s, host.factor,
            figure_duration(saving_s).text);
        add_finding(findings, saving_s, host.name,
                    json_array_get(json_at(findings->root, "blame"), 0));
        return;
    }
    for (size_t i = 0; i < MOST_CULPRITS; i++) {
        const json_t *culprit = json_array_get(json_at(findings->root, "blame"), i);
        saving_s = json_number_at(culprit, "caused_wait_s") / findings->workers;
        if (saving_s > least_s && can_be_balanced(json_text_at(culprit, "function")))
            add_culprit(findings, culprit, saving_s);
    }
}

static bool is_half_traced(const json_t *root)
{
    const double half = json_number_at(root, "messages.half_traced") +
                        json_number_at(root, "collectives.half_traced");
    return half > LEAST_MPI_SHARE * (json_number_at(root, "messages.linked") +
                                     json_number_at(root, "collectives.instances"));
}

static void add_costly_call(struct findings *findings)
{
    const json_t *call = json_array_get(json_at(findings->root, "critical_path.calls"), 0);
    double time_s = json_number_at(call, "time_s");
    /* A wait for a rank that was not tracing looks like the call's own cost. */
    if (time_s <= LEAST_MPI_SHARE * findings->wall_s || is_half_traced(findings->root))
        return;
    const char *name = json_text_at(call, "name");
    buffer_format(&findings->text,
                  "%s takes %s of the critical path without waiting for a late rank. Fewer or "
                  "cheaper calls would save up to that.",
                  name, figure_duration(time_s).text);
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
        findings->wait_s <= LEAST_SAVING_SHARE * findings->wall_s * findings->ranks ||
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
    double traced_ns = 0;
    double recorded_ns = 0;
    ARRAY_EACH (const struct rank_row, row, &findings->summary->ranks) {
        whole &= row->whole != 0;
        traced_ns += (double)row->traced_ns;
        recorded_ns += (double)(row->wall_ns - row->paused_ns);
    }
    if (!whole)
        buffer_format(&findings->text, "The trace does not cover the whole run. Waits and their "
                                       "causes are those of the part that it covers.");
    else if (traced_ns < WHOLE_SHARE * recorded_ns)
        buffer_format(
            &findings->text,
            "The trace covers %.3g%% of the run. Waits and their causes are those of that part.",
            100 * traced_ns / recorded_ns);
    else if (is_half_traced(findings->root))
        buffer_format(&findings->text, "Some ranks were paused while others were not. Waits for "
                                       "those ranks count as time in MPI calls.");
    else if (json_array_size(findings->rows))
        return;
    else if (efficiency >= HEALTHY_EFFICIENCY)
        buffer_format(&findings->text, "The run is healthy: its ranks compute %.0f%% of the time.",
                      100 * efficiency);
    else
        buffer_format(&findings->text, "No single cause of lost time stands out.");
    add_finding(findings, -1, NULL, NULL);
}

void json_add_findings(json_t *root, const struct summary *summary)
{
    if (!summary->has_causes)
        return;
    struct findings findings = {root, summary, .ranks = (double)summary->ranks.count,
                                .wait_s = summary_wait_seconds(root), .rows = json_array()};
    ARRAY_EACH (const struct rank_row, row, &summary->ranks) {
        findings.workers += row->readable ? (double)row->workers : 1;
        findings.wall_s = GREATER(findings.wall_s, (double)row->traced_ns / (double)NS_PER_S);
    }
    findings.workers = GREATER(findings.workers, 1);
    if (!doubt_clocks(&findings)) {
        add_culprits(&findings);
        add_costly_call(&findings);
        json_sort_by(findings.rows, "saving_s");
    }
    add_verdict(&findings);
    json_object_set_new(root, "findings", findings.rows);
    buffer_free(&findings.text);
    pool_free(&findings.pool);
}
