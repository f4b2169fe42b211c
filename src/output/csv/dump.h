/* The tables of `mpiprof dump`: the lists of the summary, and those that are worked out. */
#pragma once

#include "analysis/engine/sorter.h"
#include "output/common/reading.h"
#include "output/csv/csv.h"

/* The tables' names, one at a time. NULL past the last. */
const char *dump_table_name(size_t index);

/* A pruned copy has the whole summary, and single rows of the streams. Sums would be wrong. */
bool dump_fits_a_copy(const char *name);

/* The name must be one of those. Fails if the run cannot give that table, or the table cannot be
 * cut to the selection. */
int dump_run(const struct selection *selection, const char *name, struct csv out,
             struct error *error);

/* The rest is for the tables that are worked out. */

struct known_name {
    uint64_t identity;
    const char *name;
};

struct dump {
    struct reading reading;
    const struct selection *selection;
    struct csv csv;
    struct rank *rank;  /* The latest that `visit_rank` got. */
    struct table names; /* struct known_name: for a table that gathers them from the ranks. */
    struct pool pool;
    struct table pairs; /* The matrix's row for that rank. */
    struct sorter rows; /* For a table that is in order of time. */
};

enum dump_traits {
    NEEDS_EVENTS = 1 << 0,
    NEEDS_ANALYSIS = 1 << 1,
    NEEDS_TOTALS = 1 << 2,
    FITS_A_COPY = 1 << 3,
    BY_RANK = 1 << 4,
    BY_TIME = 1 << 5,
    BY_BOTH = BY_RANK | BY_TIME,
    VISITS_ALL_RANKS = 1 << 6, /* Also those that are not chosen. */
};

/* Either function may be NULL. The first gets each rank that can be read, and the second follows.
 */
struct dump_table {
    const char *name, *columns;
    void (*visit_rank)(struct dump *dump, struct rank *rank);
    void (*write)(struct dump *dump);
    unsigned traits;
    const struct field *fields; /* Their columns follow the others. */
};

extern const struct dump_table events_table, samples_table, messages_table, matrix_table,
    collectives_table, members_table, accesses_table, epochs_table, spans_table, pauses_table,
    wait_events_table, memory_table, path_legs_table, rank_functions_table, rank_calls_table,
    rank_regions_table, tree_table, critical_path_table, efficiency_table;

static inline bool dump_has_rank(const struct dump *dump, uint64_t rank)
{
    return ranges_have(&dump->selection->ranks, rank);
}

/* Whether any of this time, with both its ends, lies in the chosen window. */
static inline bool dump_has_time(const struct dump *dump, int64_t from_ns, int64_t to_ns)
{
    return from_ns < dump->selection->window.to_ns && to_ns >= dump->selection->window.from_ns;
}

/* The same by the clock of the rank that is being visited. What has no end lasts. */
bool dump_has_ticks(const struct dump *dump, uint64_t from_ticks, uint64_t to_ticks);

/* NULL for a run without events. */
static inline struct analysed *dump_trace(struct dump *dump)
{
    return summary_has_events(dump->reading.merged->summary) ? &dump->reading.trace : NULL;
}

/* Tells the user what figures lack, since a table has no place for that. */
void dump_tell_lacks(const struct selection_summary *covered);

static inline struct cell event_cell(uint64_t rank, uint64_t event)
{
    return plain_cell(EVENT_ID_FORMAT, EVENT_ID_PARTS(rank, event));
}

static inline struct cell truth_cell(bool holds)
{
    return text_cell(holds ? "true" : "false");
}

/* Empty for zero ticks. */
static inline struct cell time_cell(const struct dump *dump, uint64_t rank, uint64_t ticks)
{
    return CELL_IF(ticks, INTEGER_CELL(reading_ns(&dump->reading, rank, ticks)));
}

struct cell peer_or_tag_cell(int64_t value);
struct cell communicator_cell(uint64_t identity);
