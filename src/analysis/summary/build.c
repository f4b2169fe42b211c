#include "analysis/summary/build.h"

#include <time.h>

/* Every number of the struct is listed, since zero would pass for a measurement. */
static const struct rank_summary unreadable_rank = {
    .threads = NO_COUNT,
    .workers = NO_COUNT,
    .busy_threads = NO_COUNT,
    .calls = NO_COUNT,
    .events = NO_COUNT,
    .peak_memory_bytes = NO_COUNT,
    .page_faults = NO_COUNT,
    .major_page_faults = NO_COUNT,
    .read_bytes = NO_COUNT,
    .written_bytes = NO_COUNT,
    .user_s = NAN,
    .system_s = NAN,
    .wall_s = NAN,
    .mpi_s = NAN,
    .wait_s = NAN,
    .polling_s = NAN,
    .finalize_s = NAN,
    .off_cpu_s = NAN,
    .queued_s = NAN,
    .stolen_s = NAN,
    .calling_s = NAN,
    .paused_s = NAN,
    .traced_s = NAN,
    .before_init_s = NAN,
    .init_s = NAN,
    .since_last_call_s = NAN,
    .last_call = {.peer = PEER_NONE, .tag = TAG_NONE}};

static struct rank_summary readable_rank(const struct run_facts *facts, const struct rank_row *row,
                                         int64_t recorded_ns, struct arena *arena)
{
    const struct usage_record *usage = &row->usage;
    const bool has_usage = usage->page_bytes != 0;
    return (struct rank_summary){
        .program = arena_text(arena, row->program),
        .host = arena_text(arena, row->host),
        .cpus = arena_text_or_null(arena, row->cpus),
        .cores = arena_text_or_null(arena, row->cores),
        .packages = arena_text_or_null(arena, row->packages),
        .numa_nodes = arena_text_or_null(arena, row->numa_nodes),
        .bound = truth_if(*row->cores, !row->unbound),
        .ends_paused = truth_if(true, row->recorded_ticks < row->end_ticks),
        .threads = (int64_t)row->threads,
        .workers = (int64_t)row->workers,
        .busy_threads = (int64_t)row->threading.busy_threads,
        .calls = (int64_t)row->calls,
        .events = (int64_t)row->events,
        .peak_memory_bytes = count_if(row->peak_memory_bytes, row->peak_memory_bytes),
        .page_faults = count_if(has_usage, usage->minor_faults + usage->major_faults),
        .major_page_faults = count_if(has_usage, usage->major_faults),
        .read_bytes = count_if(usage->has_bytes, usage->read_bytes),
        .written_bytes = count_if(usage->has_bytes, usage->written_bytes),
        .user_s = number_if(has_usage, SECONDS(usage->user_ns)),
        .system_s = number_if(has_usage, SECONDS(usage->system_ns)),
        .wall_s = SECONDS(row->wall_ns),
        .mpi_s = SECONDS(row->mpi_ns),
        .wait_s = NO_NUMBER,
        .polling_s = SECONDS(row->polling_ns),
        .finalize_s = number_if(row->whole, SECONDS(facts_finalize_ns(facts, row, recorded_ns))),
        .off_cpu_s = number_if(row->sampled, SECONDS(row->off_cpu_ns)),
        .queued_s = number_if(row->sampled, SECONDS(row->queued_ns)),
        .stolen_s = number_if(row->sampled, SECONDS(row->stolen_ns)),
        .calling_s = SECONDS(row->calling_ns),
        .paused_s = SECONDS(row->paused_ns),
        .traced_s = SECONDS(row->traced_ns),
        .before_init_s = SECONDS(row->before_init_ns),
        .init_s = SECONDS(row->init_ns),
        .since_last_call_s = number_if(row->last_call_ns, SECONDS(row->last_call_ns)),
        .last_call = {arena_text_or_null(arena, row->last_call), row->last_peer, row->last_tag,
                      truth_if(*row->last_call, row->last_returned)},
    };
}

static const char *time_of_day(int64_t real_ns, struct arena *arena)
{
    char formatted[32] = "";
    struct tm parts;
    if (gmtime_r(&(time_t){real_ns / NS_PER_S}, &parts))
        strftime(formatted, sizeof formatted, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return arena_text(arena, formatted);
}

/* The share of the ranks' time. Unknown unless every rank has an estimate. */
static double recording_cost(const struct run_facts *facts)
{
    double cost_ns = 0;
    double wall_ns = 0;
    ARRAY_EACH (const struct rank_row, row, &facts->ranks) {
        if (!row->cost_ns)
            return NO_NUMBER;
        cost_ns += (double)row->cost_ns;
        wall_ns += (double)row->wall_ns;
    }
    return cost_ns / wall_ns;
}

static void build_run(struct run_summary *summary, const struct run_facts *facts,
                      struct arena *arena)
{
    const struct process_record *process = &facts->process;
    struct rank_row slowest = {0};
    int64_t started_ns = INT64_MAX;
    bool complete = true;
    bool missed_calls = false;
    const int64_t recorded_ns = facts_recorded_ns(facts);
    summary->ranks.rows = arena_allocate(arena, facts->ranks.count * sizeof *summary->ranks.rows);
    ARRAY_EACH (const struct rank_row, row, &facts->ranks) {
        struct rank_summary rank =
            row->readable ? readable_rank(facts, row, recorded_ns, arena) : unreadable_rank;
        rank.rank = (int64_t)row->rank;
        if (summary->ranks.rows)
            summary->ranks.rows[summary->ranks.count++] = rank;
        if (row->before_init_ns + row->init_ns > slowest.before_init_ns + slowest.init_ns)
            slowest = *row;
        if (row->readable)
            started_ns = MIN(started_ns, row->started_real_ns);
        complete &= row->whole != 0;
        missed_calls |= row->misses_calls != 0;
    }
    summary->schema = SUMMARY_SCHEMA;
    summary->run = (struct run_overview){
        .program = arena_text(arena, process->program),
        .command = arena_text(arena, process->command),
        .job_id = arena_text(arena, process->job_id),
        .mpi_library = arena_text(arena, process->mpi_library),
        .started = time_of_day(started_ns, arena),
        .mode = facts_is_traced(facts) ? "trace" : "profile",
        .ranks = (int64_t)facts->ranks.count,
        .wall_s = SECONDS(facts->wall_ns),
        .startup_s = SECONDS(slowest.before_init_ns + slowest.init_ns),
        .before_init_s = SECONDS(slowest.before_init_ns),
        .init_s = SECONDS(slowest.init_ns),
        .recording_cost = recording_cost(facts),
        .complete = complete,
        .missed_calls = truth_if(true, missed_calls),
        .linked = facts->linked,
    };
    const struct timeline *timeline = &facts->timeline;
    summary->clock = (struct clock_summary){
        .source = arena_text(arena, process->clock_name),
        .domains = (int64_t)timeline->domains.count,
        .repaired = count_if(facts->linked, facts->repaired),
        .max_error_s = number_if(timeline->max_error_ns >= 0, SECONDS(timeline->max_error_ns)),
    };
}

static void build_links(struct run_summary *summary, const struct run_facts *facts,
                        struct arena *arena)
{
    if (!facts->linked)
        return;
    const struct message_counts *messages = &facts->counts.messages;
    const struct instance_counts *collectives = &facts->counts.collectives;
    summary->messages = (struct message_summary){
        .known = true,
        .linked = (int64_t)messages->linked,
        .bytes = (int64_t)messages->linked_bytes,
        .ambiguous = (int64_t)messages->ambiguous,
        .unmatched_sends = (int64_t)messages->unmatched_sends,
        .unmatched_receives = (int64_t)messages->unmatched_receives,
        .leaving = (int64_t)messages->leaving,
        .entering = (int64_t)messages->entering,
        .half_traced = (int64_t)messages->half_traced,
    };
    summary->collectives = (struct collective_summary){
        true, (int64_t)collectives->instances, (int64_t)collectives->incomplete,
        (int64_t)collectives->mismatched, (int64_t)collectives->half_traced};
    LIST_OPEN(summary->pairs);
    ARRAY_EACH (const struct pair, pair, &facts->pairs)
        LIST_ADD(arena, summary->pairs,
                 {(int64_t)pair->sender, (int64_t)pair->receiver, (int64_t)pair->messages,
                  (int64_t)pair->bytes});
}

static void build_notes(struct run_summary *summary, const struct run_facts *facts,
                        struct arena *arena)
{
    if (!facts->has_handovers)
        return;
    LIST_OPEN(summary->notes);
    ARRAY_EACH (const struct note, note, &facts->notes) {
        const char *event =
            pool_format(&arena->texts, EVENT_ID_FORMAT, EVENT_ID_PARTS(note->rank, note->event));
        LIST_ADD(arena, summary->notes,
                 {event, arena_text(arena, note->name), arena_text(arena, note->text),
                  (int64_t)note->rank, SECONDS(note->ns)});
    }
}

struct rank_summary unknown_rank(void)
{
    return unreadable_rank;
}

struct run_summary *summary_build(struct run_facts *facts, struct arena *arena)
{
    static summary_part *const parts[] = {
        build_run,   build_totals, build_efficiency, build_links, build_notes,
        build_waits, build_causes, build_activity,   build_farms, build_estimate};
    struct run_summary *summary = arena_allocate(arena, sizeof *summary);
    if (!summary)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        parts[i](summary, facts, arena);
    SCOPED(array) warnings = warnings_texts(&facts->warnings);
    LIST_OPEN(summary->warnings);
    ARRAY_EACH (const char *, warning, &warnings)
        LIST_ADD(arena, summary->warnings, arena_text(arena, *warning));
    return summary;
}
