/* A table of the summary: named rows of counts and times, and how they spread over the ranks. */
#pragma once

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
};

/* The strings, the line and the number say which row this is. Each kind uses what it needs. */
struct tally_row {
    uint64_t key;
    uint64_t kind, line, number;
    uint64_t calls, bytes, total_ns, self_ns;
    uint64_t inward, inward_bytes; /* Gets or reads; `calls` and `bytes` are what goes out. */
    uint64_t collectives, collective_bytes, epochs;
    uint64_t min_ns, max_ns; /* Of single calls. */
    uint64_t ranks;          /* How many have this row. The next three are over those alone. */
    uint64_t rank_min_ns, rank_max_ns, max_rank;
    const char *name, *function, *file, *module, *after, *before;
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

void tally_pack(const struct tally *tally, struct buffer *out);
void tally_absorb(struct tally *tally, const struct section *section);

/* Orders the rows by kind, and within a kind largest first. */
void tally_sort(struct tally *tally);

/* The time that a row is ranked by, and whose spread is kept. */
static inline uint64_t tally_time_ns(const struct tally_row *row)
{
    return row->kind == TALLY_FUNCTIONS ? row->self_ns : row->total_ns;
}

/* The key that tally_add gives to a row with these names. */
uint64_t tally_key(const struct tally_row *row);
