/* The tables of what has two ends (spans, pauses and waits), and of memory use. */

#include "analysis/analysed/cursor.h"
#include "analysis/match/spans.h"
#include "analysis/waits/waits.h"
#include "output/csv/dump.h"

/* The four cells of one end of a span. */
#define END_CELLS(known, rank, event, ns)                                                          \
    CELL_IF(known, INTEGER_CELL(ns)), CELL_IF(known, INTEGER_CELL(rank)),                          \
        CELL_IF((known) && (rank) < summary->ranks.count,                                          \
                text_cell(summary->ranks.rows[rank].host)),                                        \
        CELL_IF(known, event_cell(rank, event))

static void write_span(void *context, const struct rank *rank, const struct user_span *span,
                       const char *text)
{
    const struct dump *dump = context;
    const struct run_summary *summary = dump->reading.merged->summary;
    CSV_ROW(dump->out, text_cell(rank_region_name(rank, span->name)),
            text_cell(span_kind_name((enum span_kind)span->kind)),
            CELL_IF(span->kind != SPAN_REGION && span->kind != SPAN_INTERVAL,
                    plain_cell("%" PRIu64, span->id)),
            END_CELLS(!(span->flags & SPAN_NO_BEGIN), span->rank, span->event, span->from_ns),
            END_CELLS(!(span->flags & SPAN_NO_END), span->end_rank, span->end_event, span->to_ns),
            truth_cell(span->flags & SPAN_AMBIGUOUS), truth_cell(span->flags & SPAN_HALF_TRACED),
            text_cell(text));
}

static void write_spans(struct dump *dump)
{
    spans_walk(&dump->reading.worker, &dump->reading.merged->timeline,
               &(struct span_visitor){write_span, .context = dump});
}

const struct dump_table spans_table = {
    "spans",
    "name kind id begin_ns begin_rank begin_host begin_event end_ns end_rank end_host end_event "
    "ambiguous half_traced text",
    .write = write_spans, NEEDS_EVENTS};

static void write_pauses(struct dump *dump, struct rank *rank)
{
    const struct gap *pauses = rank->pauses.list;
    for (uint64_t i = 0; i < rank->pauses.count; i++)
        CSV_ROW(dump->out, INTEGER_CELL(rank->number),
                time_cell(dump, rank->number, pauses[i].from_ticks),
                time_cell(dump, rank->number, MIN(pauses[i].to_ticks, rank->end_ticks)));
}

const struct dump_table pauses_table = {"pauses", "rank from_ns to_ns", write_pauses};

static void write_wait(FILE *out, const struct analysed_location *location, struct node_wait wait)
{
    CSV_ROW(out, CELL_IF(wait.event != WAIT_IN_FINALIZE, event_cell(location->rank, wait.event)),
            INTEGER_CELL(location->rank), INTEGER_CELL(location->thread),
            text_cell(location->role == ROLE_RELAY ? "idle_relay" : wait_kind_name(wait.kind)),
            INTEGER_CELL(wait.from_ns), INTEGER_CELL(wait.to_ns), INTEGER_CELL(wait.cause_rank),
            INTEGER_CELL(wait.cause_thread));
}

static void write_waits(struct dump *dump)
{
    ARRAY_EACH (const struct analysed_location, location, &dump->reading.trace.locations) {
        struct node_cursor cursor = cursor_of(&dump->reading.trace, location);
        for (struct node node; !ferror(dump->out) && cursor_next(&cursor, &node);)
            NODE_EACH_EDGE (edge, &node)
                if (edge->kind == EDGE_WAIT_ENDS)
                    write_wait(dump->out, location, wait_ending_with(edge));
    }
}

const struct dump_table wait_events_table = {
    "wait_events", "event rank thread kind from_ns to_ns late_rank late_thread",
    .write = write_waits, NEEDS_EVENTS | NEEDS_ANALYSIS};

static void write_memory(struct dump *dump, struct rank *rank)
{
    SCOPED(array) records = rank_read_memory(dump->reading.run, rank->number);
    ARRAY_EACH (const struct memory_record, record, &records)
        CSV_ROW(dump->out, INTEGER_CELL(rank->number), time_cell(dump, rank->number, record->ticks),
                INTEGER_CELL(record->bytes), INTEGER_CELL(record->peak_bytes));
}

const struct dump_table memory_table = {"memory", "rank time_ns bytes peak_bytes", write_memory};
