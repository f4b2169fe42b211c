/* Draws a plot as SVG, for a page whose style sheet has the classes that plot.c names. */
#pragma once

#include "util/buffer.h"

/* Any text, as the contents of an element or the value of an attribute. */
void put_html(const char *text, struct buffer *out);

struct axis {
    const char *title;
    double least, most; /* What must be within it. */
    bool is_logarithmic;
};

struct plot {
    struct buffer *out;
    struct axis x, y;
    struct buffer legend;
};

struct spot {
    double x, y;
};

/* The sizes are the marks on the x axis, as far as they have room. */
struct plot plot_open(const char *title, struct axis x, struct axis y, const double *sizes,
                      size_t count, struct buffer *out);

/* Each of these takes classes, which give it its colour and its look. Unknown spots are left out.
 */
void plot_line(struct plot *plot, const struct spot *spots, size_t count, const char *classes);
void plot_area(struct plot *plot, const struct spot *spots, size_t count, const char *classes);
void plot_dot(struct plot *plot, struct spot spot, const char *classes, const char *tip);

/* Its width is a share of the plot's. */
void plot_bar(struct plot *plot, struct spot from, double to_y, double width, const char *classes,
              const char *tip);

/* Below the x axis, in place of a size. */
void plot_mark(struct plot *plot, double x, const char *label);

void plot_key(struct plot *plot, const char *classes, const char *label);
void plot_close(struct plot *plot);
