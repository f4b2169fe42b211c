#include "query/replay/extrapolation.h"

#include <math.h>

#include "util/whole.h"

struct site_growth {
    uint64_t site;
    struct growth growth;
};

static bool is_measuring(const struct extrapolation *extrapolation)
{
    return !extrapolation->has_turned;
}

void extrapolation_open(struct extrapolation *extrapolation, struct shares *shares)
{
    *extrapolation = (struct extrapolation){shares, .sites = TABLE_OF(struct site_growth, 1)};
    spool_open(&extrapolation->measurements, shares->worker, sizeof(struct measurement));
}

void extrapolation_close(struct extrapolation *extrapolation)
{
    spool_close(&extrapolation->measurements);
    pages_close(&extrapolation->shifts);
    table_free(&extrapolation->sites);
}

static void add_growth(struct growth *sum, struct growth more)
{
    *sum = (struct growth){sum->ns + more.ns, sum->in_ns + more.in_ns};
}

static struct growth growth_of(struct extrapolation *extrapolation,
                               const struct measurement *measured)
{
    const double ns = (double)pages_number(&extrapolation->shifts, measured->report) -
                      (double)pages_number(&extrapolation->shifts, measured->report - 1);
    return (struct growth){round(ns * (double)measured->sliced_ns / (double)measured->length_ns),
                           (double)measured->sliced_ns};
}

/* With too few groups, the rate may be anything from no gain to all of the time. */
static struct rate rate_of(const struct extrapolation *extrapolation, const struct growth *groups)
{
    struct growth all = {0};
    size_t measured = 0;
    for (size_t i = 0; i < SLICE_GROUPS; i++) {
        add_growth(&all, groups[i]);
        measured += groups[i].in_ns > 0;
    }
    const double rate = all.ns / MAX(all.in_ns, 1);
    const double widest = MAX(fabs(rate), fabs(rate + 1));
    if (measured < MIN_GROUPS_FOR_RATIO)
        return (struct rate){rate, widest, all.in_ns};
    double residuals[SLICE_GROUPS];
    for (size_t i = 0; i < SLICE_GROUPS; i++)
        residuals[i] = (groups[i].ns - rate * groups[i].in_ns) / all.in_ns;
    const double error = widening_for_groups(measured) *
                         error_of_groups(residuals, &extrapolation->shares->part->thinning);
    return (struct rate){rate, rate > 0 ? error : MIN(error, widest), all.in_ns};
}

static void rewind_measurements(struct extrapolation *extrapolation)
{
    extrapolation->reader = spool_read_all(&extrapolation->measurements);
    extrapolation->next = spool_next(extrapolation->reader);
}

/* Finds the growth of the location's sites, and of its groups of slices. */
static void read_measurements(struct extrapolation *extrapolation,
                              const struct analysed_location *location, struct growth *groups)
{
    struct growth of_series = {0};
    bool has_ended = false;
    table_free(&extrapolation->sites);
    for (const struct measurement *next;
         (next = extrapolation->next) && next->location == location->first;
         extrapolation->next = spool_next(extrapolation->reader)) {
        if (!next->length_ns) {
            struct site_growth *site = table_get(&extrapolation->sites, &next->site);
            if (site)
                add_growth(&site->growth, of_series);
            has_ended = true;
            continue;
        }
        const struct growth growth = growth_of(extrapolation, next);
        of_series = has_ended ? (struct growth){0} : of_series;
        has_ended = false;
        add_growth(&of_series, growth);
        add_growth(&groups[next->group], growth);
    }
}

/* A location that the change does not reach says nothing of the others. */
static void keep_surer(void *surest, const void *other)
{
    struct rate *kept = surest;
    const struct rate *rate = other;
    if (rate->value != 0 && (kept->value == 0 || rate->error < kept->error))
        *kept = *rate;
}

void extrapolation_turn(struct extrapolation *extrapolation, struct pages *shifts)
{
    struct exchange *exchange = extrapolation->shares->worker->exchange;
    struct growth all[SLICE_GROUPS] = {0};
    extrapolation->shifts = *shifts;
    *shifts = (struct pages){0};
    extrapolation->has_turned = true;
    rewind_measurements(extrapolation);
    ARRAY_EACH (const struct analysed_location, location,
                &extrapolation->shares->trace->locations) {
        struct growth groups[SLICE_GROUPS] = {0};
        if (location_is_replayed(location))
            read_measurements(extrapolation, location, groups);
        if (!location_is_main(location))
            continue;
        const struct rate rate = rate_of(extrapolation, groups);
        keep_surer(&extrapolation->surest, &rate);
        for (size_t i = 0; i < SLICE_GROUPS; i++)
            add_growth(&all[i], groups[i]);
    }
    exchange_add_up(exchange, &extrapolation->surest, 1, sizeof(struct rate), keep_surer);
    exchange_add_numbers(exchange, &all->ns, 2 * (size_t)SLICE_GROUPS);
    extrapolation->of_all = rate_of(extrapolation, all);
    rewind_measurements(extrapolation);
}

void extrapolation_begin_location(struct extrapolation *extrapolation,
                                  const struct analysed_location *location)
{
    extrapolation->location = location;
    extrapolation->open = (struct measurement){location->first};
    extrapolation->is_inside = false;
    extrapolation->is_outside = true;
    extrapolation->has_measured = false;
    if (!is_measuring(extrapolation)) {
        struct growth groups[SLICE_GROUPS] = {0};
        read_measurements(extrapolation, location, groups);
        extrapolation->of_location = rate_of(extrapolation, groups);
    }
}

static uint64_t sliced_ns_of(const struct extrapolation *extrapolation, int64_t from_ns,
                             int64_t to_ns)
{
    const struct shares *shares = extrapolation->shares;
    return traced_in_slices_ns(shares->part, &shares->slices, from_ns, to_ns);
}

double extrapolation_weight(const struct extrapolation *extrapolation,
                            const struct interval *interval)
{
    if (!is_measuring(extrapolation))
        return 1;
    return extrapolation->shares->unseen_factor *
           (double)thinning_factor(&extrapolation->shares->part->thinning) *
           (double)sliced_ns_of(extrapolation, interval->from_ns, interval->exit_ns) /
           (double)MAX(interval->exit_ns - interval->from_ns, 1);
}

/* Strides share a measurement while all lie inside a slice, or all outside. How long a loop of
 * polls goes on is not known yet. */
bool extrapolation_wants_report(struct extrapolation *extrapolation,
                                const struct interval *interval)
{
    if (!is_measuring(extrapolation))
        return false;
    const bool is_known = !interval->polls && !interval->is_skip;
    const uint64_t length_ns = (uint64_t)(interval->exit_ns - interval->from_ns);
    const uint64_t ns = sliced_ns_of(extrapolation, interval->from_ns, interval->exit_ns);
    const bool was_inside = extrapolation->is_inside;
    const bool was_outside = extrapolation->is_outside;
    if (is_known && !length_ns && (was_inside || was_outside))
        return false;
    extrapolation->is_inside = is_known && ns && ns == length_ns;
    extrapolation->is_outside = is_known && !ns;
    return !(was_inside && extrapolation->is_inside) && !(was_outside && extrapolation->is_outside);
}

/* A series of strides ends at a skip, or at a long stride. */
static void end_series(struct extrapolation *extrapolation)
{
    TABLE_EACH (const struct site_growth, site, &extrapolation->sites)
        if (extrapolation->has_measured)
            spool_put(&extrapolation->measurements,
                      &(struct measurement){extrapolation->open.location, .site = site->site});
    table_free(&extrapolation->sites);
    extrapolation->has_measured = false;
}

void extrapolation_take_report(struct extrapolation *extrapolation, uint64_t report)
{
    struct measurement *open = &extrapolation->open;
    open->report = report;
    if (open->sliced_ns)
        spool_put(&extrapolation->measurements, open);
    extrapolation->has_measured |= open->sliced_ns != 0;
    *open = (struct measurement){open->location};
}

void extrapolation_end_location(struct extrapolation *extrapolation, uint64_t report)
{
    if (!is_measuring(extrapolation))
        return;
    extrapolation_take_report(extrapolation, report);
    end_series(extrapolation);
}

/* Locations that wait for each other keep the pace of the slowest, so noise between their rates
 * would always cost time. A rate therefore counts only if chance cannot explain how it differs. */
static double rate_at(const struct extrapolation *extrapolation, uint64_t site)
{
    const struct site_growth *own = table_find(&extrapolation->sites, &site);
    struct rate rate = extrapolation->of_location;
    if (own && own->growth.in_ns > 0)
        rate = (struct rate){own->growth.ns / own->growth.in_ns,
                             rate.error * sqrt(rate.in_ns / own->growth.in_ns)};
    if (fabs(rate.value - extrapolation->surest.value) < rate.error)
        rate = extrapolation->surest;
    return MAX(extrapolation->shares->unseen_factor * rate.value, -1);
}

double extrapolation_rate(const struct extrapolation *extrapolation,
                          const struct intervals *intervals)
{
    const struct interval *interval = &intervals->current;
    if (is_measuring(extrapolation) || interval->from_ns < extrapolation->shares->part->from_ns)
        return 0;
    if (!interval->is_skip)
        return rate_at(extrapolation, interval->subject);
    return (rate_at(extrapolation, interval->after) +
            rate_at(extrapolation, intervals->cursor.node.subject)) /
           2;
}

bool extrapolation_add_stride(struct extrapolation *extrapolation, const struct stride *stride)
{
    const struct traced_part *part = extrapolation->shares->part;
    const bool stretches =
        stride->has_skip || traced_by_chance(part, stride->from_ns, stride->exit_ns);
    if (!is_measuring(extrapolation)) {
        if (stretches && location_is_main(extrapolation->location))
            extrapolation->stretched_ns += (double)(stride->exit_ns - stride->from_ns);
        return stretches;
    }
    struct measurement *open = &extrapolation->open;
    const uint64_t ns =
        stride->has_skip ? 0 : sliced_ns_of(extrapolation, stride->from_ns, stride->exit_ns);
    open->length_ns += (uint64_t)(stride->exit_ns - stride->from_ns);
    open->sliced_ns += ns;
    open->group = ((uint64_t)MAX(stride->from_ns, 0) >> part->thinning.period_bits) % SLICE_GROUPS;
    if (stretches && !stride->has_skip)
        table_get(&extrapolation->sites, &stride->site);
    else
        end_series(extrapolation);
    return false;
}

int64_t extrapolation_error_ns(struct extrapolation *extrapolation)
{
    const struct worker *worker = extrapolation->shares->worker;
    exchange_add_numbers(worker->exchange, &extrapolation->stretched_ns, 1);
    return (int64_t)whole_up_to(
        extrapolation->stretched_ns / worker->run->ranks * extrapolation->of_all.error, MAX_NS);
}
