/* A profile table adds up counts and times under their names, over threads, ranks and workers. The
 * typed lists of the summary are made from its rows. */
#pragma once

#include "analysis/engine/exchange.h"
#include "trace/record.h"

/* New kinds go at the end, since a key holds the kind, and keys order the rows that tie. */
enum profile_row_kind {
    ROW_CALLS,
    ROW_SITES, /* With `offset` where there is no line. */
    ROW_REGIONS,
    ROW_FUNCTIONS,
    ROW_OFF_CPU,
    ROW_SIZES, /* By `size_bits`. */
    ROW_COMMUNICATORS,
    ROW_WINDOWS,
    ROW_FILES,
    ROW_MARKS,
    ROW_VALUES,      /* With `not_finite`. */
    ROW_PHASES,      /* With `mpi_ns`. */
    ROW_FLOWS,       /* `calls` are hand-offs. With `pick_ups`. */
    ROW_FLOW_DELAYS, /* `calls` are the flows that are linked. */
    ROW_COUNTERS,    /* By region and `counter`. `calls` is the count. With `self_count`. */

    /* In the `causes` of a run's facts, where calls and sites hold their waiting time. */
    ROW_WAIT_KINDS,
    ROW_WAIT_RANKS,  /* With times by rank, whose part lies outside MPI. */
    ROW_WAIT_PATHS,  /* By site and `callers`. */
    ROW_BLAME,       /* By function and `region`, with times by rank, whose part is among threads.
                      * `lone_ns` is the blame, times the share of the late rank's time in the function
                      * that the waiting ranks did not spend in it. */
    ROW_BLAME_PATHS, /* By function and `delayed_path`, the key of a wait path. */
    ROW_PATH_FUNCTIONS, /* These three have `anywhere_ns`, on the path or beside it. */
    ROW_PATH_CALLS,
    ROW_PATH_REGIONS,
    ROW_PATH_RANKS,      /* With times by rank. */
    ROW_UTILIZATION,     /* By activity and `bin`. */
    ROW_RANK_ACTIVITIES, /* By activity, with times by rank. */
    ROW_TOP_REGIONS,
    ROW_TOP_REGIONS_USEFUL,
    ROW_PHASE_ACTIVITIES, /* By activity, `activity_kind` and `phase`. */

    ROW_UNCLEAR_POLLS, /* In the totals. By site, and the function that runs `after` its polls. */
    ROW_KERNEL,        /* In the totals. By function, `action` and `target`. With `blocked_ns`. */

    ROW_LIBRARIES, /* In the totals. With its path for a `file`, and by `is_user`. */
    ROW_CULPRITS, /* These two are like those of blame, by `culprit`, the key of a context_group. */
    ROW_CULPRIT_PATHS,
    ROW_CULPRIT_TIMES, /* By `culprit`, with times by rank. */
    ROW_CALLED_FROM,   /* By the user's line that led to `callee_row`, a site or a wait path. */

    ROW_CONSTRUCTS,       /* In the totals. By site, with `wait_ns` and `work_ns`. */
    ROW_BLAME_THREADS,    /* By function or `culprit`, and `thread`, over all ranks. */
    ROW_TOP_REGIONS_BUSY, /* The useful time of the mean thread of a team. */

    /* Of a thinned trace, by `callee_row`, which is a site, a call, or zero for the run. */
    ROW_UNMEASURED,     /* Time in calls of which it is not known how much is waiting. */
    ROW_WAIT_RESIDUALS, /* By `slice_group`. `sum` is its part in the error of the waiting. */
};

/* An interval of one location's time. */
struct occasion {
    uint64_t location, from_ns, to_ns;
};

static inline uint64_t occasion_ns(struct occasion occasion)
{
    return occasion.to_ns - occasion.from_ns;
}

/* The strings, the line and the number say which row this is. Each kind uses what it needs, and a
 * union gives one member the name that it has for each kind. */
struct profile_row {
    uint64_t key;
    uint64_t kind;
    union {
        uint64_t line, culprit, is_user, slice_group;
    };
    union {
        uint64_t number, bin, offset, size_bits, callee_row, delayed_path, action, thread;
    };
    uint64_t calls, bytes, total_ns;
    union {
        uint64_t self_ns, mpi_ns, anywhere_ns, lone_ns, blocked_ns, wait_ns;
    };
    union {
        uint64_t inward, not_finite, pick_ups, self_count, work_ns;
        uint64_t among_threads_ns; /* Of blame: for waits of the late thread's own team. */
    };
    uint64_t inward_bytes; /* Of gets or reads; `calls` and `bytes` are what goes out. */
    uint64_t collectives, collective_bytes, epochs;
    uint64_t min_ns, max_ns;     /* Of single calls. */
    struct occasion worst;       /* Of blame: the wait that had max_ns of it. */
    double least, greatest, sum; /* Of `calls` values. */
    uint64_t ranks;              /* How many have this row. The next three are over those alone. */
    uint64_t rank_min_ns, rank_max_ns, max_rank;
    uint64_t total_min_ns, total_max_ns, total_max_rank; /* The same, of `total_ns`. */
    const char *name, *file;
    union {
        const char *module, *target;
    };
    union {
        const char *function, *region;
    };
    union {
        const char *after, *callers, *counter, *phase;
    };
    union {
        const char *before, *activity_kind;
    };
    const char *library; /* It follows from the other names, and so is no part of the key. */
};

/* One rank's share of a row's `total_ns`. It is all that a table keeps for each rank. */
struct rank_time {
    uint64_t rank, ns;
    uint64_t part_ns; /* Its row's kind says of what. */
};

/* Holds the rows of every kind. */
struct profile_table {
    struct table rows;
    struct table times; /* Of some rows, by rank. */
    struct pool pool;
};

void profile_table_init(struct profile_table *table);
void profile_table_free(struct profile_table *table);

/* Adds one rank's counts and times to the row that has the same names. Its key is filled in here,
 * and its strings are copied. */
void profile_table_add(struct profile_table *table, struct profile_row row);

/* Adds the table of one rank to that of several. Ranks must come in rising order. */
void profile_table_add_rank(struct profile_table *table, const struct profile_table *of_rank,
                            uint32_t rank);

/* As profile_table_add, and remembers whose time it is. A row's ranks must come in rising order. */
void profile_table_add_of(struct profile_table *table, struct profile_row row, uint64_t rank,
                          uint64_t part_ns);

/* The row's struct rank_time, in rising order of ranks. */
const struct array *profile_row_times(const struct profile_table *table,
                                      const struct profile_row *row);

#define RANK_TIMES_EACH(time, table, row)                                                          \
    for (const struct array *times_ = profile_row_times(table, row); times_; times_ = NULL)        \
        ARRAY_EACH (const struct rank_time, time, times_)

/* Of the row that has these names. Its times are zero if the rank has none. */
struct rank_time profile_time_of(const struct profile_table *table, struct profile_row names,
                                 uint64_t rank);

#define MAX_NAMED_THREADS 1024U /* Those from this number on share a row. */
#define NAME_OTHER "[other]"

/* Empties `from`, whose rows are of one kind, into `table`, as this rank's. All but the
 * largest `most` become one row named NAME_OTHER. */
void profile_table_move_largest(struct profile_table *table, struct profile_table *from,
                                size_t most, uint64_t rank);

/* Removes the rows of one kind, adds those of `more`, and sorts the table. None of these may have
 * times by rank. */
void profile_table_replace_kind(struct profile_table *table, enum profile_row_kind kind,
                                const struct profile_table *more);

/* The row that has the same names, or NULL. */
const struct profile_row *profile_table_find(const struct profile_table *table,
                                             struct profile_row names);

/* Loops over the rows of one kind. */
#define PROFILE_ROWS_EACH(row, table, of_kind)                                                     \
    TABLE_EACH (const struct profile_row, row, &(table)->rows)                                     \
        if ((row)->kind == (of_kind))

void profile_table_pack(const struct profile_table *table, struct buffer *out);
void profile_table_absorb(struct profile_table *table, const struct section *section);
extern const struct reduction profile_table_reduction;

/* Orders the rows by kind, and within a kind largest first. */
void profile_table_sort(struct profile_table *table);

/* The time that a row is ranked by, and whose spread is kept. */
static inline uint64_t profile_row_ns(const struct profile_row *row)
{
    return row->kind == ROW_FUNCTIONS || row->kind == ROW_LIBRARIES ? row->self_ns : row->total_ns;
}

/* The key that profile_table_add gives to a row with these names. */
uint64_t profile_row_key(const struct profile_row *row);
