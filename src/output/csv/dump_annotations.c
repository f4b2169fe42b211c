/* The tables of what has two ends (spans, pauses and waits), and of memory use. */

#include "analysis/analysed/cursor.h"
#include "analysis/match/spans.h"
#include "analysis/waits/waits.h"
#include "output/csv/dump.h"

static void learn_host(struct dump *dump, struct rank *rank)
{
    table_put(&dump->names,
              &(struct dump_name){rank->number, pool_keep(&dump->pool, rank->process.host)});
}

static void write_end(struct dump *dump, bool known, uint64_t rank, uint64_t event, int64_t ns)
{
    const struct dump_name *host = known ? table_find(&dump->names, &rank) : NULL;
    csv_integer_if(&dump->csv, known, ns);
    csv_integer_if(&dump->csv, known, (int64_t)rank);
    csv_text(&dump->csv, host ? host->name : "");
    if (known)
        dump_event_id(dump, rank, event);
    else
        csv_text(&dump->csv, "");
}

static void write_span(void *context, const struct rank *rank, const struct user_span *span,
                       const char *text)
{
    struct dump *dump = context;
    struct csv *csv = &dump->csv;
    csv_text(csv, rank_region_name(rank, span->name));
    csv_text(csv, span_kind_name((enum span_kind)span->kind));
    if (span->kind == SPAN_REGION || span->kind == SPAN_INTERVAL)
        csv_text(csv, "");
    else
        csv_format(csv, "%" PRIu64, span->id);
    write_end(dump, !(span->flags & SPAN_NO_BEGIN), span->rank, span->event, span->from_ns);
    write_end(dump, !(span->flags & SPAN_NO_END), span->end_rank, span->end_event, span->to_ns);
    csv_text(csv, span->flags & SPAN_AMBIGUOUS ? "true" : "false");
    csv_text(csv, span->flags & SPAN_HALF_TRACED ? "true" : "false");
    csv_text(csv, text);
    csv_end_row(csv);
}

static void write_spans(struct dump *dump)
{
    dump_each_rank(dump, rank_load, learn_host);
    spans_walk(dump->worker, &dump->merged->timeline,
               &(struct span_visitor){write_span, .context = dump});
}

const struct dump_table spans_table = {
    "spans",
    "name kind id begin_ns begin_rank begin_host begin_event end_ns end_rank end_host end_event "
    "ambiguous half_traced text",
    write_spans,
    .needs_events = true,
};

static void write_rank_pauses(struct dump *dump, struct rank *rank)
{
    for (uint64_t i = 0; i < rank->pauses.count; i++) {
        csv_integer(&dump->csv, rank->number);
        dump_time(dump, rank->number, rank->pauses.list[i].from_ticks);
        dump_time(dump, rank->number, MIN(rank->pauses.list[i].to_ticks, rank->end_ticks));
        csv_end_row(&dump->csv);
    }
}

static void write_pauses(struct dump *dump)
{
    dump_each_rank(dump, rank_load, write_rank_pauses);
}

const struct dump_table pauses_table = {"pauses", "rank from_ns to_ns", write_pauses};

static void write_wait(struct dump *dump, const struct analysed_location *location,
                       struct node_wait wait)
{
    struct csv *csv = &dump->csv;
    if (wait.event == WAIT_IN_FINALIZE)
        csv_text(csv, "");
    else
        dump_event_id(dump, location->rank, wait.event);
    csv_integer(csv, (int64_t)location->rank);
    csv_integer(csv, (int64_t)location->thread);
    csv_text(csv, location->role == ROLE_RELAY ? "idle_relay" : wait_kind_name(wait.kind));
    csv_integer(csv, wait.from_ns);
    csv_integer(csv, wait.to_ns);
    csv_integer(csv, wait.cause_rank);
    csv_integer(csv, wait.cause_thread);
    csv_end_row(csv);
}

static void write_waits(struct dump *dump)
{
    ARRAY_EACH (const struct analysed_location, location, &dump->trace->locations) {
        struct node_cursor cursor = cursor_of(dump->trace, location);
        for (struct node node; !ferror(dump->csv.out) && cursor_next(&cursor, &node);)
            NODE_EACH_EDGE (edge, &node)
                if (edge->kind == EDGE_WAIT_ENDS)
                    write_wait(dump, location, wait_ending_with(edge));
    }
}

const struct dump_table wait_events_table = {
    "wait_events", "event rank thread kind from_ns to_ns late_rank late_thread", write_waits,
    .needs_events = true, .needs_analysis = true};

static void write_reading(void *context, const struct memory_record *record)
{
    const struct dump_place *place = context;
    csv_integer(&place->dump->csv, place->rank->number);
    dump_time(place->dump, place->rank->number, record->ticks);
    csv_integer(&place->dump->csv, (int64_t)record->bytes);
    csv_integer(&place->dump->csv, (int64_t)record->peak_bytes);
    csv_end_row(&place->dump->csv);
}

static void write_rank_memory(struct dump *dump, struct rank *rank)
{
    rank_walk_memory(dump->worker->run, rank->number, write_reading,
                     &(struct dump_place){dump, rank});
}

static void write_memory(struct dump *dump)
{
    dump_each_rank(dump, rank_load, write_rank_memory);
}

const struct dump_table memory_table = {"memory", "rank time_ns bytes peak_bytes", write_memory};
