/* What the analysis gathers about a whole run. It is complete on worker 0 only, where
 * analysis/summary/build.h makes the typed summary from it. */
#pragma once

#include "analysis/clocks/alignment.h"
#include "analysis/match/linking.h"
#include "analysis/model/profile_table.h"
#include "analysis/model/rank_row.h"
#include "analysis/profile/contexts.h"
#include "analysis/profile/scope.h"
#include "analysis/symbols/symbols.h"

#define MAX_PAIRS 256

/* An annotation that has a text. */
struct note {
    int64_t ns;
    uint64_t rank, event;
    const char *name, *text;
};

#define MAX_NOTES 100

struct run_facts {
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

    /* What the rest is estimated from, if this is thinned. See struct analysis. */
    struct thinning_record thinning;
    uint64_t whole_from_ns;

    bool has_waits;  /* `causes` has its calls, sites and kinds ROW_WAIT_. */
    bool has_causes; /* It has all the rest. */
    struct profile_table causes;
    struct contexts contexts;
    struct array culprits; /* The struct context_group that cause most waiting, largest first. */
    struct sorter *legs; /* If set, it is opened with the critical path, and no causes are found. */
    const struct scope *scope;        /* If set, only the waiting within it is blamed. */
    const struct array *blamed_ranks; /* If set, only the blame of these ranks is kept. */

    struct pool pool;
};

void facts_init(struct run_facts *facts);
void facts_free(struct run_facts *facts);

/* Forgets what the events have shown, so that they can be analysed again. */
void facts_forget_events(struct run_facts *facts);

/* Whether any rank stored events. */
bool facts_is_traced(const struct run_facts *facts);

/* How many ranks can be read and are not relays throughout. At least 1. */
size_t facts_working_ranks(const struct run_facts *facts);

/* How long a rank is in MPI_Finalize for the last. If it ends in a pause, only until `recorded_ns`,
 * which is what the second function returns: when the last rank stopped recording. */
uint64_t facts_finalize_ns(const struct run_facts *facts, const struct rank_row *row,
                           int64_t recorded_ns);
int64_t facts_recorded_ns(const struct run_facts *facts);

/* On worker 0: moves time zero to the first return of MPI_Init, and measures the run from it. */
void facts_settle_origin(struct run_facts *facts);
