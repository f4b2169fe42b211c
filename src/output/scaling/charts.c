#include "output/scaling/charts.h"

#include "output/common/figures.h"
#include "output/scaling/plot.h"
#include "output/scaling/words.h"

#define MAX_STACKED 7
#define MIN_STACKED_SHARE 0.01
#define BAR_SHARE 0.6 /* Of the room that each size has. */

typedef LIST_OF(struct spot) spot_list;

struct charts {
    const struct study *study;
    struct arena *arena;
    struct buffer *out;
    const char *unit; /* As the title of an axis. */
};

#define TEXT(...) pool_format(&charts->arena->texts, __VA_ARGS__)

/* One member of each size, times a factor. */
#define SPOTS(member, factor) spots_of(charts, offsetof(struct study_size, member), factor)

static spot_list spots_of(struct charts *charts, size_t offset, double factor)
{
    spot_list spots = {0};
    LIST_EACH (size, charts->study->sizes)
        LIST_ADD(charts->arena, spots,
                 {(double)size->size, factor * *(const double *)((const char *)size + offset)});
    return spots;
}

static void widen(struct axis *axis, spot_list spots)
{
    LIST_EACH (spot, spots) {
        axis->least = fmin(axis->least, is_known(spot->y) ? spot->y : axis->least);
        axis->most = fmax(axis->most, is_known(spot->y) ? spot->y : axis->most);
    }
}

/* The x axis has the sizes that were run, and these two, which may lie beyond them. */
static struct plot open_by_size(struct charts *charts, const char *title, struct axis y,
                                double first, double last)
{
    LIST_OF(double) sizes = {0};
    LIST_ADD(charts->arena, sizes, first);
    LIST_EACH (size, charts->study->sizes)
        LIST_ADD(charts->arena, sizes, (double)size->size);
    LIST_ADD(charts->arena, sizes, last);
    return plot_open(title, (struct axis){charts->unit, first, last, true}, y, sizes.rows,
                     sizes.count, charts->out);
}

static struct plot open_for_runs(struct charts *charts, const char *title, struct axis y)
{
    return open_by_size(charts, title, y, (double)charts->study->sizes.rows->size,
                        (double)study_largest(charts->study)->size);
}

static void draw_line(struct plot *plot, spot_list spots, const char *classes, const char *label)
{
    plot_line(plot, spots.rows, spots.count, classes);
    plot_key(plot, classes, label);
}

static void draw_dots(struct charts *charts, struct plot *plot, spot_list spots,
                      const char *classes, const char *label, const char *unit)
{
    LIST_EACH (spot, spots)
        plot_dot(plot, *spot, classes,
                 TEXT("%s on %s: %.4g%s", label, figure_count(spot->x).text, spot->y, unit));
}

static void draw_series(struct charts *charts, struct plot *plot, spot_list spots,
                        const char *classes, const char *label, const char *unit)
{
    bool is_any_known = false;
    LIST_EACH (spot, spots)
        is_any_known |= is_known(spot->y);
    if (is_any_known)
        draw_line(plot, spots, classes, label);
    draw_dots(charts, plot, spots, classes, label, unit);
}

static void chart_time(struct charts *charts)
{
    const struct study *study = charts->study;
    const struct forecast *forecast = &study->forecast;
    spot_list model = {0};
    spot_list range = {0};
    spot_list ideal = {0};
    LIST_EACH (point, forecast->curve) {
        LIST_ADD(charts->arena, model, {point->size, point->time_s});
        LIST_ADD(charts->arena, range, {point->size, point->low_s});
    }
    for (size_t i = forecast->curve.count; i-- > 0;)
        LIST_ADD(charts->arena, range,
                 {forecast->curve.rows[i].size, forecast->curve.rows[i].high_s});
    const double first = model.count ? model.rows->x : (double)study->sizes.rows->size;
    const double last =
        model.count ? model.rows[model.count - 1].x : (double)study_largest(study)->size;
    LIST_ADD(charts->arena, ideal, {first, study_ideal_s(study, first)});
    LIST_ADD(charts->arena, ideal, {last, study_ideal_s(study, last)});

    struct axis y = {"Seconds", study->is_weak ? 0 : HUGE_VAL, 0, !study->is_weak};
    widen(&y, SPOTS(min_s, 1));
    widen(&y, SPOTS(max_s, 1));
    widen(&y, range);
    widen(&y, ideal);
    struct plot plot = open_by_size(charts, "Time", y, first, last);
    if (model.count)
        plot_area(&plot, range.rows, range.count, "c1 band");
    LIST_EACH (size, study->sizes)
        plot_line(
            &plot,
            (struct spot[]){{(double)size->size, size->min_s}, {(double)size->size, size->max_s}},
            2, "c0");
    draw_line(&plot, ideal, "ideal", "Ideal");
    if (model.count) {
        draw_line(&plot, model, "c1", "Model, with its likely range");
        plot_key(&plot, "c0", "Measured");
        draw_dots(charts, &plot, SPOTS(time_s, 1), "c0", "Measured", " s");
    } else {
        draw_series(charts, &plot, SPOTS(time_s, 1), "c0", "Measured", " s");
    }
    if (model.count && study->wanted_size)
        draw_dots(
            charts, &plot,
            (spot_list){&(struct spot){forecast->prediction.size, forecast->prediction.time_s}, 1},
            "c1", "Predicted", " s");
    plot_close(&plot);
}

static void chart_speedup(struct charts *charts)
{
    const struct study *study = charts->study;
    const char *title = study->is_weak ? "Scaled speed-up" : "Speed-up";
    spot_list ideal = {0};
    LIST_EACH (size, study->sizes)
        LIST_ADD(charts->arena, ideal, {(double)size->size, size->speedup / size->efficiency});
    struct axis y = {"Times the smallest run", 1, 1, true};
    widen(&y, ideal);
    widen(&y, SPOTS(speedup, 1));
    struct plot plot = open_for_runs(charts, title, y);
    draw_line(&plot, ideal, "ideal", "Ideal");
    draw_series(charts, &plot, SPOTS(speedup, 1), "c0", "Measured", "");
    plot_close(&plot);
}

static void chart_efficiency(struct charts *charts)
{
    const struct {
        const char *label, *classes;
        spot_list spots;
    } lines[] = {
        {"Computation scalability", "c1 thin", SPOTS(computation, 100)},
        {"Load balance", "c2 thin", SPOTS(factors.load_balance, 100)},
        {"Communication", "c3 thin", SPOTS(factors.communication, 100)},
        {"Threads", "c4 thin",
         SPOTS(factors.threads, charts->study->detail.has_threads ? 100 : NO_NUMBER)},
        {"Efficiency", "c0", SPOTS(efficiency, 100)},
    };
    struct axis y = {"Percent", 0, 100};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        widen(&y, lines[i].spots);
    struct plot plot = open_for_runs(charts, "Efficiency and its factors", y);
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        draw_series(charts, &plot, lines[i].spots, lines[i].classes, lines[i].label, "%");
    plot_close(&plot);
}

struct layer {
    double largest_share;
    const struct loss *loss;
};

static double size_of_layer(const void *layer)
{
    return ((const struct layer *)layer)->largest_share;
}

typedef LIST_OF(struct layer) layer_list;

static layer_list largest_parts(struct charts *charts)
{
    const struct study *study = charts->study;
    layer_list layers = {0};
    LIST_EACH (loss, study->losses) {
        double share = 0;
        for (size_t i = 0; i < loss->times_s.count; i++)
            share = fmax(share, loss->times_s.rows[i] / study->sizes.rows[i].time_s);
        if (share >= MIN_STACKED_SHARE && strcmp(loss->kind, PART_REGION) != 0)
            LIST_ADD(charts->arena, layers, {share, loss});
    }
    LIST_SORT(charts->arena, layers, size_of_layer);
    layers.count = MIN(layers.count, MAX_STACKED);
    return layers;
}

/* With perfect scaling, all bars would be alike. */
static void chart_parts(struct charts *charts)
{
    const struct study *study = charts->study;
    const layer_list layers = largest_parts(charts);
    const size_t count = study->sizes.count;
    struct axis y = {"Percent of the ideal time"};
    LIST_EACH (size, study->sizes)
        y.most = fmax(y.most, 100 / size->efficiency);
    struct plot plot =
        plot_open("Where the time goes", (struct axis){charts->unit, -0.5, (double)count - 0.5}, y,
                  NULL, 0, charts->out);
    for (size_t i = 0; i < count; i++) {
        const struct study_size *size = &study->sizes.rows[i];
        const double per_second = 100 / size->efficiency / size->time_s;
        double stacked_s = 0;
        for (size_t j = 0; j <= layers.count; j++) {
            const struct loss *loss = j < layers.count ? layers.rows[j].loss : NULL;
            const char *label =
                loss ? part_label(loss->kind, loss->name, charts->arena) : "All else";
            const char *classes = loss ? TEXT("c%zu", j) : "rest";
            const double seconds = fmax(loss ? loss->times_s.rows[i] : size->time_s - stacked_s, 0);
            plot_bar(&plot, (struct spot){(double)i, per_second * stacked_s},
                     per_second * (stacked_s + seconds), BAR_SHARE / (double)count, classes,
                     TEXT("%s: %s", label, figure_duration(seconds).text));
            stacked_s += seconds;
            if (i == 0)
                plot_key(&plot, TEXT("%s box", classes), label);
        }
        if ((count - 1 - i) % (1 + count / 11) == 0)
            plot_mark(&plot, (double)i, size_label(study, size, charts->arena));
    }
    plot_line(&plot, (struct spot[]){{-0.5, 100}, {(double)count - 0.5, 100}}, 2, "ideal");
    plot_close(&plot);
}

void put_charts(const struct study *study, struct arena *arena, struct buffer *out)
{
    struct charts *charts = &(struct charts){study, arena, out};
    charts->unit = TEXT("%c%ss", *study->unit - 'a' + 'A', study->unit + 1);
    chart_time(charts);
    chart_parts(charts);
    chart_speedup(charts);
    chart_efficiency(charts);
}
