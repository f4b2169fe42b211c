#include "output/csv/dump.h"

#include "output/fields/summary_fields.h"

static const struct dump_table *const stream_tables[] = {
    &events_table,  &messages_table, &matrix_table,      &collectives_table,
    &samples_table, &members_table,  &accesses_table,    &epochs_table,
    &spans_table,   &pauses_table,   &wait_events_table, &memory_table,
};

const char *dump_table_name(size_t index)
{
    if (index < COUNT_OF(stream_tables))
        return stream_tables[index]->name;
    index -= COUNT_OF(stream_tables);
    for (const struct field *field = summary_fields; field->key; field++)
        if (field->type == FIELD_LIST && !index--)
            return field->key;
    return NULL;
}

static void write_table(struct dump *dump, const struct dump_table *table)
{
    struct reading *reading = &dump->reading;
    csv_header(dump->out, table->columns);
    if (table->visit_rank)
        READING_EACH_RANK (rank, reading, NULL,
                           table->traits & NEEDS_TOTALS ? rank_load_totals : rank_load)
            if (!ferror(dump->out))
                table->visit_rank(dump, dump->rank = rank);
    if (table->write)
        table->write(dump);
    for (uint32_t number = 0; number < reading->trace.ranks.count; number++)
        if (analysed_rank(&reading->trace, number)->is_damaged)
            complain("the stream of rank %u is damaged, so some of its events are missing.",
                     number);
}

/* NULL for a list of the summary. */
static const struct dump_table *table_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(stream_tables); i++)
        if (strcmp(stream_tables[i]->name, name) == 0)
            return stream_tables[i];
    return NULL;
}

bool dump_fits_a_copy(const char *name)
{
    return !table_named(name) || table_named(name)->traits & FITS_A_COPY;
}

int dump_run(const struct selection *selection, const char *name, FILE *out, struct error *error)
{
    const struct dump_table *table = table_named(name);
    if (!table) {
        csv_list(out, summary_fields, selection->merged->summary, name);
        return 0;
    }
    if (table->traits & NEEDS_EVENTS && !summary_has_events(selection->merged->summary))
        return error_set(error, "%s has no %s: it was recorded with MPIPROF_MODE=profile",
                         selection->run->folder.text, name);
    struct dump dump = {.out = out, .names = TABLE_OF(struct known_name, 1)};
    reading_open(&dump.reading, selection);
    dump.reading.tells_of_damage = !(table->traits & NEEDS_ANALYSIS);
    if (!(table->traits & NEEDS_ANALYSIS) || reading_open_trace(&dump.reading))
        write_table(&dump, table);
    table_free(&dump.names);
    pool_free(&dump.pool);
    return reading_close(&dump.reading, error);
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
