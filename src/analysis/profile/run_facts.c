#include "analysis/profile/run_facts.h"

#include "util/common.h"

void facts_init(struct run_facts *facts)
{
    *facts = (struct run_facts){
        .ranks = ARRAY_OF(struct rank_row),
        .proven_orderings = ARRAY_OF(struct ordering),
        .pairs = ARRAY_OF(struct pair),
        .notes = ARRAY_OF(struct note),
    };
    profile_table_init(&facts->totals);
    profile_table_init(&facts->causes);
    contexts_init(&facts->contexts);
    warnings_init(&facts->warnings);
    symbols_init(&facts->symbols);
    clock_evidence_init(&facts->evidence);
    timeline_init(&facts->timeline);
}

void facts_free(struct run_facts *facts)
{
    array_free(&facts->ranks);
    array_free(&facts->proven_orderings);
    array_free(&facts->pairs);
    array_free(&facts->notes);
    rank_free(&facts->only_rank);
    profile_table_free(&facts->totals);
    profile_table_free(&facts->causes);
    contexts_free(&facts->contexts);
    array_free(&facts->culprits);
    warnings_free(&facts->warnings);
    symbols_free(&facts->symbols);
    clock_evidence_free(&facts->evidence);
    timeline_free(&facts->timeline);
    pool_free(&facts->pool);
}

void facts_forget_events(struct run_facts *facts)
{
    facts->linked = facts->has_handovers = facts->has_waits = facts->has_causes = false;
    facts->pairs.count = facts->notes.count = 0;
    profile_table_free(&facts->causes);
    profile_table_init(&facts->causes);
    profile_table_replace_kind(&facts->totals, ROW_FLOW_DELAYS, &facts->causes);
    contexts_free(&facts->contexts);
    contexts_init(&facts->contexts);
    array_free(&facts->culprits);
}

bool facts_is_traced(const struct run_facts *facts)
{
    bool traced = false;
    ARRAY_EACH (const struct rank_row, row, &facts->ranks)
        traced |= row->traced != 0;
    return traced;
}

size_t facts_working_ranks(const struct run_facts *facts)
{
    size_t count = 0;
    ARRAY_EACH (const struct rank_row, row, &facts->ranks)
        count += row->workers != 0;
    return MAX(count, 1);
}

uint64_t facts_finalize_ns(const struct run_facts *facts, const struct rank_row *row,
                           int64_t recorded_ns)
{
    const int64_t until_ns = row->recorded_ticks < row->end_ticks ? recorded_ns : facts->wall_ns;
    return (uint64_t)MAX(until_ns - timeline_ns(&facts->timeline, row->rank, row->end_ticks), 0);
}

int64_t facts_recorded_ns(const struct run_facts *facts)
{
    int64_t ns = 0;
    ARRAY_EACH (const struct rank_row, row, &facts->ranks)
        if (row->readable)
            ns = MAX(ns, timeline_ns(&facts->timeline, row->rank, row->recorded_ticks));
    return ns;
}

void facts_settle_origin(struct run_facts *facts)
{
    struct span span = span_of_ranks(&facts->ranks, &facts->timeline);
    facts->wall_ns = span.length_ns;
    ARRAY_EACH (struct domain, domain, &facts->timeline.domains)
        ARRAY_EACH (struct knot, knot, &domain->knots)
            knot->ns -= span.start_ns;
}
