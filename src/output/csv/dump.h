/* The tables of `mpiprof dump`: the lists of the summary, and those that are read from the streams.
 */
#pragma once

#include "analysis/summary/merged.h"
#include "output/csv/csv.h"

struct dump_name {
    uint64_t identity;
    const char *name;
};

struct dump {
    struct worker *worker; /* The only one. Failures go to it. */
    struct merged *merged;
    struct analysed *trace; /* For a table that needs the analysis. */
    struct csv csv;
    struct table names; /* struct dump_name, for a table that gathers them. */
    struct pool pool;
};

struct dump_table {
    const char *name, *columns;
    void (*write)(struct dump *dump);
    bool needs_events, needs_analysis;
};

/* Those that are read from the streams. */
extern const struct dump_table events_table, samples_table, messages_table, matrix_table,
    collectives_table, members_table, accesses_table, epochs_table, spans_table, pauses_table,
    wait_events_table, memory_table;

/* The tables' names, one at a time. NULL past the last. */
const char *dump_table_name(size_t index);

/* Whether the table is a list of the summary. */
bool dump_is_of_summary(const char *name);

/* The name must be one of those. */
int dump_run(const struct run *run, struct merged *merged, const char *name, FILE *out,
             struct error *error);

/* Calls `visit` for each rank that can be read. */
void dump_each_rank(struct dump *dump, __typeof__(rank_load) *load,
                    void (*visit)(struct dump *dump, struct rank *rank));

/* The context of a visitor. */
struct dump_place {
    struct dump *dump;
    struct rank *rank;
};

/* Fields that several tables have. */
void dump_event_id(struct dump *dump, uint64_t rank, uint64_t event);
void dump_time(struct dump *dump, uint64_t rank, uint64_t ticks); /* Empty for zero ticks. */
void dump_peer_or_tag(struct dump *dump, int64_t value);
void dump_communicator(struct dump *dump, uint64_t identity);
void dump_code_address(struct dump *dump, const struct rank *rank,
                       uint64_t code_address); /* Three. */
