#include "analysis/tightening.h"

#include <stdlib.h>

#include "analysis/clock_bounds.h"
#include "analysis/sorter.h"
#include "analysis/tags.h"
#include "util/common.h"
#include "util/memory.h"

#define MOST_PASSES 8
#define MOST_WINDOWS 8192
#define MOST_KNOTS (1 << 18) /* Of all domains together. */
#define LEAST_WINDOW_NS (250 * NS_PER_MS)

/* What one pass over the orderings finds. */
struct survey {
    struct table bounds;
    struct violations {
        uint64_t all, messages;
        int64_t worst_ns;
    } violations;
};

static const struct layout bound_layout = LAYOUT_OF_NUMBERS(RECORD_BOUND, struct bound);
static const struct layout violations_layout = LAYOUT_OF_NUMBERS(RECORD_COUNTS, struct violations);

static int64_t latency_of(const struct timeline *timeline, const struct ordering *ordering)
{
    return fit_ns(timeline_knots(timeline, ordering->to_domain), ordering->to_ticks) -
           fit_ns(timeline_knots(timeline, ordering->from_domain), ordering->from_ticks);
}

void tightening_open(struct tightening *tightening, struct worker *worker,
                     const struct timeline *timeline, const struct array *proven)
{
    *tightening =
        (struct tightening){.worker = worker, .latency_ns = proven->count ? INT64_MAX : NS_PER_US};
    spool_open(&tightening->orderings, worker, sizeof(struct ordering));
    ARRAY_EACH (const struct ordering, ordering, proven) {
        spool_put(&tightening->orderings, ordering);
        tightening->latency_ns = LESSER(tightening->latency_ns, latency_of(timeline, ordering));
    }
}

void tightening_close(struct tightening *tightening)
{
    spool_close(&tightening->orderings);
}

static void add_bound(struct survey *survey, const struct bound *found)
{
    struct bound *bound = table_find(&survey->bounds, found);
    if (bound)
        bound->least_ns = LESSER(bound->least_ns, found->least_ns);
    else
        table_put(&survey->bounds, found);
}

static void add_violations(struct survey *survey, struct violations more)
{
    survey->violations.all += more.all;
    survey->violations.messages += more.messages;
    survey->violations.worst_ns = GREATER(survey->violations.worst_ns, more.worst_ns);
}

static void absorb(void *survey, struct cursor in)
{
    struct bound bound;
    struct violations violations;
    for (struct section section; section_next(&in, &section);) {
        if (record_read(&section, &bound_layout, &bound, NULL))
            add_bound(survey, &bound);
        else if (record_read(&section, &violations_layout, &violations, NULL))
            add_violations(survey, violations);
    }
}

static void pack(void *state, struct buffer *out)
{
    const struct survey *survey = state;
    record_write_all(out, &bound_layout, &survey->bounds.entries);
    record_write(out, &violations_layout, &survey->violations);
}

static int by_key(const void *a, const void *b)
{
    return compare_words(a, b, 3);
}

/* Collective. Worker 0 gets the whole result. */
static void take_survey(struct tightening *tightening, struct segment all,
                        const struct timeline *timeline, const struct bounds *grid,
                        struct survey *survey)
{
    *survey = (struct survey){.bounds = TABLE_OF(struct bound, 3)};
    struct spool_reader reader;
    spool_read(&reader, &tightening->orderings, all);
    uint64_t count = 0;
    for (const struct ordering *ordering; (ordering = spool_next(&reader));) {
        if (count++ % 65536 == 0 && !worker_may_go_on(tightening->worker))
            break;
        int64_t to_ns = fit_ns(timeline_knots(timeline, ordering->to_domain), ordering->to_ticks);
        int64_t latency_ns = latency_of(timeline, ordering);
        uint64_t window = (uint64_t)GREATER(to_ns, 0) / (uint64_t)grid->window_ns;
        add_bound(survey, &(struct bound){LESSER(window, grid->windows - 1), ordering->from_domain,
                                          ordering->to_domain, latency_ns});
        if (latency_ns < 0)
            add_violations(survey, (struct violations){1, ordering->is_message, -latency_ns});
    }
    exchange_reduce(tightening->worker->exchange, &(struct reduction){absorb, pack}, survey);
    table_sort(&survey->bounds, by_key);
}

/* The new fit has a knot in the middle of each window. A shift is held back where it would make
 * time run at less than half its speed. */
static void shift_domain(struct array *knots, const struct bounds *grid, const int64_t *shifts_ns)
{
    if (grid->windows == 1) {
        ARRAY_EACH (struct knot, knot, knots)
            knot->ns += shifts_ns[0];
        return;
    }
    struct array shifted = ARRAY_OF(struct knot);
    for (size_t window = 0; window < grid->windows; window++) {
        int64_t middle_ns = (int64_t)window * grid->window_ns + grid->window_ns / 2;
        struct knot knot = {fit_ticks(knots, middle_ns),
                            middle_ns + shifts_ns[window * grid->domains]};
        const struct knot *last = array_last(&shifted);
        if (last)
            knot.ns = GREATER(knot.ns, last->ns + grid->window_ns / 2);
        /* A counter that began after time zero has no reading for the first windows. */
        if ((int64_t)knot.ticks >= 0)
            array_push(&shifted, &knot);
    }
    if (shifted.count >= 2) {
        array_free(knots);
        *knots = shifted;
    } else {
        array_free(&shifted);
    }
}

static void correct(struct timeline *timeline, const struct bounds *grid, int64_t margin_ns)
{
    int64_t *shifts_ns = memory_allocate(grid->windows * grid->domains, sizeof *shifts_ns);
    if (!shifts_ns)
        return;
    bounds_solve(grid, margin_ns, shifts_ns);
    for (size_t domain = 1; domain < grid->domains; domain++)
        shift_domain(timeline_knots(timeline, domain), grid, shifts_ns + domain);
    free(shifts_ns);
}

static struct bounds grid_for(size_t domains, int64_t length_ns, bool single)
{
    size_t most = single ? 1 : GREATER(LESSER(MOST_KNOTS / domains, MOST_WINDOWS), 2);
    size_t windows = LESSER((size_t)(length_ns / LEAST_WINDOW_NS) + 1, most);
    return (struct bounds){
        .domains = domains,
        .windows = windows,
        .window_ns = length_ns / (int64_t)windows + 1,
    };
}

uint64_t tightening_apply(struct tightening *tightening, struct timeline *timeline,
                          int64_t length_ns)
{
    struct worker *worker = tightening->worker;
    const size_t domains = exchange_max(worker->exchange, timeline->domains.count);
    length_ns = (int64_t)exchange_max(worker->exchange, (uint64_t)GREATER(length_ns, 0));
    struct segment all = spool_cut(&tightening->orderings);
    uint64_t early_messages = 0;
    bool whole_run = false;
    for (int pass = 1; domains > 1; pass++) {
        struct survey survey;
        struct bounds grid = grid_for(domains, length_ns, whole_run);
        grid.sorted = &survey.bounds.entries;
        take_survey(tightening, all, timeline, &grid, &survey);
        enum {
            DONE,
            AGAIN,
            AGAIN_AS_A_WHOLE
        } next = DONE;
        if (worker_is_root(worker) && survey.violations.all && pass < MOST_PASSES) {
            /* Clocks that are off by more than a window have not even got their windows right. */
            bool far_off = pass == 1 && survey.violations.worst_ns > grid.window_ns / 4;
            next = far_off ? AGAIN_AS_A_WHOLE : AGAIN;
            if (!far_off)
                correct(timeline, &grid, tightening->latency_ns);
        } else if (worker_is_root(worker) && whole_run) {
            next = AGAIN;
        } else if (worker_is_root(worker)) {
            int64_t error_ns = bounds_error_ns(&grid);
            timeline->max_error_ns =
                error_ns < 0 ? ERROR_UNKNOWN : GREATER(error_ns, survey.violations.worst_ns);
            early_messages = survey.violations.messages;
        }
        table_free(&survey.bounds);
        uint64_t agreed = exchange_max(worker->exchange, next);
        timeline_share(timeline, worker);
        if (agreed == DONE || pass == MOST_PASSES)
            break;
        whole_run = agreed == AGAIN_AS_A_WHOLE;
    }
    return early_messages;
}
