#include "output/report/json.h"

#include <string.h>
#include <time.h>

#include "output/report/json_parts.h"
#include "output/report/json_values.h"
#include "util/common.h"

static json_t *rank_values(const struct summary *summary, const struct rank_row *row)
{
    int64_t finalize_ns =
        summary->wall_ns - timeline_ns(&summary->timeline, row->rank, row->end_ticks);
    if (!row->readable)
        return VALUES(json_from_count(row->rank));
    return VALUES(
        json_from_count(row->rank), json_from_text(row->host), json_from_text_or_null(row->cpus),
        NS(row->wall_ns), NS(row->mpi_ns), json_null(), json_from_text_or_null(row->last_call),
        json_from_peer_or_tag(row->last_peer), json_from_peer_or_tag(row->last_tag),
        *row->last_call ? json_boolean(row->last_returned) : json_null(),
        json_from_text_or_null(row->cores), json_from_text_or_null(row->packages),
        json_from_text_or_null(row->numa_nodes), *row->cores ? json_boolean(!row->unbound) : NULL,
        json_from_text(row->program), json_from_count(row->threads), json_from_count(row->calls),
        NS(row->before_init_ns), NS(row->init_ns), json_seconds_if(row->sampled, row->off_cpu_ns),
        NS(row->polling_ns),
        json_seconds_if(row->whole && !row->ends_paused, (uint64_t)MAX(finalize_ns, 0)),
        json_seconds_if(row->last_call_ns, row->last_call_ns),
        json_count_if(row->peak_memory_bytes, row->peak_memory_bytes), NS(row->paused_ns),
        NS(row->traced_ns), json_seconds_if(row->sampled, row->queued_ns),
        json_from_count(row->workers), json_from_count(row->events));
}

static json_t *time_of_day(int64_t real_ns)
{
    char formatted[32] = "";
    struct tm parts;
    if (gmtime_r(&(time_t){real_ns / NS_PER_S}, &parts))
        strftime(formatted, sizeof formatted, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return json_from_text(formatted);
}

/* The share of the ranks' time. Null unless every rank has an estimate. */
static json_t *recording_cost(const struct summary *summary)
{
    double cost_ns = 0;
    double wall_ns = 0;
    ARRAY_EACH (const struct rank_row, row, &summary->ranks) {
        if (!row->cost_ns)
            return NULL;
        cost_ns += (double)row->cost_ns;
        wall_ns += (double)row->wall_ns;
    }
    return json_real(cost_ns / wall_ns);
}

static json_t *run_object(const struct summary *summary)
{
    const struct process_record *process = &summary->process;
    struct rank_row slowest = {0};
    int64_t started_ns = INT64_MAX;
    bool complete = true;
    bool missed_calls = false;

    ARRAY_EACH (const struct rank_row, row, &summary->ranks) {
        if (row->before_init_ns + row->init_ns > slowest.before_init_ns + slowest.init_ns)
            slowest = *row;
        if (row->readable)
            started_ns = MIN(started_ns, row->started_real_ns);
        complete &= row->whole != 0;
        missed_calls |= row->misses_calls != 0;
    }
    return json_object_of(
        "program command job_id mpi_library started ranks startup_s wall_s complete "
        "missed_calls before_init_s init_s mode linked recording_cost",
        VALUES(json_from_text(process->program), json_from_text(process->command),
               json_from_text(process->job_id), json_from_text(process->mpi_library),
               time_of_day(started_ns), json_from_count(summary->ranks.count),
               NS(slowest.before_init_ns + slowest.init_ns), NS(summary->wall_ns),
               json_boolean(complete), json_boolean(missed_calls), NS(slowest.before_init_ns),
               NS(slowest.init_ns),
               json_from_text(summary_is_traced(summary) ? "trace" : "profile"),
               json_boolean(summary->linked), recording_cost(summary)));
}

static void add_links(json_t *root, const struct summary *summary)
{
    const struct message_counts *messages = &summary->counts.messages;
    const struct instance_counts *collectives = &summary->counts.collectives;
    json_object_set_new(
        root, "messages",
        json_object_of(
            "linked unmatched_sends unmatched_receives ambiguous bytes leaving entering "
            "half_traced",
            VALUES(json_from_count(messages->linked), json_from_count(messages->unmatched_sends),
                   json_from_count(messages->unmatched_receives),
                   json_from_count(messages->ambiguous), json_from_count(messages->linked_bytes),
                   json_from_count(messages->leaving), json_from_count(messages->entering),
                   json_from_count(messages->half_traced))));
    json_object_set_new(root, "collectives",
                        json_object_of("instances incomplete mismatched half_traced",
                                       VALUES(json_from_count(collectives->instances),
                                              json_from_count(collectives->incomplete),
                                              json_from_count(collectives->mismatched),
                                              json_from_count(collectives->half_traced))));
    json_t *pairs = json_array();
    ARRAY_EACH (const struct pair, pair, &summary->pairs)
        json_array_append_new(
            pairs, json_row("pairs",
                            VALUES(json_from_count(pair->sender), json_from_count(pair->receiver),
                                   json_from_count(pair->messages), json_from_count(pair->bytes))));
    json_object_set_new(root, "pairs", pairs);
}

json_t *summary_to_json(struct summary *summary)
{
    static const char *const not_yet_known[] = {
        "messages",    "collectives", "pairs",         "efficiency",       "waits",
        "blame",       "findings",    "critical_path", "deadlock",         "wait_paths",
        "utilization", "clusters",    "notes",         "phase_activities", "live",
    };
    json_t *root =
        json_object_of("schema run", VALUES(json_from_count(SUMMARY_SCHEMA), run_object(summary)));
    json_t *ranks = json_array();
    uint64_t readable = 0;
    ARRAY_EACH (const struct rank_row, row, &summary->ranks) {
        json_array_append_new(ranks, json_row("ranks", rank_values(summary, row)));
        readable += row->readable;
    }
    json_object_set_new(root, "ranks", ranks);
    json_add_totals(root, summary, readable);
    for (size_t i = 0; i < COUNT_OF(not_yet_known); i++)
        json_object_set_new(root, not_yet_known[i], json_null());
    if (summary->linked)
        add_links(root, summary);

    int64_t error_ns = summary->timeline.max_error_ns;
    json_object_set_new(root, "clock",
                        json_object_of("domains max_error_s repaired source",
                                       VALUES(json_from_count(summary->timeline.domains.count),
                                              json_seconds_if(error_ns >= 0, (uint64_t)error_ns),
                                              json_count_if(summary->linked, summary->repaired),
                                              json_from_text(summary->process.clock_name))));
    json_add_efficiency(root, summary);
    json_add_waits(root, summary);
    json_add_causes(root, summary);
    json_add_activity(root, summary);
    json_add_annotations(root, summary);
    json_add_findings(root, summary);
    json_t *warnings = json_array();
    struct array texts = warnings_texts(&summary->warnings);
    ARRAY_EACH (const char *, warning, &texts)
        json_array_append_new(warnings, json_from_text(*warning));
    array_free(&texts);
    json_object_set_new(root, "warnings", warnings);
    return root;
}

bool summary_has_events(const json_t *summary)
{
    return strcmp(json_text_at(summary, "run.mode"), "profile") != 0;
}
