/* The summary's lists: their keys, and the values of those that come from the totals. */

#include <string.h>

#include "output/report/json_values.h"
#include "util/common.h"

/* A list of the JSON. Each row gives its values in the order of the keys. */
struct list {
    const char *name, *keys;
    enum tally_kind kind;
    json_t *(*values)(const struct tally_row *row);
};

static json_t *mean(const struct tally_row *row)
{
    return row->calls ? json_from_ns((double)row->total_ns / (double)row->calls) : json_null();
}

#define WORST " worst.rank worst.thread worst.start_s worst.end_s"
#define SPREAD " per_rank.min_s per_rank.mean_s per_rank.max_s per_rank.max_rank"

static json_t *call_values(const struct tally_row *row)
{
    return VALUES(json_from_text(row->name), json_from_count(row->calls),
                  json_from_count(row->bytes), NS(row->total_ns), mean(row), NS(row->min_ns),
                  NS(row->max_ns));
}

static json_t *site_values(const struct tally_row *row)
{
    return VALUES(json_from_text(row->name), json_from_text(row->function),
                  json_from_text_or_null(row->file), json_count_if(row->line, row->line),
                  json_from_count(row->calls), NS(row->total_ns), json_null(), mean(row),
                  json_from_count(row->bytes), json_from_text_or_null(row->module),
                  json_count_if(!row->line, row->number));
}

static json_t *region_values(const struct tally_row *row)
{
    return VALUES(json_from_text(row->name), json_from_count(row->calls), NS(row->total_ns),
                  NS(row->self_ns), mean(row));
}

static json_t *function_values(const struct tally_row *row)
{
    return VALUES(json_from_text(row->name), json_from_text_or_null(row->module), NS(row->self_ns),
                  NS(row->total_ns), json_from_count(row->calls), json_from_text_or_null(row->file),
                  json_count_if(row->line, row->line));
}

static json_t *off_cpu_values(const struct tally_row *row)
{
    return VALUES(json_from_text_or_null(row->name), json_from_text_or_null(row->after),
                  json_from_text_or_null(row->before), NS(row->total_ns));
}

static json_t *size_values(const struct tally_row *row)
{
    uint64_t least = row->number ? UINT64_C(1) << (MIN(row->number, 62) - 1) : 0;
    return VALUES(json_from_count(least), json_from_count(least ? 2 * least - 1 : 0),
                  json_from_count(row->calls), json_from_count(row->bytes));
}

static json_t *communicator_values(const struct tally_row *row)
{
    return VALUES(json_from_text(row->name), json_from_count(row->ranks),
                  json_from_count(row->calls), json_from_count(row->bytes),
                  json_from_count(row->collectives), json_from_count(row->collective_bytes));
}

static json_t *window_values(const struct tally_row *row)
{
    return VALUES(json_from_text(row->name), json_from_count(row->calls),
                  json_from_count(row->bytes), json_from_count(row->inward),
                  json_from_count(row->inward_bytes), json_from_count(row->epochs),
                  json_from_count(row->collectives), NS(row->total_ns));
}

/* Ranks use a file at the same time, so its bandwidth goes by the one that takes longest. */
static json_t *file_values(const struct tally_row *row)
{
    double bytes = (double)(row->bytes + row->inward_bytes);
    return VALUES(
        json_from_text(row->name), json_from_count(row->inward), json_from_count(row->inward_bytes),
        json_from_count(row->calls), json_from_count(row->bytes), NS(row->total_ns),
        row->rank_max_ns ? json_real(bytes / (double)row->rank_max_ns * (double)NS_PER_S) : NULL);
}

static json_t *mark_values(const struct tally_row *row)
{
    return VALUES(json_from_text(row->name), json_from_count(row->calls),
                  json_from_count(row->ranks));
}

/* Jansson has no number for a sum that has overflowed, so that becomes null. */
static json_t *value_values(const struct tally_row *row)
{
    const bool any = row->calls;
    return VALUES(json_from_text(row->name), json_from_count(row->calls),
                  any ? json_real(row->least) : NULL,
                  any ? json_real(row->sum / (double)row->calls) : NULL,
                  any ? json_real(row->greatest) : NULL, json_from_count(row->inward),
                  json_from_count(row->ranks));
}

static json_t *phase_values(const struct tally_row *row)
{
    return VALUES(json_from_text(row->name), json_from_count(row->calls), NS(row->total_ns),
                  mean(row), NS(row->min_ns), NS(row->max_ns), NS(row->self_ns), json_null());
}

static json_t *flow_values(const struct tally_row *row)
{
    return VALUES(json_from_text(row->name), json_from_count(row->calls),
                  json_from_count(row->inward), NULL, NULL, NULL);
}

static json_t *counter_values(const struct tally_row *row)
{
    const double per_s = (double)row->calls * NS_PER_S / (double)row->total_ns;
    return VALUES(json_from_text(row->name), json_from_text(row->after),
                  json_from_count(row->calls), json_from_count(row->inward), NS(row->total_ns),
                  row->total_ns ? json_real(per_s) : NULL, json_from_count(row->ranks));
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

json_t *json_row(const char *list, json_t *values)
{
    return json_object_of(summary_list_keys(list), values);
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
                                NS(row->rank_max_ns), json_from_count(row->max_rank));
        json_array_extend(values, spread);
        json_decref(spread);
        json_t *object = json_object_of(list->keys, values);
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

void json_add_totals(json_t *root, const struct summary *summary, uint64_t readable_ranks)
{
    for (size_t i = 0; i < COUNT_OF(lists) && lists[i].values; i++)
        json_object_set_new(root, lists[i].name, tally_list(summary, &lists[i], readable_ranks));
}
