/* The tables of what has two ends (spans, pauses, waits and legs), and of memory use. */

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
    const bool ends_in_chosen = !(span->flags & SPAN_NO_END) && dump_has_rank(dump, span->end_rank);
    if (!(dump_has_rank(dump, span->rank) || ends_in_chosen) ||
        !dump_has_time(dump, span->from_ns, span->to_ns))
        return;
    CSV_ROW(&dump->csv, text_cell(rank_region_name(rank, span->name)),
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
    "name:text kind:text id:id begin_ns begin_rank begin_host:text begin_event:text end_ns "
    "end_rank "
    "end_host:text end_event:text ambiguous:boolean half_traced:boolean text:text",
    .write = write_spans, NEEDS_EVENTS | BY_BOTH};

static void write_pauses(struct dump *dump, struct rank *rank)
{
    const struct gap *pauses = rank->pauses.list;
    for (uint64_t i = 0; i < rank->pauses.count; i++)
        if (dump_has_ticks(dump, pauses[i].from_ticks, MIN(pauses[i].to_ticks, rank->end_ticks)))
            CSV_ROW(&dump->csv, INTEGER_CELL(rank->number),
                    time_cell(dump, rank->number, pauses[i].from_ticks),
                    time_cell(dump, rank->number, MIN(pauses[i].to_ticks, rank->end_ticks)));
}

const struct dump_table pauses_table = {"pauses", "rank from_ns to_ns", write_pauses,
                                        .traits = BY_BOTH};

typedef void edge_visitor(struct dump *dump, const struct analysed_location *location,
                          const struct node_edge *edge, int64_t *path_ns);

/* Each location has a `path_ns` of its own, for the visitor to keep. */
static void each_edge(struct dump *dump, edge_visitor *visit)
{
    ARRAY_EACH (const struct analysed_location, location, &dump->reading.trace.locations) {
        if (!dump_has_rank(dump, location->rank))
            continue;
        struct node_cursor cursor = cursor_of(&dump->reading.trace, location);
        int64_t path_ns = 0;
        for (struct node node; !ferror(dump->csv.file) && cursor_next(&cursor, &node);)
            NODE_EACH_EDGE (edge, &node)
                visit(dump, location, edge, &path_ns);
    }
}

static void write_wait(struct dump *dump, const struct analysed_location *location,
                       const struct node_edge *edge, int64_t *path_ns __attribute__((unused)))
{
    if (edge->kind != EDGE_WAIT_ENDS)
        return;
    const struct node_wait wait = wait_ending_with(edge);
    if (dump_has_time(dump, wait.from_ns, wait.to_ns))
        CSV_ROW(&dump->csv,
                CELL_IF(wait.event != WAIT_IN_FINALIZE, event_cell(location->rank, wait.event)),
                INTEGER_CELL(location->rank), INTEGER_CELL(location->thread),
                text_cell(location->role == ROLE_RELAY ? "idle_relay" : wait_kind_name(wait.kind)),
                INTEGER_CELL(wait.from_ns), INTEGER_CELL(wait.to_ns), INTEGER_CELL(wait.cause_rank),
                INTEGER_CELL(wait.cause_thread));
}

static void write_waits(struct dump *dump)
{
    each_edge(dump, write_wait);
}

const struct dump_table wait_events_table = {
    "wait_events", "event:text rank thread kind:text from_ns to_ns late_rank late_thread",
    .write = write_waits, NEEDS_EVENTS | NEEDS_ANALYSIS | BY_BOTH};

struct leg_row {
    uint64_t from_order, to_order, rank, thread;
};

static void put_leg(struct dump *dump, const struct analysed_location *location,
                    const struct node_edge *edge, int64_t *path_ns)
{
    if (edge->kind == EDGE_PATH_JOINS)
        *path_ns = edge->ns;
    else if (edge->kind == EDGE_PATH_LEAVES && dump_has_time(dump, *path_ns, edge->ns))
        sorter_put(&dump->rows, &(struct leg_row){order_of_ns(*path_ns), order_of_ns(edge->ns),
                                                  location->rank, location->thread});
}

static void write_legs(struct dump *dump)
{
    sorter_open(&dump->rows, &dump->reading.worker, sizeof(struct leg_row), 2);
    each_edge(dump, put_leg);
    for (const struct leg_row *row; !ferror(dump->csv.file) && (row = sorter_next(&dump->rows));)
        CSV_ROW(&dump->csv, INTEGER_CELL(row->rank), INTEGER_CELL(row->thread),
                INTEGER_CELL(ns_of_order(row->from_order)),
                INTEGER_CELL(ns_of_order(row->to_order)));
    sorter_close(&dump->rows);
}

const struct dump_table path_legs_table = {"path_legs", "rank thread from_ns to_ns",
                                           .write = write_legs,
                                           NEEDS_EVENTS | NEEDS_ANALYSIS | BY_BOTH};

static void write_memory(struct dump *dump, struct rank *rank)
{
    SCOPED(array) records = rank_read_memory(dump->reading.run, rank->number);
    ARRAY_EACH (const struct memory_record, record, &records)
        if (dump_has_ticks(dump, record->ticks, record->ticks))
            CSV_ROW(&dump->csv, INTEGER_CELL(rank->number),
                    time_cell(dump, rank->number, record->ticks), INTEGER_CELL(record->bytes),
                    INTEGER_CELL(record->peak_bytes));
}

const struct dump_table memory_table = {"memory", "rank time_ns bytes peak_bytes", write_memory,
                                        .traits = BY_BOTH};
