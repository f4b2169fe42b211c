/* What the analysis gathers about a whole run. It is complete on worker 0 only, where
 * analysis/summary/build.h makes the typed summary from it. */
#pragma once

#include "analysis/clocks/alignment.h"
#include "analysis/match/linking.h"
#include "analysis/model/profile_table.h"
#include "analysis/symbols/symbols.h"

#define MAX_PAIRS 256

struct rank_row {
    uint64_t rank;
    uint64_t readable; /* If not, the rest is empty. */
    uint64_t whole;    /* It reached MPI_Finalize, and its stream has no damage. */
    uint64_t traced, traced_to_end, sampled, misses_calls;
    uint64_t clock_domain, start_ticks, end_ticks;
    int64_t started_real_ns;
    uint64_t before_init_ns, init_ns, wall_ns;
    uint64_t mpi_ns, off_cpu_ns;
    uint64_t polling_ns; /* Between polls that followed each other closely. */
    uint64_t useful_ns;  /* Outside MPI, polling and pauses: the mean of its workers. */
    uint64_t workers;    /* The threads that call MPI or have flows, and are no relays. */
    uint64_t traced_ns, paused_ns, ends_paused;
    uint64_t queued_ns;        /* The part of `off_cpu_ns` in which it waited for a core. */
    uint64_t queued_in_mpi_ns; /* The same part of `mpi_ns`. */
    uint64_t contending;       /* The threads that both compute and wait for a core a good deal. */
    uint64_t peak_memory_bytes;
    uint64_t cost_ns;       /* What recording added. Zero if that is not known. */
    uint64_t has_handovers; /* Or any annotation that only its events tell of. */
    uint64_t calls, events, threads;
    uint64_t unbound;
    int64_t last_peer, last_tag;
    uint64_t last_returned, last_call_ns;
    const char *last_call;
    const char *program, *host, *cpus, *cores, *packages, *numa_nodes;
};

/* An annotation that has a text. */
struct note {
    int64_t ns;
    uint64_t rank, event;
    const char *name, *text;
};

#define MAX_NOTES 100

struct summary {
    struct run run; /* The worker's, with its numbering. */
    struct rank only_rank;

    struct process_record process; /* Of the lowest rank that can be read. */
    struct array ranks;            /* struct rank_row, in order. */
    struct profile_table totals;
    struct warnings warnings;
    struct symbols symbols;
    struct clock_evidence evidence;
    struct timeline timeline;
    struct array proven_orderings;
    int64_t wall_ns;

    bool linked; /* The rest is filled in. */
    struct link_counts counts;
    uint64_t repaired;
    struct array pairs; /* The heaviest struct pair, largest first. */

    bool has_handovers; /* Pairs and flows are joined, and `notes` has the earliest struct note. */
    struct array notes;

    bool has_waits;  /* `causes` has its calls, sites and kinds ROW_WAIT_. */
    bool has_causes; /* It has all the rest. */
    struct profile_table causes;
    const struct observer *observer; /* If set, it sees the waits, and causes are not found. */

    struct pool pool;
};

void summary_init(struct summary *summary);
void summary_free(struct summary *summary);

/* Whether any rank stored events. */
bool summary_is_traced(const struct summary *summary);

/* How many ranks can be read and are not relays throughout. At least 1. */
size_t summary_working_ranks(const struct summary *summary);

/* The two halves of the analysis, both collective. The first takes time in proportion to the
 * program's code and its samples, and ignores the deadline. The second reads every event. */
enum outcome summarize_totals(struct summary *summary, struct worker *worker);
enum outcome summarize_events(struct summary *summary, struct worker *worker);

/* Stands in for the first half where only waits are wanted, and each worker has its only rank. */
enum outcome summarize_clocks(struct summary *summary, struct worker *worker,
                              const struct rank_row *row);

/* The steps of the second half. The first two fill `edges`, from which the waits are found. */
struct edges;
typedef enum outcome summary_step(struct summary *summary, struct worker *worker,
                                  struct edges *edges);
summary_step summarize_links, summarize_handovers, summarize_causes;

struct span {
    int64_t start_ns, length_ns;
};

/* From the first start to the last end of those struct rank_row that can be read. */
struct span span_of_ranks(const struct array *ranks, const struct timeline *timeline);

/* On worker 0: moves time zero to the first return of MPI_Init, and measures the run from it. */
void summary_settle_origin(struct summary *summary);
