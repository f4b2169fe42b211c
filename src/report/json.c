#include "report/json.h"

#include <string.h>
#include <time.h>

#include "report/json_parts.h"
#include "util/common.h"

/* A list of the JSON. Each row gives its values in the order of the keys. */
struct list {
    const char *name, *keys;
    enum tally_kind kind;
    json_t *(*values)(const struct tally_row *row);
};

static json_t *count(uint64_t value)
{
    return json_integer((json_int_t)value);
}

static json_t *count_if(bool known, uint64_t value)
{
    return known ? count(value) : json_null();
}

static json_t *seconds_if(bool known, uint64_t ns)
{
    return known ? json_from_ns((double)ns) : json_null();
}

static json_t *mean(const struct tally_row *row)
{
    return row->calls ? json_from_ns((double)row->total_ns / (double)row->calls) : json_null();
}

static json_t *array_of(json_t *const *values, size_t length)
{
    json_t *array = json_array();
    for (size_t i = 0; i < length; i++)
        json_array_append_new(array, values[i] ? values[i] : json_null());
    return array;
}

#define VALUES(...)                                                                                \
    array_of((json_t *const[]){__VA_ARGS__}, sizeof((json_t *[]){__VA_ARGS__}) / sizeof(json_t *))
#define NS(value) json_from_ns((double)(value))
#define WORST " worst.rank worst.thread worst.start_s worst.end_s"
#define SPREAD " per_rank.min_s per_rank.mean_s per_rank.max_s per_rank.max_rank"

static json_t *call_values(const struct tally_row *row)
{
    return VALUES(json_from_text(row->name), count(row->calls), count(row->bytes),
                  NS(row->total_ns), mean(row), NS(row->min_ns), NS(row->max_ns));
}

static json_t *site_values(const struct tally_row *row)
{
    return VALUES(json_from_text(row->name), json_from_text(row->function),
                  json_from_text_or_null(row->file), count_if(row->line, row->line),
                  count(row->calls), NS(row->total_ns), json_null(), mean(row), count(row->bytes),
                  json_from_text_or_null(row->module), count_if(!row->line, row->number));
}

static json_t *region_values(const struct tally_row *row)
{
    return VALUES(json_from_text(row->name), count(row->calls), NS(row->total_ns), NS(row->self_ns),
                  mean(row));
}

static json_t *function_values(const struct tally_row *row)
{
    return VALUES(json_from_text(row->name), json_from_text_or_null(row->module), NS(row->self_ns),
                  NS(row->total_ns), count(row->calls), json_from_text_or_null(row->file),
                  count_if(row->line, row->line));
}

static json_t *off_cpu_values(const struct tally_row *row)
{
    return VALUES(json_from_text_or_null(row->name), json_from_text_or_null(row->after),
                  json_from_text_or_null(row->before), NS(row->total_ns));
}

static json_t *size_values(const struct tally_row *row)
{
    uint64_t least = row->number ? UINT64_C(1) << (LESSER(row->number, 62) - 1) : 0;
    return VALUES(count(least), count(least ? 2 * least - 1 : 0), count(row->calls),
                  count(row->bytes));
}

static json_t *communicator_values(const struct tally_row *row)
{
    return VALUES(json_from_text(row->name), count(row->ranks), count(row->calls),
                  count(row->bytes), count(row->collectives), count(row->collective_bytes));
}

static json_t *window_values(const struct tally_row *row)
{
    return VALUES(json_from_text(row->name), count(row->calls), count(row->bytes),
                  count(row->inward), count(row->inward_bytes), count(row->epochs),
                  count(row->collectives), NS(row->total_ns));
}

/* Ranks use a file at the same time, so its bandwidth goes by the one that takes longest. */
static json_t *file_values(const struct tally_row *row)
{
    double bytes = (double)(row->bytes + row->inward_bytes);
    return VALUES(json_from_text(row->name), count(row->inward), count(row->inward_bytes),
                  count(row->calls), count(row->bytes), NS(row->total_ns),
                  row->rank_max_ns ? json_real(bytes / (double)row->rank_max_ns * (double)NS_PER_S)
                                   : NULL);
}

static json_t *mark_values(const struct tally_row *row)
{
    return VALUES(json_from_text(row->name), count(row->calls), count(row->ranks));
}

/* Jansson has no number for a sum that has overflowed, so that becomes null. */
static json_t *value_values(const struct tally_row *row)
{
    const bool any = row->calls;
    return VALUES(json_from_text(row->name), count(row->calls), any ? json_real(row->least) : NULL,
                  any ? json_real(row->sum / (double)row->calls) : NULL,
                  any ? json_real(row->greatest) : NULL, count(row->inward), count(row->ranks));
}

static json_t *phase_values(const struct tally_row *row)
{
    return VALUES(json_from_text(row->name), count(row->calls), NS(row->total_ns), mean(row),
                  NS(row->min_ns), NS(row->max_ns), NS(row->self_ns), json_null());
}

static json_t *flow_values(const struct tally_row *row)
{
    return VALUES(json_from_text(row->name), count(row->calls), count(row->inward), NULL, NULL,
                  NULL);
}

static json_t *counter_values(const struct tally_row *row)
{
    const double per_s = (double)row->calls * NS_PER_S / (double)row->total_ns;
    return VALUES(json_from_text(row->name), json_from_text(row->after), count(row->calls),
                  count(row->inward), NS(row->total_ns), row->total_ns ? json_real(per_s) : NULL,
                  count(row->ranks));
}

static const struct list lists[] = {
    {"calls", "name calls bytes total_s mean_s min_s max_s" SPREAD " wait_s", TALLY_CALLS,
     call_values},
    {"sites", "call function file line calls total_s wait_s mean_s bytes module offset" SPREAD,
     TALLY_SITES, site_values},
    {"regions", "name calls total_s self_s mean_s" SPREAD, TALLY_REGIONS, region_values},
    {"functions", "name module self_s total_s samples file line" SPREAD, TALLY_FUNCTIONS,
     function_values},
    {"off_cpu", "region after before total_s" SPREAD, TALLY_OFF_CPU, off_cpu_values},
    {"message_sizes", "min_bytes max_bytes messages bytes", TALLY_SIZES, size_values},
    {"communicators", "name ranks messages bytes collective_calls collective_bytes",
     TALLY_COMMUNICATORS, communicator_values},
    {"windows", "name puts put_bytes gets get_bytes epochs collective_calls total_s" SPREAD,
     TALLY_WINDOWS, window_values},
    {"files", "name reads read_bytes writes written_bytes total_s bytes_per_s" SPREAD, TALLY_FILES,
     file_values},
    {"marks", "name count ranks", TALLY_MARKS, mark_values},
    {"values", "name count min mean max not_finite ranks", TALLY_VALUES, value_values},
    {"phases", "name iterations total_s mean_s min_s max_s mpi_s wait_s" SPREAD, TALLY_PHASES,
     phase_values},
    {"flows", "name hand_offs pick_ups linked mean_delay_s max_delay_s", TALLY_FLOWS, flow_values},
    {"counters", "region counter count self_count counted_s per_s ranks", TALLY_COUNTERS,
     counter_values},
    {.name = "ranks",
     .keys = "rank host cpus wall_s mpi_s wait_s last_call.name last_call.peer last_call.tag "
             "last_call.returned cores packages numa_nodes bound program threads calls "
             "before_init_s init_s off_cpu_s polling_s finalize_s since_last_call_s "
             "peak_memory_bytes paused_s traced_s queued_s workers events"},
    {.name = "pairs", .keys = "sender receiver messages bytes"},
    {.name = "waits", .keys = "kind time_s"},
    {.name = "blame",
     .keys = "function caused_wait_s ranks file line region ranks_caused_wait_s waiting_in.call "
             "waiting_in.file waiting_in.line" WORST " waiting_in.function"},
    {.name = "wait_paths", .keys = "call function file line callers waits wait_s"},
    {.name = "utilization", .keys = "start_s end_s activity time_s"},
    {.name = "clusters", .keys = "representative ranks outliers size"},
    {.name = "phase_activities", .keys = "phase kind name time_s"},
    {.name = "notes", .keys = "time_s rank event name text"},
    {.name = "findings", .keys = "text saving_s name ranks" WORST},
    {.name = "warnings", .keys = "text"},
};

const char *summary_list_keys(const char *list)
{
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (strcmp(lists[i].name, list) == 0)
            return lists[i].keys;
    return NULL;
}

const char *summary_list_name(size_t index)
{
    return index < COUNT_OF(lists) ? lists[index].name : NULL;
}

struct key {
    char text[32];
    bool nested; /* The next key is one within it. */
};

static struct key take_key(const char **keys)
{
    size_t length = strcspn(*keys, " .");
    struct key key = {.nested = (*keys)[length] == '.'};
    memcpy(key.text, *keys, LESSER(length, sizeof key.text - 1));
    *keys += length + ((*keys)[length] != '\0');
    return key;
}

/* Pairs keys with values, which it consumes. Keys without a value are null. */
static json_t *object_of(const char *keys, json_t *values)
{
    json_t *object = json_object();
    for (size_t i = 0; *keys; i++) {
        json_t *parent = object;
        struct key key = take_key(&keys);
        if (key.nested) {
            if (!json_object_get(object, key.text))
                json_object_set_new(object, key.text, json_object());
            parent = json_object_get(object, key.text);
            key = take_key(&keys);
        }
        json_t *value = json_array_get(values, i);
        json_object_set(parent, key.text, value ? value : json_null());
    }
    json_decref(values);
    return object;
}

json_t *json_row(const char *list, json_t *values)
{
    return object_of(summary_list_keys(list), values);
}

static json_t *tally_list(const struct summary *summary, const struct list *list, uint64_t ranks)
{
    json_t *rows = json_array();
    TABLE_EACH (const struct tally_row, row, &summary->tally.rows) {
        if (row->kind != list->kind)
            continue;
        json_t *values = list->values(row);
        json_t *spread = VALUES(NS(row->ranks < ranks ? 0 : row->rank_min_ns),
                                json_from_ns((double)tally_time_ns(row) / (double)ranks),
                                NS(row->rank_max_ns), count(row->max_rank));
        json_array_extend(values, spread);
        json_decref(spread);
        json_t *object = object_of(list->keys, values);
        const bool has_waits =
            list->kind == TALLY_PHASES ? summary->has_causes : summary->has_waits;
        if (has_waits && json_object_get(object, "wait_s")) {
            const struct tally_row *waits = table_find(&summary->causes.rows, &row->key);
            json_object_set_new(object, "wait_s", NS(waits ? waits->total_ns : 0));
        }
        json_array_append_new(rows, object);
    }
    return rows;
}

json_t *json_from_peer_or_tag(int64_t value)
{
    if (value == PEER_ANY)
        return json_string("any");
    return count_if(value >= 0, (uint64_t)value);
}

static json_t *rank_values(const struct summary *summary, const struct rank_row *row)
{
    int64_t finalize_ns =
        summary->wall_ns - timeline_ns(&summary->timeline, row->rank, row->end_ticks);
    if (!row->readable)
        return VALUES(count(row->rank));
    return VALUES(count(row->rank), json_from_text(row->host), json_from_text_or_null(row->cpus),
                  NS(row->wall_ns), NS(row->mpi_ns), json_null(),
                  json_from_text_or_null(row->last_call), json_from_peer_or_tag(row->last_peer),
                  json_from_peer_or_tag(row->last_tag),
                  *row->last_call ? json_boolean(row->last_returned) : json_null(),
                  json_from_text_or_null(row->cores), json_from_text_or_null(row->packages),
                  json_from_text_or_null(row->numa_nodes),
                  *row->cores ? json_boolean(!row->unbound) : NULL, json_from_text(row->program),
                  count(row->threads), count(row->calls), NS(row->before_init_ns), NS(row->init_ns),
                  seconds_if(row->sampled, row->off_cpu_ns), NS(row->polling_ns),
                  seconds_if(row->whole && !row->ends_paused, (uint64_t)GREATER(finalize_ns, 0)),
                  seconds_if(row->last_call_ns, row->last_call_ns),
                  count_if(row->peak_memory_bytes, row->peak_memory_bytes), NS(row->paused_ns),
                  NS(row->traced_ns), seconds_if(row->sampled, row->queued_ns), count(row->workers),
                  count(row->events));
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

    ARRAY_EACH (const struct rank_row, row, &summary->ranks) {
        if (row->before_init_ns + row->init_ns > slowest.before_init_ns + slowest.init_ns)
            slowest = *row;
        if (row->readable)
            started_ns = LESSER(started_ns, row->started_real_ns);
        complete &= row->whole != 0;
    }
    return object_of("program command job_id mpi_library started ranks startup_s wall_s complete "
                     "before_init_s init_s mode linked recording_cost",
                     VALUES(json_from_text(process->program), json_from_text(process->command),
                            json_from_text(process->job_id), json_from_text(process->mpi_library),
                            time_of_day(started_ns), count(summary->ranks.count),
                            NS(slowest.before_init_ns + slowest.init_ns), NS(summary->wall_ns),
                            json_boolean(complete), NS(slowest.before_init_ns), NS(slowest.init_ns),
                            json_from_text(summary_is_traced(summary) ? "trace" : "profile"),
                            json_boolean(summary->linked), recording_cost(summary)));
}

static void add_links(json_t *root, const struct summary *summary)
{
    const struct message_counts *messages = &summary->counts.messages;
    const struct instance_counts *collectives = &summary->counts.collectives;
    json_object_set_new(
        root, "messages",
        object_of("linked unmatched_sends unmatched_receives ambiguous bytes leaving entering "
                  "half_traced",
                  VALUES(count(messages->linked), count(messages->unmatched_sends),
                         count(messages->unmatched_receives), count(messages->ambiguous),
                         count(messages->linked_bytes), count(messages->leaving),
                         count(messages->entering), count(messages->half_traced))));
    json_object_set_new(
        root, "collectives",
        object_of("instances incomplete mismatched half_traced",
                  VALUES(count(collectives->instances), count(collectives->incomplete),
                         count(collectives->mismatched), count(collectives->half_traced))));
    json_t *pairs = json_array();
    ARRAY_EACH (const struct pair, pair, &summary->pairs)
        json_array_append_new(pairs, object_of(summary_list_keys("pairs"),
                                               VALUES(count(pair->sender), count(pair->receiver),
                                                      count(pair->messages), count(pair->bytes))));
    json_object_set_new(root, "pairs", pairs);
}

json_t *summary_to_json(struct summary *summary)
{
    static const char *const not_yet_known[] = {
        "messages",    "collectives", "pairs",         "efficiency",       "waits",
        "blame",       "findings",    "critical_path", "deadlock",         "wait_paths",
        "utilization", "clusters",    "notes",         "phase_activities", "live",
    };
    json_t *root = object_of("schema run", VALUES(count(SUMMARY_SCHEMA), run_object(summary)));
    json_t *ranks = json_array();
    uint64_t readable = 0;
    ARRAY_EACH (const struct rank_row, row, &summary->ranks) {
        json_array_append_new(ranks,
                              object_of(summary_list_keys("ranks"), rank_values(summary, row)));
        readable += row->readable;
    }
    json_object_set_new(root, "ranks", ranks);
    for (size_t i = 0; i < COUNT_OF(lists) && lists[i].values; i++)
        json_object_set_new(root, lists[i].name, tally_list(summary, &lists[i], readable));
    for (size_t i = 0; i < COUNT_OF(not_yet_known); i++)
        json_object_set_new(root, not_yet_known[i], json_null());
    if (summary->linked)
        add_links(root, summary);

    int64_t error_ns = summary->timeline.max_error_ns;
    json_object_set_new(root, "clock",
                        object_of("domains max_error_s repaired source",
                                  VALUES(count(summary->timeline.domains.count),
                                         seconds_if(error_ns >= 0, (uint64_t)error_ns),
                                         count_if(summary->linked, summary->repaired),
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

json_t *json_at(const json_t *object, const char *path)
{
    struct key key = take_key(&path);
    json_t *value = json_object_get(object, key.text);
    if (key.nested)
        value = json_object_get(value, take_key(&path).text);
    return json_is_null(value) ? NULL : value;
}

double json_number_at(const json_t *object, const char *path)
{
    return json_number_value(json_at(object, path));
}

const char *json_text_at(const json_t *object, const char *path)
{
    const char *value = json_string_value(json_at(object, path));
    return value ? value : "";
}

bool summary_has_events(const json_t *summary)
{
    return strcmp(json_text_at(summary, "run.mode"), "profile") != 0;
}

static int append_json(const char *data, size_t size, void *buffer)
{
    buffer_put(buffer, data, size);
    return ((struct buffer *)buffer)->failed ? -1 : 0;
}

int json_put(const json_t *value, size_t flags, struct buffer *out)
{
    return json_dump_callback(value, append_json, out, flags);
}
