/* Finds the law by which a time changes with the size n, from a few noisy measurements.
 *
 * A law is a sum of up to three terms, such as 1/n, a constant or log n, with positive
 * coefficients. Each sum is fitted by least squares of relative errors. Several will fit about as
 * well, so each gets its probability by Bayes's rule, which favours few and common terms. The
 * likeliest is the answer, and all of them together give a prediction's range. */
#pragma once

#include "util/array.h"
#include "util/buffer.h"

#define MAX_TERMS 3

struct point {
    double size, seconds;
    double scale_s; /* Its error is in proportion to this, which must be positive. */
};

/* n^power × log2(n)^logs */
struct term {
    const char *text; /* As it follows its coefficient. NULL for a power that was fitted. */
    double power, logs;
    bool starts_at_zero; /* It is |n^power - 1|. */
};

struct law {
    size_t count; /* Without terms, the time is zero. */
    struct term terms[MAX_TERMS];
    double coefficients[MAX_TERMS];
    double covariance[MAX_TERMS][MAX_TERMS];
    double probability;
};

/* The laws that the points allow, with the likeliest first. Never empty, unless memory runs out. */
struct array laws_fit(const struct point *points, size_t count);

/* The same terms, for other points. False if those have no use for one of them. */
bool law_refit(struct law *law, const struct point *points, size_t count);

double law_at(const struct law *law, double size);

/* The time that is undercut with this probability, given all the laws. */
double laws_quantile(const struct array *laws, double size, double probability);

/* "12.5/n + 0.031 log2(n)" */
void law_format(const struct law *law, struct buffer *out);
