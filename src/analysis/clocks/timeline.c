#include "analysis/clocks/timeline.h"

#include <math.h>

#include "analysis/engine/tags.h"
#include "analysis/model/rank_row.h"
#include "trace/results.h"

/* The next `count` ranks. */
struct ranks_record {
    uint64_t count, domain;
};

/* The first holds the greatest error. The second holds a domain's identity, and its knots follow.
 */
static const struct layout timeline_layout = LAYOUT_OF_NUMBERS(RECORD_TIMELINE, int64_t);
static const struct layout domain_layout = LAYOUT_OF_NUMBERS(RECORD_DOMAIN, uint64_t);
static const struct layout knot_layout = LAYOUT_OF_NUMBERS(RECORD_KNOT, struct knot);
static const struct layout ranks_layout =
    LAYOUT_OF_NUMBERS(RECORD_DOMAIN_RANKS, struct ranks_record);

void timeline_init(struct timeline *timeline)
{
    *timeline = (struct timeline){ARRAY_OF(struct domain), ARRAY_OF(uint32_t), ERROR_UNKNOWN};
}

void timeline_free(struct timeline *timeline)
{
    ARRAY_EACH (struct domain, domain, &timeline->domains)
        array_free(&domain->knots);
    array_free(&timeline->domains);
    array_free(&timeline->rank_domains);
}

/* Of the line through (x0, y0) and (x1, y1). Differences may be negative. */
static double slope_of(uint64_t x0, uint64_t x1, uint64_t y0, uint64_t y1)
{
    return x1 == x0 ? 1 : (double)(int64_t)(y1 - y0) / (double)(int64_t)(x1 - x0);
}

static struct fit_piece piece_of(const struct array *knots, uint64_t ticks)
{
    if (knots->count < 2)
        return (struct fit_piece){0};
    const size_t place = MIN(MAX(array_count_up_to(knots, ticks), 1), knots->count - 1);
    const struct knot *to = array_at(knots, place);
    const uint64_t first_ticks = place == 1 ? 0 : to[-1].ticks;
    return (struct fit_piece){
        first_ticks, (place == knots->count - 1 ? UINT64_MAX : to->ticks) - first_ticks, to[-1],
        slope_of(to[-1].ticks, to->ticks, (uint64_t)to[-1].ns, (uint64_t)to->ns)};
}

int64_t fit_ns(const struct array *knots, uint64_t ticks)
{
    const struct fit_piece piece = piece_of(knots, ticks);
    const int64_t ns = piece_ns(&piece, ticks);
    return MIN(MAX(ns, -MAX_NS), MAX_NS);
}

struct fit_piece timeline_piece(const struct timeline *timeline, uint64_t rank, uint64_t ticks)
{
    const uint32_t domain = timeline_domain(timeline, rank);
    return domain == NO_DOMAIN ? (struct fit_piece){0}
                               : piece_of(timeline_knots(timeline, domain), ticks);
}

uint64_t fit_ticks(const struct array *knots, int64_t ns)
{
    if (knots->count < 2)
        return 0;
    size_t low = 1;
    for (size_t high = knots->count - 1; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (((const struct knot *)array_at(knots, middle))->ns <= ns)
            low = middle + 1;
        else
            high = middle;
    }
    const struct knot *to = array_at(knots, low);
    const double slope = slope_of((uint64_t)to[-1].ns, (uint64_t)to->ns, to[-1].ticks, to->ticks);
    return to[-1].ticks +
           (uint64_t)llround((double)(int64_t)((uint64_t)ns - (uint64_t)to[-1].ns) * slope);
}

int64_t timeline_ns(const struct timeline *timeline, uint64_t rank, uint64_t ticks)
{
    uint32_t domain = timeline_domain(timeline, rank);
    return domain == NO_DOMAIN ? 0 : fit_ns(timeline_knots(timeline, domain), ticks);
}

static void pack(const struct timeline *timeline, struct buffer *out)
{
    record_write(out, &timeline_layout, &timeline->max_error_ns);
    ARRAY_EACH (const struct domain, domain, &timeline->domains) {
        record_write(out, &domain_layout, &domain->identity);
        record_write_all(out, &knot_layout, &domain->knots);
    }
    for (size_t rank = 0; rank < timeline->rank_domains.count;) {
        struct ranks_record run = {.domain = timeline_domain(timeline, rank)};
        for (; rank < timeline->rank_domains.count && timeline_domain(timeline, rank) == run.domain;
             rank++)
            run.count++;
        record_write(out, &ranks_layout, &run);
    }
}

static void add_ranks(struct timeline *timeline, struct ranks_record run, uint32_t ranks)
{
    uint32_t domain = run.domain < timeline->domains.count ? (uint32_t)run.domain : NO_DOMAIN;
    for (; run.count && timeline->rank_domains.count < ranks; run.count--)
        array_push(&timeline->rank_domains, &domain);
}

static void unpack(struct timeline *timeline, struct cursor in, uint32_t ranks)
{
    int64_t error_ns;
    uint64_t identity;
    struct knot knot;
    struct ranks_record run;
    timeline_free(timeline);
    for (struct section section; section_next(&in, &section);) {
        struct domain *domain = array_last(&timeline->domains);
        if (record_read(&section, &domain_layout, &identity, NULL))
            array_push(&timeline->domains, &(struct domain){identity, ARRAY_OF(struct knot)});
        else if (domain && record_read(&section, &knot_layout, &knot, NULL))
            array_push(&domain->knots, &knot);
        else if (record_read(&section, &ranks_layout, &run, NULL))
            add_ranks(timeline, run, ranks);
        else if (record_read(&section, &timeline_layout, &error_ns, NULL))
            timeline->max_error_ns = error_ns;
    }
}

void timeline_copy(struct timeline *copy, const struct timeline *timeline)
{
    SCOPED(buffer) packed = {0};
    pack(timeline, &packed);
    unpack(copy, cursor_over(&packed), (uint32_t)timeline->rank_domains.count);
}

void timeline_share(struct timeline *timeline, struct worker *worker)
{
    SCOPED(buffer) packed = {0};
    if (worker_is_root(worker))
        pack(timeline, &packed);
    exchange_broadcast(worker->exchange, &packed);
    if (!worker_is_root(worker))
        unpack(timeline, cursor_over(&packed), worker->run->ranks);
}

int timeline_save(const struct timeline *timeline, const struct run *run, struct error *error)
{
    SCOPED(buffer) packed = {0};
    pack(timeline, &packed);
    return run_save(run, RUN_CLOCKS, &packed, error);
}

bool timeline_load(struct timeline *timeline, const struct run *run)
{
    SCOPED(buffer) packed = {0};
    bool loaded = run_load(run, RUN_CLOCKS, &packed);
    if (loaded)
        unpack(timeline, cursor_over(&packed), run->ranks);
    return loaded && timeline->rank_domains.count == run->ranks;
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
