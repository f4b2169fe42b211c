/* Numbers as the text report writes them. */
#pragma once

struct figure {
    char text[48];
};

struct figure figure_count(double value);      /* 1,234,567 */
struct figure figure_bytes(double bytes);      /* 2.0 MiB */
struct figure figure_seconds(double seconds);  /* 731.4, 0.0123: for a column headed "(s)" */
struct figure figure_average(double seconds);  /* 2.86e-3 */
struct figure figure_duration(double seconds); /* 41.2 s, 3.00 us */
struct figure figure_percent(double share);    /* 27.7, for a share of 0.277 */

/* "0.004-0.833", in seconds. */
struct figure figure_range(double least, double most);

/* For a column that is mostly zeros. */
struct figure figure_seconds_or_blank(double seconds);
