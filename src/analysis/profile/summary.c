#include "analysis/profile/summary.h"

#include "analysis/waits/edges.h"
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

/* Each is collective, and runs only if all before it are done. */
static summary_step *const steps[] = {summarize_links, summarize_handovers, summarize_causes};

enum outcome summarize_events(struct summary *summary, struct worker *worker)
{
    struct edges edges;
    enum outcome outcome = OUTCOME_DONE;
    edges_open(&edges, worker, &summary->timeline);
    for (size_t i = 0; i < COUNT_OF(steps) && outcome == OUTCOME_DONE; i++)
        outcome = steps[i](summary, worker, &edges);
    edges_close(&edges);
    return outcome;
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

struct span span_of_ranks(const struct array *ranks, const struct timeline *timeline)
{
    int64_t start_ns = INT64_MAX;
    int64_t end_ns = INT64_MIN;
    ARRAY_EACH (const struct rank_row, row, ranks) {
        if (row->readable) {
            int64_t from_ns = timeline_ns(timeline, row->rank, row->start_ticks);
            int64_t to_ns = timeline_ns(timeline, row->rank, row->end_ticks);
            start_ns = MIN(start_ns, from_ns);
            end_ns = MAX(end_ns, to_ns);
        }
    }
    return start_ns > end_ns ? (struct span){0} : (struct span){start_ns, end_ns - start_ns};
}

void summary_settle_origin(struct summary *summary)
{
    struct span span = span_of_ranks(&summary->ranks, &summary->timeline);
    summary->wall_ns = span.length_ns;
    ARRAY_EACH (struct domain, domain, &summary->timeline.domains)
        ARRAY_EACH (struct knot, knot, &domain->knots)
            knot->ns -= span.start_ns;
}
