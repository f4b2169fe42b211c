#include "analysis/profile/summary.h"

#include "util/common.h"

void summary_init(struct summary *summary)
{
    *summary = (struct summary){
        .ranks = ARRAY_OF(struct rank_row),
        .proven_orderings = ARRAY_OF(struct ordering),
        .pairs = ARRAY_OF(struct pair),
        .notes = ARRAY_OF(struct note),
    };
    profile_table_init(&summary->totals);
    profile_table_init(&summary->causes);
    warnings_init(&summary->warnings);
    symbols_init(&summary->symbols);
    clock_evidence_init(&summary->evidence);
    timeline_init(&summary->timeline);
}

void summary_free(struct summary *summary)
{
    array_free(&summary->ranks);
    array_free(&summary->proven_orderings);
    array_free(&summary->pairs);
    array_free(&summary->notes);
    rank_free(&summary->only_rank);
    profile_table_free(&summary->totals);
    profile_table_free(&summary->causes);
    warnings_free(&summary->warnings);
    symbols_free(&summary->symbols);
    clock_evidence_free(&summary->evidence);
    timeline_free(&summary->timeline);
    pool_free(&summary->pool);
}

bool summary_is_traced(const struct summary *summary)
{
    bool traced = false;
    ARRAY_EACH (const struct rank_row, row, &summary->ranks)
        traced |= row->traced != 0;
    return traced;
}

size_t summary_working_ranks(const struct summary *summary)
{
    size_t count = 0;
    ARRAY_EACH (const struct rank_row, row, &summary->ranks)
        count += row->workers != 0;
    return MAX(count, 1);
}

void summary_settle_origin(struct summary *summary)
{
    struct span span = span_of_ranks(&summary->ranks, &summary->timeline);
    summary->wall_ns = span.length_ns;
    ARRAY_EACH (struct domain, domain, &summary->timeline.domains)
        ARRAY_EACH (struct knot, knot, &domain->knots)
            knot->ns -= span.start_ns;
}
