#include "output/csv/dump.h"

#include "output/fields/summary_fields.h"
#include "query/partial_summary.h"
#include "util/text.h"

static void write_columns(struct dump *dump);

/* It is the same for any selection. */
static const struct dump_table columns_table = {
    "columns", "table:text column:text type:text by_rank:boolean by_time:boolean",
    .write = write_columns, FITS_A_COPY | BY_BOTH};

static const struct dump_table *const tables[] = {
    &events_table,    &messages_table,       &matrix_table,      &collectives_table,
    &samples_table,   &members_table,        &accesses_table,    &epochs_table,
    &spans_table,     &pauses_table,         &wait_events_table, &memory_table,
    &path_legs_table, &rank_functions_table, &rank_calls_table,  &rank_regions_table,
    &tree_table,      &critical_path_table,  &efficiency_table,  &columns_table,
};

/* The name is NULL past the last. A list of the summary has neither of the functions. */
static struct dump_table table_at(size_t index)
{
    if (index < COUNT_OF(tables))
        return *tables[index];
    index -= COUNT_OF(tables);
    for (const struct field *field = summary_fields; field->key; field++)
        if (field->type == FIELD_LIST && !index--)
            return (struct dump_table){
                field->key, .traits = FITS_A_COPY | (partial_summary_has(field->key) ? BY_BOTH : 0),
                field->fields};
    return (struct dump_table){0};
}

const char *dump_table_name(size_t index)
{
    return table_at(index).name;
}

static bool is_list(const struct dump_table *table)
{
    return !table->visit_rank && !table->write;
}

static const char *columns_of(const struct dump_table *table, struct buffer *columns)
{
    buffer_format(columns, "%s", or_empty(table->columns));
    if (table->fields)
        csv_columns_of(table->fields, columns);
    return buffer_text(columns);
}

static bool has_some_ranks(const struct selection *selection)
{
    return ranges_count(&selection->ranks) < selection->run->ranks;
}

static struct dump_table table_named(const char *name)
{
    struct dump_table table = table_at(0);
    for (size_t i = 1; strcmp(table.name, name) != 0; i++)
        table = table_at(i);
    return table;
}

bool dump_fits_a_copy(const char *name)
{
    return table_named(name).traits & FITS_A_COPY;
}

static bool lacks_events(const struct selection *selection, const struct dump_table *table)
{
    return table->traits & NEEDS_EVENTS && !summary_has_events(selection->merged->summary);
}

static int check_table(const struct selection *selection, const struct dump_table *table,
                       struct error *error)
{
    if (lacks_events(selection, table))
        return error_set(error, "%s has no %s: it was recorded with MPIPROF_MODE=profile",
                         selection->run->folder.text, table->name);
    if (has_some_ranks(selection) && !(table->traits & BY_RANK))
        return error_set(error, "the table `%s` is of all ranks, and cannot be cut to some",
                         table->name);
    if (!window_is_whole(selection->window) && !(table->traits & BY_TIME))
        return error_set(error, "the table `%s` is of the whole run, and cannot be cut to a time",
                         table->name);
    return 0;
}

/* Of the tables that this run has. */
static void write_columns(struct dump *dump)
{
    struct dump_table table;
    for (size_t i = 0; (table = table_at(i)).name; i++) {
        if (lacks_events(dump->selection, &table) ||
            (run_is_pruned(dump->selection->run) && !(table.traits & FITS_A_COPY)))
            continue;
        SCOPED(buffer) text = {0};
        struct csv_column column;
        for (const char *rest = columns_of(&table, &text); csv_next_column(&rest, &column);)
            CSV_ROW(&dump->csv, text_cell(table.name), text_cell(column.name),
                    text_cell(column.type), truth_cell(table.traits & BY_RANK),
                    truth_cell(table.traits & BY_TIME));
    }
}

static void write_table(struct dump *dump, const struct dump_table *table)
{
    struct reading *reading = &dump->reading;
    SCOPED(buffer) columns = {0};
    SCOPED(array) all = RANGES_EMPTY;
    csv_header(&dump->csv, columns_of(table, &columns));
    ranges_add(&all, 0, reading->run->ranks - 1);
    if (table->traits & VISITS_ALL_RANKS)
        reading->ranks = &all;
    if (table->visit_rank)
        READING_EACH_RANK (rank, reading, NULL,
                           table->traits & NEEDS_TOTALS ? rank_load_totals : rank_load)
            if (!ferror(dump->csv.file))
                table->visit_rank(dump, dump->rank = rank);
    reading->ranks = &dump->selection->ranks;
    if (table->write)
        table->write(dump);
    for (uint32_t number = 0; number < reading->trace.ranks.count; number++)
        if (analysed_rank(&reading->trace, number)->is_damaged)
            complain("the stream of rank %u is damaged, so some of its events are missing.",
                     number);
}

static void write_list(struct dump *dump, const char *name)
{
    const struct run_summary *summary = dump->reading.merged->summary;
    struct error *error = &dump->reading.worker.error;
    if (!selection_is_whole(dump->selection)) {
        if (!reading_open_trace(&dump->reading))
            return;
        summary = (text_starts_with(name, "blame") ? partial_summary : partial_totals)(
            dump->selection, dump_trace(dump), error);
        if (!summary)
            return;
        dump_tell_lacks(&summary->selection);
    }
    csv_list(&dump->csv, summary_fields, summary, name);
}

int dump_run(const struct selection *selection, const char *name, struct csv out,
             struct error *error)
{
    const struct dump_table table = table_named(name);
    if (check_table(selection, &table, error) < 0)
        return -1;
    struct dump dump = {
        .selection = selection, .csv = out, .names = TABLE_OF(struct known_name, 1)};
    reading_open(&dump.reading, selection);
    dump.reading.tells_of_damage = !(table.traits & NEEDS_ANALYSIS);
    if (is_list(&table))
        write_list(&dump, name);
    else if (!(table.traits & NEEDS_ANALYSIS) || reading_open_trace(&dump.reading))
        write_table(&dump, &table);
    table_free(&dump.names);
    pool_free(&dump.pool);
    return reading_close(&dump.reading, error);
}

bool dump_has_ticks(const struct dump *dump, uint64_t from_ticks, uint64_t to_ticks)
{
    const uint32_t rank = dump->rank->number;
    return window_is_whole(dump->selection->window) ||
           dump_has_time(dump,
                         from_ticks ? reading_ns(&dump->reading, rank, from_ticks) : INT64_MIN,
                         to_ticks ? reading_ns(&dump->reading, rank, to_ticks) : INT64_MAX);
}

void dump_tell_lacks(const struct selection_summary *covered)
{
    LIST_EACH (sentence, covered->lacks)
        complain("%s", *sentence);
}

struct cell peer_or_tag_cell(int64_t value)
{
    if (value == PEER_ANY || value == PEER_OUTSIDE)
        return text_cell(value == PEER_ANY ? "any" : "outside");
    return CELL_IF(value >= 0, INTEGER_CELL(value));
}

struct cell communicator_cell(uint64_t identity)
{
    return identity > COMMUNICATOR_SELF
               ? plain_cell(COMMUNICATOR_ID_FORMAT, identity)
               : text_cell((const char *[]){"", "MPI_COMM_WORLD", "MPI_COMM_SELF"}[identity]);
}
