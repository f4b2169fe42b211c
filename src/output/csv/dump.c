#include "output/csv/dump.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/engine/exchange_threads.h"
#include "output/fields/summary_fields.h"
#include "util/common.h"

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

bool dump_is_of_summary(const char *name)
{
    return field_find(summary_fields, name).type == FIELD_LIST;
}

struct job {
    const struct run *run;
    const struct dump_table *table;
    struct dump dump;
    struct error *error;
};

static void write_from_streams(struct exchange *exchange, void *context)
{
    struct job *job = context;
    struct worker worker = worker_for(job->run, exchange, 0);
    job->dump.worker = &worker;
    csv_header(&job->dump.csv, job->table->columns);
    job->dump.names = TABLE_OF(struct dump_name, 1);
    job->table->write(&job->dump);
    table_free(&job->dump.names);
    pool_free(&job->dump.pool);
    job->dump.worker = NULL;
    if (worker_agree(&worker) == OUTCOME_FAILED)
        error_set(job->error, "%s", worker.error.text);
}

static void tell_of_damage(const struct analysed *trace)
{
    for (uint32_t number = 0; number < trace->ranks.count; number++)
        if (analysed_rank(trace, number)->is_damaged)
            complain("the stream of rank %u is damaged, so some of its events are missing.",
                     number);
}

int dump_run(const struct run *run, struct merged *merged, const char *name, FILE *out,
             struct error *error)
{
    struct job job = {.run = run, .dump = {.merged = merged, .csv.out = out}, .error = error};
    for (size_t i = 0; i < COUNT_OF(stream_tables); i++)
        if (strcmp(stream_tables[i]->name, name) == 0)
            job.table = stream_tables[i];
    if (job.table && job.table->needs_events && !summary_has_events(merged->summary))
        return error_set(error, "%s has no %s: it was recorded with MPIPROF_MODE=profile",
                         run->folder.text, name);
    struct analysed trace = {0};
    job.dump.trace = &trace;
    if (!job.table)
        csv_list(&job.dump.csv, summary_fields, merged->summary, name);
    else if (!job.table->needs_analysis || merged_open_trace(&trace, run, merged, error) == 0)
        exchange_run_threads(1, write_from_streams, &job);
    tell_of_damage(&trace);
    analysed_close(&trace);
    return error_is_set(error) ? -1 : 0;
}

void dump_each_rank(struct dump *dump, __typeof__(rank_load) *load,
                    void (*visit)(struct dump *dump, struct rank *rank))
{
    const struct run *run = dump->worker->run;
    for (uint32_t number = 0; number < run->ranks && !ferror(dump->csv.out); number++) {
        struct rank rank;
        struct error in_the_summary = {0};
        if (load(&rank, run, number, &in_the_summary) == 0)
            visit(dump, &rank);
        if (rank.damage)
            complain("the stream of rank %u %s.", number, rank.damage);
        rank_free(&rank);
    }
}

void dump_event_id(struct dump *dump, uint64_t rank, uint64_t event)
{
    csv_format(&dump->csv, EVENT_ID_FORMAT, EVENT_ID_PARTS(rank, event));
}

void dump_time(struct dump *dump, uint64_t rank, uint64_t ticks)
{
    csv_integer_if(&dump->csv, ticks != 0, timeline_ns(&dump->merged->timeline, rank, ticks));
}

void dump_peer_or_tag(struct dump *dump, int64_t value)
{
    if (value == PEER_ANY || value == PEER_OUTSIDE)
        csv_text(&dump->csv, value == PEER_ANY ? "any" : "outside");
    else
        csv_integer_if(&dump->csv, value >= 0, value);
}

void dump_communicator(struct dump *dump, uint64_t identity)
{
    if (identity > COMMUNICATOR_SELF)
        csv_format(&dump->csv, COMMUNICATOR_ID_FORMAT, identity);
    else
        csv_text(&dump->csv, (const char *[]){"", "MPI_COMM_WORLD", "MPI_COMM_SELF"}[identity]);
}

void dump_code_address(struct dump *dump, const struct rank *rank, uint64_t code_address)
{
    struct symbol symbol = {.function = "", .file = ""};
    if (code_address)
        symbols_find(&dump->merged->symbols, rank, code_address, 0, &symbol);
    csv_text(&dump->csv, symbol.function);
    csv_text(&dump->csv, symbol.file);
    csv_integer_if(&dump->csv, symbol.line != 0, (int64_t)symbol.line);
}
