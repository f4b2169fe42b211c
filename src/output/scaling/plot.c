#include "output/scaling/plot.h"

#include <math.h>

#include "output/common/figures.h"
#include "util/text.h"

enum {
    WIDTH = 540,
    HEIGHT = 320,
    LEFT = 62,
    RIGHT = WIDTH - 14,
    TOP = 10,
    BOTTOM = HEIGHT - 44,
    INSET = 16, /* So that no dot lies on the frame. */
    MARK_ROOM = 44,
    MAX_TICKS = 8
};

void put_html(const char *text, struct buffer *out)
{
    SCOPED(buffer) valid = {0};
    SCOPED(buffer) line = {0};
    text_as_utf8(text, &valid);
    text_as_line(buffer_text(&valid), &line);
    for (const char *next = buffer_text(&line); *next; next++)
        if (strchr("<>&\"'", *next))
            buffer_format(out, "&#%d;", *next);
        else
            buffer_put(out, next, 1);
}

static double share_along(const struct axis *axis, double value)
{
    const double share = axis->is_logarithmic
                             ? log(value / axis->least) / log(axis->most / axis->least)
                             : (value - axis->least) / (axis->most - axis->least);
    return isnan(share) ? 0.5 : fmin(fmax(share, 0), 1);
}

static double x_of(const struct plot *plot, double value)
{
    return LEFT + INSET + (RIGHT - LEFT - 2 * INSET) * share_along(&plot->x, value);
}

static double y_of(const struct plot *plot, double value)
{
    return BOTTOM - (BOTTOM - TOP) * share_along(&plot->y, value);
}

/* ... 0.5, 1, 2, 5, 10 ... */
static double round_number(int index)
{
    static const double digits[] = {1, 2, 5};
    const int power = (int)floor(index / 3.0);
    return digits[index - 3 * power] * pow(10, power);
}

/* Of the least round number that is no smaller. */
static int round_index(double value)
{
    int index = 3 * (int)floor(log10(fmin(fmax(value, 1e-30), 1e30)));
    while (round_number(index) < fmin(value, 1e30) * (1 - 1e-9))
        index++;
    return index;
}

static void put_tick(struct plot *plot, double value)
{
    const double y = y_of(plot, value);
    buffer_format(plot->out,
                  "<path class=\"rule\" d=\"M%d %.1fH%d\"/>"
                  "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">%g</text>\n",
                  LEFT, y, RIGHT, LEFT - 6, y + 4, value);
}

/* Widens the axis to round numbers. */
static void put_ticks(struct plot *plot)
{
    struct axis *axis = &plot->y;
    if (axis->is_logarithmic) {
        const int first = round_index(axis->least * (1 + 1e-6)) - 1;
        const int last = MAX(round_index(axis->most), first + 1);
        const int step = last - first <= MAX_TICKS ? 1 : 3 * (1 + (last - first) / (3 * MAX_TICKS));
        axis->least = round_number(first);
        axis->most = round_number(last);
        for (int index = first; index <= last; index++)
            if (index % step == 0)
                put_tick(plot, round_number(index));
        return;
    }
    const double step = round_number(round_index(axis->most / (MAX_TICKS - 1)));
    const int count = (int)fmin(ceil(axis->most / step - 1e-6), MAX_TICKS);
    axis->most = step * count;
    for (int i = 0; i <= count; i++)
        put_tick(plot, step * i);
}

void plot_mark(struct plot *plot, double x, const char *label)
{
    buffer_format(plot->out, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%s</text>\n",
                  x_of(plot, x), BOTTOM + 17, label);
}

struct plot plot_open(const char *title, struct axis x, struct axis y, const double *sizes,
                      size_t count, struct buffer *out)
{
    struct plot plot = {out, x, y};
    buffer_format(
        out, "<figure><h2>%s</h2>\n<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">\n",
        title, WIDTH, HEIGHT, title);
    put_ticks(&plot);
    double free_x = HUGE_VAL;
    for (size_t i = count; i-- > 0;) {
        if (x_of(&plot, sizes[i]) > free_x)
            continue;
        free_x = x_of(&plot, sizes[i]) - MARK_ROOM;
        buffer_format(out, "<path class=\"rule\" d=\"M%.1f %dV%d\"/>", x_of(&plot, sizes[i]), TOP,
                      BOTTOM);
        plot_mark(&plot, sizes[i], figure_count(sizes[i]).text);
    }
    buffer_format(
        out,
        "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%s</text>\n"
        "<text transform=\"translate(13 %d) rotate(-90)\" text-anchor=\"middle\">%s</text>\n",
        (LEFT + RIGHT) / 2, HEIGHT - 6, x.title, (TOP + BOTTOM) / 2, y.title);
    return plot;
}

static void put_shape(struct plot *plot, const char *element, const struct spot *spots,
                      size_t count, const char *classes)
{
    buffer_format(plot->out, "<%s class=\"%s\" points=\"", element, classes);
    for (const struct spot *spot = spots; spot < spots + count; spot++)
        if (isfinite(spot->y))
            buffer_format(plot->out, "%.1f,%.1f ", x_of(plot, spot->x), y_of(plot, spot->y));
    buffer_format(plot->out, "\"/>\n");
}

void plot_line(struct plot *plot, const struct spot *spots, size_t count, const char *classes)
{
    put_shape(plot, "polyline", spots, count, classes);
}

void plot_area(struct plot *plot, const struct spot *spots, size_t count, const char *classes)
{
    put_shape(plot, "polygon", spots, count, classes);
}

static void end_with_tip(struct plot *plot, const char *element, const char *tip)
{
    buffer_format(plot->out, "><title>");
    put_html(tip, plot->out);
    buffer_format(plot->out, "</title></%s>\n", element);
}

void plot_dot(struct plot *plot, struct spot spot, const char *classes, const char *tip)
{
    if (!isfinite(spot.y))
        return;
    buffer_format(plot->out, "<circle class=\"%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"4\"", classes,
                  x_of(plot, spot.x), y_of(plot, spot.y));
    end_with_tip(plot, "circle", tip);
}

void plot_bar(struct plot *plot, struct spot from, double to_y, double width, const char *classes,
              const char *tip)
{
    const double pixels = width * (RIGHT - LEFT);
    buffer_format(plot->out,
                  "<rect class=\"%s\" x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"",
                  classes, x_of(plot, from.x) - pixels / 2, y_of(plot, to_y), pixels,
                  y_of(plot, from.y) - y_of(plot, to_y));
    end_with_tip(plot, "rect", tip);
}

void plot_key(struct plot *plot, const char *classes, const char *label)
{
    buffer_format(&plot->legend, "<span><i class=\"%s\"></i>", classes);
    put_html(label, &plot->legend);
    buffer_format(&plot->legend, "</span>\n");
}

void plot_close(struct plot *plot)
{
    buffer_format(plot->out, "</svg>\n<figcaption>\n%s</figcaption></figure>\n",
                  buffer_text(&plot->legend));
    buffer_free(&plot->legend);
}
