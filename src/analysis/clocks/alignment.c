#include "analysis/clocks/alignment.h"

#include <stdlib.h>

#include "analysis/clocks/clock_edges.h"
#include "analysis/engine/tags.h"
#include "util/common.h"

struct domain_evidence {
    uint64_t identity;
    struct array anchors, syncs;
};

static const struct layout anchor_layout = LAYOUT_OF_NUMBERS(RECORD_ANCHOR, struct anchor);

void clock_evidence_init(struct clock_evidence *evidence)
{
    evidence->domains = TABLE_OF(struct domain_evidence, 1);
}

void clock_evidence_free(struct clock_evidence *evidence)
{
    TABLE_EACH (struct domain_evidence, domain, &evidence->domains) {
        array_free(&domain->anchors);
        array_free(&domain->syncs);
    }
    table_free(&evidence->domains);
}

/* NULL if a lower rank has spoken for the domain. */
static struct domain_evidence *add_domain(struct clock_evidence *evidence, uint64_t identity)
{
    struct domain_evidence *domain =
        table_find(&evidence->domains, &identity) ? NULL : table_get(&evidence->domains, &identity);
    if (domain) {
        domain->anchors = ARRAY_OF(struct anchor);
        domain->syncs = ARRAY_OF(struct sync_record);
    }
    return domain;
}

void clock_evidence_add(struct clock_evidence *evidence, const struct rank *rank)
{
    struct domain_evidence *domain = add_domain(evidence, rank->process.clock_domain);
    if (!domain)
        return;
    ARRAY_EACH (const struct anchor, anchor, &rank->anchors)
        array_push(&domain->anchors, anchor);
    ARRAY_EACH (const struct sync_record, sync, &rank->syncs)
        array_push(&domain->syncs, sync);
}

/* Each domain is a section: its identity, and then its anchors and synchronisations. */
void clock_evidence_pack(const struct clock_evidence *evidence, struct buffer *out)
{
    TABLE_EACH (const struct domain_evidence, domain, &evidence->domains) {
        SCOPED(buffer) body = {0};
        buffer_put_varint(&body, domain->identity);
        record_write_all(&body, &anchor_layout, &domain->anchors);
        record_write_all(&body, &sync_layout, &domain->syncs);
        section_write(out, RECORD_CLOCK_EVIDENCE, body.data, body.size);
    }
}

void clock_evidence_absorb(struct clock_evidence *evidence, const struct section *section)
{
    struct anchor anchor;
    struct sync_record sync;
    struct cursor in = section->body;
    struct domain_evidence *domain =
        section->tag == RECORD_CLOCK_EVIDENCE ? add_domain(evidence, cursor_varint(&in)) : NULL;
    for (struct section part; domain && section_next(&in, &part);) {
        if (record_read(&part, &anchor_layout, &anchor, NULL))
            array_push(&domain->anchors, &anchor);
        else if (record_read(&part, &sync_layout, &sync, NULL))
            array_push(&domain->syncs, &sync);
    }
}

uint32_t clock_evidence_find(const struct clock_evidence *evidence, uint64_t identity)
{
    const struct domain_evidence *first = evidence->domains.entries.items;
    const struct domain_evidence *domain = table_find(&evidence->domains, &identity);
    return domain ? (uint32_t)(domain - first) : NO_DOMAIN;
}

static struct array own_fit(const struct domain_evidence *domain)
{
    struct array knots = ARRAY_OF(struct knot);
    ARRAY_EACH (const struct anchor, anchor, &domain->anchors)
        array_push(&knots, &(struct knot){anchor->ticks, anchor->monotonic_ns});
    if (knots.count == 1) {
        const struct knot only = *(const struct knot *)knots.items;
        array_push(&knots, &(struct knot){only.ticks + 1, only.ns + 1});
    }
    return knots;
}

static int64_t time_of_day_offset(const struct domain_evidence *domain)
{
    const struct anchor *first = domain->anchors.items;
    return first ? first->real_ns - first->monotonic_ns : 0;
}

/* No clock drifts so fast, so the offset with the slower round trip is wrong. It moves towards the
 * other, as far as its doubt allows. The tightening could not undo such a rate. */
static void mend_impossible_drift(struct knot *before, int64_t doubt_before_ns, struct knot *after,
                                  int64_t doubt_after_ns, int64_t between_ns)
{
    const int64_t rise_ns = after->ns - before->ns;
    if ((double)llabs(rise_ns) <= MAX_DRIFT * (double)between_ns)
        return;
    const int64_t doubt_ns = MAX(doubt_before_ns, doubt_after_ns);
    const int64_t step_ns = MIN(MAX(rise_ns, -doubt_ns), doubt_ns);
    if (doubt_before_ns > doubt_after_ns)
        before->ns += step_ns;
    else
        after->ns -= step_ns;
}

/* How far the domain's own fit is from its parent's at each synchronisation. */
static struct array measure_offsets(const struct clock_evidence *evidence, uint32_t index,
                                    const struct timeline *timeline, const struct array *knots,
                                    struct array *orderings)
{
    const struct domain_evidence *domain = array_at(&evidence->domains.entries, index);
    struct array offsets = ARRAY_OF(struct knot);
    int64_t last_doubt_ns = 0;
    ARRAY_EACH (const struct sync_record, sync, &domain->syncs) {
        struct knot *last = array_last(&offsets);
        uint32_t parent = clock_evidence_find(evidence, sync->parent_domain);
        if (parent >= timeline->domains.count || (last && sync->ticks <= last->ticks))
            continue;
        int64_t parent_ns = fit_ns(timeline_knots(timeline, parent), sync->parent_ticks);
        const int64_t own_ns = fit_ns(knots, sync->ticks);
        const uint64_t half = (sync->round_trip_ticks + 1) / 2;
        const int64_t doubt_ns = llabs(fit_ns(knots, sync->ticks + half) - own_ns);
        struct knot offset = {sync->ticks, parent_ns - own_ns};
        if (last)
            mend_impossible_drift(last, last_doubt_ns, &offset, doubt_ns,
                                  own_ns - fit_ns(knots, last->ticks));
        last_doubt_ns = doubt_ns;
        array_push(&offsets, &offset);
        array_push(orderings, &(struct ordering){index, sync->ticks - half, parent,
                                                 sync->parent_ticks, false});
        array_push(orderings, &(struct ordering){parent, sync->parent_ticks, index,
                                                 sync->ticks + half, false});
    }
    return offsets;
}

void alignment_fit(const struct clock_evidence *evidence, struct timeline *timeline,
                   struct array *orderings)
{
    const struct domain_evidence *domains = evidence->domains.entries.items;
    for (uint32_t i = 0; i < evidence->domains.entries.count; i++) {
        struct array knots = own_fit(&domains[i]);
        struct array offsets = measure_offsets(evidence, i, timeline, &knots, orderings);
        const struct knot *only = array_last(&offsets);
        int64_t steady_ns =
            only ? only->ns : time_of_day_offset(&domains[i]) - time_of_day_offset(&domains[0]);
        ARRAY_EACH (struct knot, knot, &knots)
            knot->ns += offsets.count > 1 ? fit_ns(&offsets, knot->ticks) : steady_ns;
        array_free(&offsets);
        if (!array_push(&timeline->domains, &(struct domain){domains[i].identity, knots}))
            array_free(&knots);
    }
    timeline->max_error_ns = timeline->domains.count == 1 ? 0 : ERROR_UNKNOWN;
}
