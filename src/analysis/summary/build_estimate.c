/* What the figures of a thinned trace rest on, and their errors. */

#include "analysis/summary/build.h"
#include "analysis/waits/estimates.h"

static double unmeasured_s(const struct run_facts *facts, uint64_t key)
{
    const struct profile_row *row = profile_table_find(
        &facts->causes, (struct profile_row){.kind = ROW_UNMEASURED, .callee_row = key});
    return row ? SECONDS(row->total_ns) : 0;
}

static double error_s(const struct run_facts *facts, uint64_t key)
{
    double residuals_ns[SLICE_GROUPS];
    for (uint64_t group = 0; group < SLICE_GROUPS; group++) {
        const struct profile_row *row =
            profile_table_find(&facts->causes, (struct profile_row){.kind = ROW_WAIT_RESIDUALS,
                                                                    .slice_group = group,
                                                                    .callee_row = key});
        residuals_ns[group] = row ? row->sum : 0;
    }
    return SECONDS(error_of_groups(residuals_ns, &facts->thinning));
}

struct row_wait wait_of_row(const struct run_facts *facts, const struct profile_row *row)
{
    const struct profile_row *waits = table_find(&facts->causes.rows, &row->key);
    const double wait_s = SECONDS(waits ? waits->total_ns : 0);
    if (!facts->has_waits || 2 * unmeasured_s(facts, row->key) > SECONDS(row->total_ns))
        return (struct row_wait){NO_NUMBER, NO_NUMBER};
    return (struct row_wait){wait_s, is_thinned(&facts->thinning)
                                         ? error_s(facts, row->key) + unmeasured_s(facts, row->key)
                                         : NO_NUMBER};
}

void build_estimate(struct run_summary *summary, const struct run_facts *facts, struct arena *arena)
{
    (void)arena;
    const struct thinning_record *thinning = &facts->thinning;
    if (!facts->has_waits || !is_thinned(thinning))
        return;
    const double sliced = MIN((double)facts->whole_from_ns / (double)MAX(facts->wall_ns, 1), 1);
    summary->estimate = (struct estimate_summary){
        true,
        .share = 1 - sliced + sliced / (double)thinning_factor(thinning),
        .slice_s = SECONDS(UINT64_C(1) << thinning->slice_bits),
        .period_s = SECONDS(UINT64_C(1) << thinning->period_bits),
        .long_s = SECONDS(thinning->long_ns),
        .whole_from_s = SECONDS(facts->whole_from_ns),
        .slices = (int64_t)(facts->whole_from_ns >> thinning->period_bits),
        .wait_error_s = error_s(facts, 0),
        .unmeasured_s = unmeasured_s(facts, 0),
        .has_more = facts->run.thinned != NULL,
    };
    ARRAY_EACH (const struct rank_row, row, &facts->ranks)
        summary->estimate.thinned |= row->whole_from_ticks != 0;
}
