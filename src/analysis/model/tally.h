/* A table of the summary: named rows of counts and times, and how they spread over the ranks. */
#pragma once

#include "analysis/engine/exchange.h"
#include "trace/record.h"

enum tally_kind {
    TALLY_CALLS,
    TALLY_SITES,
    TALLY_REGIONS,
    TALLY_FUNCTIONS,
    TALLY_OFF_CPU,
    TALLY_SIZES,
    TALLY_COMMUNICATORS,
    TALLY_WINDOWS,
    TALLY_FILES,
    TALLY_MARKS,
    TALLY_VALUES,      /* inward: those that are not finite. */
    TALLY_PHASES,      /* self_ns: in MPI. */
    TALLY_FLOWS,       /* calls: hand-offs. inward: pick-ups. */
    TALLY_FLOW_DELAYS, /* calls: those that are linked. */
    TALLY_COUNTERS,    /* after: the counter. calls: its count. inward: its self count. */

    /* In a summary's `causes`, where calls and sites hold their waiting time. */
    TALLY_WAIT_KINDS,
    TALLY_WAIT_RANKS,  /* number: the rank. self_ns: the part that was for hand-offs. */
    TALLY_WAIT_PATHS,  /* A site. after: its callers. */
    TALLY_BLAME,       /* A function. function: the region. number: the rank. */
    TALLY_BLAME_PATHS, /* A function. number: the key of the wait path that it delayed. */
    TALLY_PATH_FUNCTIONS,
    TALLY_PATH_CALLS,
    TALLY_PATH_REGIONS,
    TALLY_PATH_RANKS,      /* number: the rank. */
    TALLY_UTILIZATION,     /* number: the bin. */
    TALLY_RANK_ACTIVITIES, /* number: the rank. */
    TALLY_TOP_REGIONS,
    TALLY_TOP_REGIONS_USEFUL,
    TALLY_PHASE_ACTIVITIES, /* after: the phase. before: what sort of activity it is. */
};

/* A stretch of one location's time. */
struct occasion {
    uint64_t location, from_ns, to_ns;
};

static inline uint64_t occasion_ns(struct occasion occasion)
{
    return occasion.to_ns - occasion.from_ns;
}

/* The strings, the line and the number say which row this is. Each kind uses what it needs. */
struct tally_row {
    uint64_t key;
    uint64_t kind, line;
    union {
        uint64_t number, rank, bin, offset, size_bits, delayed_path;
    };
    uint64_t calls, bytes, total_ns;
    union {
        uint64_t self_ns, mpi_ns, hand_off_ns, anywhere_ns;
    };
    union {
        uint64_t inward, not_finite, pick_ups, self_count;
    };
    uint64_t inward_bytes; /* Of gets or reads; `calls` and `bytes` are what goes out. */
    uint64_t collectives, collective_bytes, epochs;
    uint64_t min_ns, max_ns;     /* Of single calls. */
    struct occasion worst;       /* Of blame: the wait that had max_ns of it. */
    double least, greatest, sum; /* Of `calls` values. */
    uint64_t ranks;              /* How many have this row. The next three are over those alone. */
    uint64_t rank_min_ns, rank_max_ns, max_rank;
    const char *name, *file, *module;
    union {
        const char *function, *region;
    };
    union {
        const char *after, *callers, *counter, *phase;
    };
    union {
        const char *before, *activity_kind;
    };
};

/* Holds the rows of every kind. */
struct tally {
    struct table rows;
    struct pool pool;
};

void tally_init(struct tally *tally);
void tally_free(struct tally *tally);

/* Adds one rank's counts and times to the row that has the same names. Its key is filled in here,
 * and its strings are copied. */
void tally_add(struct tally *tally, struct tally_row row);

/* Adds the tally of one rank to that of several. Ranks must come in rising order. */
void tally_add_rank(struct tally *tally, const struct tally *of_rank, uint32_t rank);

#define TALLY_OTHER_NAME "[other]"

/* Empties `from`, whose rows are of one kind, into `tally`, giving them this `number`. All but the
 * largest `most` become one row named TALLY_OTHER_NAME. */
void tally_move_largest(struct tally *tally, struct tally *from, size_t most, uint64_t number);

void tally_remove_kind(struct tally *tally, enum tally_kind kind);

/* The row that has the same names, or NULL. */
const struct tally_row *tally_find(const struct tally *tally, struct tally_row names);

/* Loops over the rows of one kind. */
#define TALLY_EACH(row, tally, of_kind)                                                            \
    TABLE_EACH (const struct tally_row, row, &(tally)->rows)                                       \
        if ((row)->kind == (of_kind))

void tally_pack(const struct tally *tally, struct buffer *out);
void tally_absorb(struct tally *tally, const struct section *section);
extern const struct reduction tally_reduction;

/* Orders the rows by kind, and within a kind largest first. */
void tally_sort(struct tally *tally);

/* The time that a row is ranked by, and whose spread is kept. */
static inline uint64_t tally_time_ns(const struct tally_row *row)
{
    return row->kind == TALLY_FUNCTIONS ? row->self_ns : row->total_ns;
}

/* The key that tally_add gives to a row with these names. */
uint64_t tally_key(const struct tally_row *row);
