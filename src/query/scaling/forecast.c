#include "query/scaling/forecast.h"

#include <string.h>

#include "query/scaling/law.h"

#define MAX_MODELS 10

/* A part is large if it has this share of the largest size, or that of any size. */
#define MIN_FINAL_SHARE 0.01
#define MIN_SHARE 0.05

/* Of the run's time. No part is measured more exactly than one of the first share is, and no
 * smaller miss matters than that of a part of the second. */
#define NOISE_FLOOR 0.01
#define MISS_FLOOR 0.2

#define RANGE_TAIL 0.025
#define RUN_NOISE 0.03      /* From one run to the next, which no fit takes away. */
#define PARTS_ADVANTAGE 1.1 /* They also say why, so their range may be this much wider. */
#define CURVE_POINTS 48
#define CURVE_REACH 4
#define SEARCH_STEP 1.01

struct fit {
    struct series series;
    struct array laws;
    double *left_out; /* For each size but the first, what a fit without it makes of it. */
    double miss;
};

static const struct law *likeliest(const struct array *laws)
{
    static const struct law nothing;
    return laws->count ? laws->items : &nothing;
}

static struct array points_without(const struct forecast_request *request, const double *seconds,
                                   size_t left_out)
{
    struct array points = ARRAY_OF(struct point);
    double shortest_s = HUGE_VAL;
    for (size_t i = 0; i < request->count; i++)
        shortest_s = fmin(shortest_s, request->seconds[i]);
    for (size_t i = 0; i < request->count; i++)
        if (i != left_out)
            array_push(&points, &(struct point){request->sizes[i], seconds[i],
                                                fabs(seconds[i]) + NOISE_FLOOR * shortest_s});
    return points;
}

/* If only the size that is left out calls for one of the terms, the others get a law of their own.
 */
static double foresee(const struct forecast_request *request, const struct fit *fit,
                      size_t left_out)
{
    SCOPED(array) points = points_without(request, fit->series.seconds, left_out);
    struct law law = *likeliest(&fit->laws);
    if (!law_refit(&law, points.items, points.count)) {
        SCOPED(array) laws = laws_fit(points.items, points.count);
        law = *likeliest(&laws);
    }
    return law_at(&law, request->sizes[left_out]);
}

/* The smallest size is never left out, since it is the larger ones that are to be predicted. */
static struct fit fit_series(const struct forecast_request *request, struct series series,
                             struct arena *arena)
{
    SCOPED(array) points = points_without(request, series.seconds, SIZE_MAX);
    struct fit fit = {series, laws_fit(points.items, points.count),
                      arena_allocate(arena, request->count * sizeof(double))};
    for (size_t i = 1; i < request->count && fit.left_out; i++) {
        fit.left_out[i] = foresee(request, &fit, i);
        fit.miss = fmax(fit.miss, fabs(fit.left_out[i] - series.seconds[i]) /
                                      fmax(series.seconds[i], MISS_FLOOR * request->seconds[i]));
    }
    return fit;
}

/* Frees a fit that fails. */
static bool keep_if_good(struct array *fits, struct fit fit)
{
    if (fit.left_out && fit.miss <= MAX_MISS && array_push(fits, &fit))
        return true;
    array_free(&fit.laws);
    return false;
}

static void drop_fits(struct array *fits)
{
    ARRAY_EACH (struct fit, fit, fits)
        array_free(&fit->laws);
    array_free(fits);
}

struct candidate {
    double largeness; /* From 1 on, it is large. */
    const struct series *series;
};

static double largeness_of(const void *candidate)
{
    return ((const struct candidate *)candidate)->largeness;
}

/* False if what they leave has no model. */
static bool fit_parts(struct array *fits, const struct forecast_request *request,
                      struct forecast *forecast, struct arena *arena)
{
    const size_t last = request->count - 1;
    LIST_OF(struct candidate) large = {0};
    for (const struct series *part = request->parts; part < request->parts + request->part_count;
         part++) {
        double largeness = 0;
        for (size_t i = 0; i <= last; i++)
            largeness = fmax(largeness, part->seconds[i] / request->seconds[i] /
                                            (i == last ? MIN_FINAL_SHARE : MIN_SHARE));
        if (largeness >= 1)
            LIST_ADD(arena, large, {largeness, part});
    }
    LIST_SORT(arena, large, largeness_of);
    large.count = MIN(large.count, MAX_MODELS);

    double *rest = arena_allocate(arena, request->count * sizeof *rest);
    if (!rest)
        return false;
    memcpy(rest, request->seconds, request->count * sizeof *rest);
    LIST_EACH (part, large) {
        if (!keep_if_good(fits, fit_series(request, *part->series, arena)))
            LIST_ADD(arena, forecast->failed, *part->series);
        else
            for (size_t i = 0; i <= last; i++)
                rest[i] -= part->series->seconds[i];
    }
    bool is_negligible = true;
    for (size_t i = 0; i <= last; i++)
        is_negligible &= fabs(rest[i]) < NOISE_FLOOR * NOISE_FLOOR * request->seconds[i];
    return fits->count &&
           (is_negligible ||
            keep_if_good(
                fits, fit_series(request, (struct series){KIND_REST, "[the rest]", rest}, arena)));
}

static struct check check_sum(const struct fit *fits, size_t count,
                              const struct forecast_request *request)
{
    struct check worst = {0};
    for (size_t i = 1; i < request->count; i++) {
        double sum_s = 0;
        for (const struct fit *fit = fits; fit < fits + count; fit++)
            sum_s += fit->left_out ? fit->left_out[i] : 0;
        const double miss = fabs(sum_s / request->seconds[i] - 1);
        if (miss >= worst.miss)
            worst = (struct check){miss, request->sizes[i]};
    }
    return worst;
}

static double time_at(const struct array *fits, double size)
{
    double sum_s = 0;
    ARRAY_EACH (const struct fit, fit, fits)
        sum_s += law_at(likeliest(&fit->laws), size);
    return sum_s;
}

/* The parts err independently. On top of that, each doubling beyond the largest size may miss by as
 * much as the check did. */
static struct prediction predict(const struct array *fits, const struct forecast_request *request,
                                 double miss, double size)
{
    const double time_s = time_at(fits, size);
    const double doublings = fmax(log2(size / request->sizes[request->count - 1]), 1);
    double below = hypot(RUN_NOISE, miss * sqrt(doublings));
    double above = below;
    ARRAY_EACH (const struct fit, fit, fits) {
        const double own_s = law_at(likeliest(&fit->laws), size);
        below = hypot(below, fmax(own_s - laws_quantile(&fit->laws, size, RANGE_TAIL), 0) / time_s);
        above =
            hypot(above, fmax(laws_quantile(&fit->laws, size, 1 - RANGE_TAIL) - own_s, 0) / time_s);
    }
    return (struct prediction){size, time_s, time_s * exp(-below), time_s * (1 + above)};
}

static void find_limits(const struct array *fits, const struct forecast_request *request,
                        struct forecast *forecast)
{
    const double reach = fmax(MAX_REACH * request->sizes[request->count - 1], request->wanted_size);
    double fastest = request->sizes[0];
    double size = fastest;
    while (size <= reach) {
        const double next = ceil(size * SEARCH_STEP);
        const double gain =
            1 - time_at(fits, 2 * size) / time_at(fits, size) / (request->is_weak ? 2 : 1);
        forecast->stops_paying_at =
            number_if(gain < MIN_DOUBLING_GAIN, fmin(forecast->stops_paying_at, size));
        if (time_at(fits, size) < time_at(fits, fastest))
            fastest = size;
        size = next;
    }
    forecast->fastest_at =
        number_if(!request->is_weak && time_at(fits, size) > time_at(fits, fastest), fastest);
}

static double size_of_model(const void *model)
{
    return ((const struct model *)model)->predicted_s;
}

static void add_models(const struct array *fits, const struct forecast_request *request,
                       struct forecast *forecast, struct arena *arena)
{
    const double wanted = request->wanted_size;
    ARRAY_EACH (const struct fit, fit, fits) {
        const struct law *law = likeliest(&fit->laws);
        SCOPED(buffer) formula = {0};
        law_format(law, &formula);
        LIST_ADD(arena, forecast->models,
                 {fit->series.kind, fit->series.name, arena_text(arena, buffer_text(&formula)),
                  fit->miss,
                  law_at(law, wanted > 0 ? wanted : request->sizes[request->count - 1])});
    }
}

static void look_ahead(const struct array *fits, const struct forecast_request *request,
                       struct forecast *forecast, struct arena *arena)
{
    const double largest = request->sizes[request->count - 1];
    const double wanted = request->wanted_size;
    find_limits(fits, request, forecast);
    if (wanted > 0)
        forecast->prediction = predict(fits, request, forecast->check.miss, wanted);
    const double first = wanted > 0 ? fmin(wanted, request->sizes[0]) : request->sizes[0];
    const double last = wanted > 0 ? fmax(wanted, largest) : CURVE_REACH * largest;
    for (int i = 0; i <= CURVE_POINTS; i++)
        LIST_ADD(arena, forecast->curve,
                 predict(fits, request, forecast->check.miss,
                         first * pow(last / first, (double)i / CURVE_POINTS)));
}

static double uncertainty(const struct array *fits, const struct forecast_request *request,
                          double miss)
{
    const struct prediction far =
        predict(fits, request, miss, CURVE_REACH * request->sizes[request->count - 1]);
    return far.high_s / far.low_s;
}

/* The parts have simpler laws than their sum, but the run's time has none of the noise of sampling.
 * If both pass the check, the surer one predicts. */
struct forecast forecast_make(const struct forecast_request *request, struct arena *arena)
{
    struct forecast forecast = {.stops_paying_at = NO_NUMBER, .fastest_at = NO_NUMBER};
    struct array parts = ARRAY_OF(struct fit);
    struct array whole = ARRAY_OF(struct fit);
    LIST_OPEN(forecast.models);
    const struct check of_parts = fit_parts(&parts, request, &forecast, arena)
                                      ? check_sum(parts.items, parts.count, request)
                                      : (struct check){HUGE_VAL};
    const struct fit run =
        fit_series(request, (struct series){KIND_WHOLE, "[the run]", request->seconds}, arena);
    const struct check of_whole = check_sum(&run, 1, request);
    const bool has_whole = keep_if_good(&whole, run);
    const bool takes_parts =
        of_parts.miss <= MAX_MISS &&
        (!has_whole || uncertainty(&parts, request, of_parts.miss) <
                           PARTS_ADVANTAGE * uncertainty(&whole, request, of_whole.miss));
    forecast.check = takes_parts ? of_parts : of_whole;
    forecast.has_passed = takes_parts || has_whole;
    add_models(&parts, request, &forecast, arena);
    if (!takes_parts)
        add_models(&whole, request, &forecast, arena);
    LIST_SORT(arena, forecast.models, size_of_model);
    LIST_EACH (model, forecast.models)
        model->predicted_s = number_if(request->wanted_size > 0, model->predicted_s);
    if (forecast.has_passed)
        look_ahead(takes_parts ? &parts : &whole, request, &forecast, arena);
    drop_fits(&parts);
    drop_fits(&whole);
    return forecast;
}
