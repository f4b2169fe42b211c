#include "analysis/summary.h"

#include "util/common.h"

void summary_init(struct summary *summary)
{
    *summary = (struct summary){
        .ranks = ARRAY_OF(struct rank_row),
        .proven_orderings = ARRAY_OF(struct ordering),
        .pairs = ARRAY_OF(struct pair),
    };
    tally_init(&summary->tally);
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
    tally_free(&summary->tally);
    warnings_free(&summary->warnings);
    symbols_free(&summary->symbols);
    clock_evidence_free(&summary->evidence);
    timeline_free(&summary->timeline);
    pool_free(&summary->pool);
}

void summary_settle_origin(struct summary *summary)
{
    int64_t start_ns = INT64_MAX;
    int64_t end_ns = INT64_MIN;
    ARRAY_EACH (const struct rank_row, row, &summary->ranks) {
        if (row->readable) {
            int64_t from_ns = timeline_ns(&summary->timeline, row->rank, row->start_ticks);
            int64_t to_ns = timeline_ns(&summary->timeline, row->rank, row->end_ticks);
            start_ns = LESSER(start_ns, from_ns);
            end_ns = GREATER(end_ns, to_ns);
        }
    }
    if (start_ns > end_ns)
        return;
    summary->wall_ns = end_ns - start_ns;
    ARRAY_EACH (struct domain, domain, &summary->timeline.domains)
        ARRAY_EACH (struct knot, knot, &domain->knots)
            knot->ns -= start_ns;
}
