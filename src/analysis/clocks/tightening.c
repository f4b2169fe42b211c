#include "analysis/clocks/tightening.h"

#include <stdlib.h>

#include "analysis/clocks/clock_bounds.h"
#include "analysis/engine/tags.h"
#include "util/common.h"
#include "util/memory.h"

#define MAX_CORRECTIONS 3
#define MIN_WINDOWS 8
#define MAX_WINDOWS 8192
#define MAX_KNOTS (1 << 18) /* Of all domains together. */
#define USUAL_WINDOW_NS (250 * NS_PER_MS)
#define FAR_OFF_NS (100 * NS_PER_MS)
#define UNMEASURED_MARGIN_NS (100 * NS_PER_US)

/* Of the orderings from one domain to another in a window, the one that took least time. */
struct quickest {
    uint64_t from, to, window;
    int64_t latency_ns;
    uint64_t from_ticks, to_ticks;
};

/* What one pass over the orderings finds. */
struct survey {
    struct grid grid;
    struct table quickest;
    struct violations {
        uint64_t all, messages;
        int64_t worst_ns;
    } violations;
};

/* On worker 0. Every correction starts afresh from the first fits. */
struct corrector {
    struct timeline *timeline;
    struct timeline first;
    int64_t margin_ns; /* The time that a quick message is taken to need. */
    int corrections;
    bool moved_whole;
};

static const struct layout quickest_layout = LAYOUT_OF_NUMBERS(RECORD_BOUND, struct quickest);
static const struct layout violations_layout = LAYOUT_OF_NUMBERS(RECORD_COUNTS, struct violations);

static int64_t domain_ns(const struct timeline *timeline, uint64_t domain, uint64_t ticks)
{
    return fit_ns(timeline_knots(timeline, domain), ticks);
}

static int64_t latency_of(const struct timeline *timeline, const struct ordering *ordering)
{
    return domain_ns(timeline, ordering->to_domain, ordering->to_ticks) -
           domain_ns(timeline, ordering->from_domain, ordering->from_ticks);
}

/* Ties are broken, so that the result does not depend on which worker saw what. */
static bool is_quicker(const struct quickest *a, const struct quickest *b)
{
    if (a->latency_ns != b->latency_ns)
        return a->latency_ns < b->latency_ns;
    return a->to_ticks != b->to_ticks ? a->to_ticks < b->to_ticks : a->from_ticks < b->from_ticks;
}

static void add_candidate(struct survey *survey, const struct quickest *candidate)
{
    struct quickest *known = table_find(&survey->quickest, candidate);
    if (!known)
        table_put(&survey->quickest, candidate);
    else if (is_quicker(candidate, known))
        *known = *candidate;
}

static void add_violations(struct survey *survey, struct violations more)
{
    survey->violations.all += more.all;
    survey->violations.messages += more.messages;
    survey->violations.worst_ns = MAX(survey->violations.worst_ns, more.worst_ns);
}

static void absorb(void *survey, struct cursor in)
{
    struct quickest quickest;
    struct violations violations;
    for (struct section section; section_next(&in, &section);) {
        if (record_read(&section, &quickest_layout, &quickest, NULL))
            add_candidate(survey, &quickest);
        else if (record_read(&section, &violations_layout, &violations, NULL))
            add_violations(survey, violations);
    }
}

static void pack(void *state, struct buffer *out)
{
    const struct survey *survey = state;
    record_write_all(out, &quickest_layout, &survey->quickest.entries);
    record_write(out, &violations_layout, &survey->violations);
}

/* Collective. Worker 0's grid, which spans the run as the timeline now has it. */
static struct grid agree_on_grid(struct exchange *exchange, const struct timeline *timeline,
                                 const struct array *ranks)
{
    struct span span = exchange->worker == 0 ? span_of_ranks(ranks, timeline) : (struct span){0};
    const size_t domains = exchange_max(exchange, timeline->domains.count);
    const int64_t length_ns = (int64_t)exchange_max(exchange, (uint64_t)span.length_ns);
    size_t windows = MIN((size_t)(length_ns / USUAL_WINDOW_NS), MAX_WINDOWS);
    windows = MAX(MIN(windows, MAX_KNOTS / MAX(domains, 1)), MIN_WINDOWS);
    return (struct grid){
        .domains = domains,
        .moments = windows + 1,
        .start_ns = (int64_t)exchange_max(exchange, (uint64_t)span.start_ns),
        .step_ns = MAX(length_ns / (int64_t)windows + 1, NS_PER_US),
    };
}

/* What lies before the run and what lies after it, as synchronisations do, have a window each. */
static uint64_t window_of(const struct grid *grid, int64_t ns)
{
    if (ns < grid->start_ns)
        return 0;
    return MIN((uint64_t)((ns - grid->start_ns) / grid->step_ns) + 1, grid->moments);
}

/* Collective. Worker 0 gets the whole result. */
static void take_survey(struct spool *orderings, const struct timeline *timeline,
                        struct survey *survey)
{
    struct spool_reader *reader = spool_read_all(orderings);
    for (const struct ordering *ordering; (ordering = spool_next(reader));) {
        int64_t to_ns = domain_ns(timeline, ordering->to_domain, ordering->to_ticks);
        int64_t latency_ns = latency_of(timeline, ordering);
        add_candidate(survey, &(struct quickest){ordering->from_domain, ordering->to_domain,
                                                 window_of(&survey->grid, to_ns), latency_ns,
                                                 ordering->from_ticks, ordering->to_ticks});
        if (latency_ns < 0)
            add_violations(survey, (struct violations){1, ordering->is_message, -latency_ns});
    }
    exchange_reduce(orderings->worker->exchange, &(struct reduction){absorb, pack}, survey);
}

static struct array bounds_of(const struct corrector *corrector, const struct survey *survey)
{
    struct array bounds = ARRAY_OF(struct bound);
    TABLE_EACH (const struct quickest, quickest, &survey->quickest) {
        struct bound bound = {
            .from = quickest->from,
            .to = quickest->to,
            .at_ns = domain_ns(corrector->timeline, quickest->to, quickest->to_ticks),
            .min_ns = domain_ns(&corrector->first, quickest->to, quickest->to_ticks) -
                      domain_ns(&corrector->first, quickest->from, quickest->from_ticks),
        };
        array_push(&bounds, &bound);
    }
    bounds_prepare(&bounds);
    return bounds;
}

static void move_whole(struct timeline *timeline, const int64_t *shifts_ns)
{
    for (size_t domain = 1; domain < timeline->domains.count; domain++)
        ARRAY_EACH (struct knot, knot, timeline_knots(timeline, domain))
            knot->ns += shifts_ns[domain];
}

/* The new fit has a knot at each moment. A shift is held back where it would make time run at more
 * than twice its speed. */
static void shift_domain(struct corrector *corrector, size_t domain, const struct grid *grid,
                         const int64_t *shifts_ns)
{
    struct array shifted = ARRAY_OF(struct knot);
    int64_t min_ns = INT64_MIN;
    for (size_t moment = 0; moment < grid->moments; moment++) {
        int64_t ns = grid_ns(grid, moment);
        int64_t first_ns = MAX(ns - shifts_ns[moment * grid->domains + domain], min_ns);
        min_ns = first_ns + grid->step_ns / 2;
        struct knot knot = {fit_ticks(timeline_knots(&corrector->first, domain), first_ns), ns};
        /* A counter that began after time zero has no reading for the first moments. */
        if ((int64_t)knot.ticks >= 0)
            array_push(&shifted, &knot);
    }
    struct array *knots = timeline_knots(corrector->timeline, domain);
    if (shifted.count >= 2) {
        array_free(knots);
        *knots = shifted;
    } else {
        array_free(&shifted);
    }
}

static void measure_error(struct corrector *corrector, const struct survey *survey,
                          const struct array *bounds, int64_t *shifts_ns)
{
    const struct grid *grid = &survey->grid;
    for (size_t i = 0; i < grid->moments * grid->domains; i++) {
        size_t domain = i % grid->domains;
        int64_t ns = grid_ns(grid, i / grid->domains);
        uint64_t ticks = fit_ticks(timeline_knots(corrector->timeline, domain), ns);
        shifts_ns[i] = domain ? ns - domain_ns(&corrector->first, domain, ticks) : 0;
    }
    int64_t error_ns = bounds_error_ns(bounds, grid, shifts_ns);
    /* What arrives before it left is early by its time on the way, too. */
    int64_t seen_ns =
        survey->violations.all ? survey->violations.worst_ns + corrector->margin_ns : 0;
    corrector->timeline->max_error_ns = error_ns < 0 ? ERROR_UNKNOWN : MAX(error_ns, seen_ns);
}

/* Corrects the timeline and returns true, or leaves it and states its error. */
static bool correct(struct corrector *corrector, const struct survey *survey)
{
    const struct grid *grid = &survey->grid;
    int64_t *shifts_ns = memory_allocate(grid->moments * grid->domains, sizeof *shifts_ns);
    if (!shifts_ns || corrector->first.domains.count != grid->domains) {
        free(shifts_ns);
        return false;
    }
    SCOPED(array) bounds = bounds_of(corrector, survey);
    const bool untouched = !corrector->moved_whole && !corrector->corrections;
    const bool due = survey->violations.all || (corrector->moved_whole && !corrector->corrections);
    const bool again = due && corrector->corrections < MAX_CORRECTIONS;
    if (!again) {
        measure_error(corrector, survey, &bounds, shifts_ns);
    } else if (untouched && survey->violations.worst_ns > FAR_OFF_NS) {
        /* Clocks this far apart do not even agree on when their bounds hold. */
        bounds_solve_steady(&bounds, grid->domains, shifts_ns);
        move_whole(corrector->timeline, shifts_ns);
        move_whole(&corrector->first, shifts_ns);
        corrector->moved_whole = true;
    } else {
        bounds_solve(&bounds, grid, corrector->margin_ns, shifts_ns);
        for (size_t domain = 1; domain < grid->domains; domain++)
            shift_domain(corrector, domain, grid, shifts_ns);
        corrector->corrections++;
    }
    free(shifts_ns);
    return again;
}

uint64_t tighten_timeline(struct timeline *timeline, struct spool *orderings,
                          const struct array *proven, const struct array *ranks)
{
    struct worker *worker = orderings->worker;
    if (exchange_max(worker->exchange, timeline->domains.count) < 2)
        return 0;
    struct corrector corrector = {.timeline = timeline, .margin_ns = UNMEASURED_MARGIN_NS};
    ARRAY_EACH (const struct ordering, ordering, proven) {
        spool_put(orderings, ordering);
        /* A whole round trip, since an application's messages are slower than the quickest. */
        corrector.margin_ns = MIN(corrector.margin_ns, 2 * latency_of(timeline, ordering));
    }
    timeline_init(&corrector.first);
    if (worker_is_root(worker))
        timeline_copy(&corrector.first, timeline);
    uint64_t early_messages = 0;
    for (bool again = true; again;) {
        struct survey survey = {
            .grid = agree_on_grid(worker->exchange, timeline, ranks),
            .quickest = TABLE_OF(struct quickest, 3),
        };
        take_survey(orderings, timeline, &survey);
        again = worker_is_root(worker) && worker_may_go_on(worker) && correct(&corrector, &survey);
        early_messages = survey.violations.messages;
        table_free(&survey.quickest);
        again = exchange_max(worker->exchange, again) == true;
        timeline_share(timeline, worker);
        again = again && worker_agree(worker) == OUTCOME_DONE;
    }
    timeline_free(&corrector.first);
    return early_messages;
}
