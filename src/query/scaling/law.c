#include "query/scaling/law.h"

#include <math.h>
#include <string.h>

#include "util/common.h"

#define MIN_PROBABILITY 1e-4
#define MIN_PIVOT 1e-12 /* Below this, the points cannot tell two terms apart. */
#define BISECTIONS 50

/* The prior says how common a term is. */
static const struct known_term {
    struct term term;
    double prior;
} known_terms[] = {
    {{"/n", -1}, 1},                    /* Work that is shared. */
    {{"", 0}, 1},                       /* Work that each rank repeats, and latency. */
    {{" log2(n)", 0, 1}, 0.5},          /* Trees. */
    {{" n", 1}, 0.3},                   /* Something for each rank. */
    {{" (n - 1)", 1, 0, true}, 0.1},    /* Something for each other rank. */
    {{" (1 - 1/n)", -1, 0, true}, 0.1}, /* Waiting for one rank. */
    {{"/sqrt(n)", -1 / 2.0}, 0.15},     /* The edges of a 2D grid's blocks. */
    {{"/n^(2/3)", -2 / 3.0}, 0.15},     /* The faces of a 3D grid's. */
    {{" sqrt(n)", 1 / 2.0}, 0.15},      /* The rows of a 2D grid of ranks. */
    {{" n^(1/3)", 1 / 3.0}, 0.02},      /* Those of a 3D grid. */
    {{" log2(n)/n", -1, 1}, 0.02},
    {{" log2(n)^2", 0, 2}, 0.02},
    {{" n log2(n)", 1, 1}, 0.03},
    {{" n^2", 2}, 0.03},
};

/* Any other power is tried on its own, in steps. */
#define POWER_STEP 0.02
#define LEAST_POWER (-2)
#define MOST_POWER 3
#define POWER_PRIOR (0.06 * POWER_STEP)

/* By the number of terms. */
static const double length_priors[MAX_TERMS + 1] = {0, 1, 0.3, 0.1};

/* Nobody knows the relative error of the points, so a law's probability is summed over these. */
static const struct noise {
    double error, prior;
} noises[] = {{0.0005, 0.01}, {0.002, 0.03}, {0.005, 0.08}, {0.01, 0.2},  {0.02, 0.3},
              {0.04, 0.2},    {0.08, 0.1},   {0.16, 0.05},  {0.32, 0.02}, {1, 0.01}};

static double term_at(struct term term, double size)
{
    return fabs(pow(size, term.power) - term.starts_at_zero) * pow(log2(size), term.logs);
}

double law_at(const struct law *law, double size)
{
    double seconds = 0;
    for (size_t i = 0; i < law->count; i++)
        seconds += law->coefficients[i] * term_at(law->terms[i], size);
    return seconds;
}

/* In place, by Gauss and Jordan. Returns the determinant, or zero. */
static double invert(double matrix[MAX_TERMS][MAX_TERMS], size_t count)
{
    double determinant = 1;
    for (size_t pivot = 0; pivot < count; pivot++) {
        const double value = matrix[pivot][pivot];
        if (!(value > MIN_PIVOT))
            return 0;
        determinant *= value;
        matrix[pivot][pivot] = 1;
        for (size_t column = 0; column < count; column++)
            matrix[pivot][column] /= value;
        for (size_t row = 0; row < count; row++) {
            const double factor = matrix[row][pivot];
            if (row == pivot)
                continue;
            matrix[row][pivot] = 0;
            for (size_t column = 0; column < count; column++)
                matrix[row][column] -= factor * matrix[pivot][column];
        }
    }
    return determinant;
}

/* Fills in the coefficients, and their covariance for an error of 1. Each term is scaled so that
 * with a coefficient of 1 it alone would just reach some point. Returns the determinant of the
 * normal equations in that scale, or zero if the law does not fit. */
static double solve(struct law *law, const struct point *points, size_t count)
{
    double largest[MAX_TERMS] = {0};
    double sums[MAX_TERMS] = {0};
    for (const struct point *point = points; point < points + count; point++) {
        double values[MAX_TERMS];
        for (size_t i = 0; i < law->count; i++) {
            values[i] = term_at(law->terms[i], point->size) / point->scale_s;
            largest[i] = fmax(largest[i], values[i]);
            sums[i] += values[i] * point->seconds / point->scale_s;
        }
        for (size_t i = 0; i < law->count; i++)
            for (size_t j = 0; j < law->count; j++)
                law->covariance[i][j] += values[i] * values[j];
    }
    for (size_t i = 0; i < law->count; i++)
        for (size_t j = 0; j < law->count; j++)
            law->covariance[i][j] /= largest[i] * largest[j];
    const double determinant = invert(law->covariance, law->count);
    for (size_t i = 0; i < law->count; i++) {
        for (size_t j = 0; j < law->count; j++) {
            law->covariance[i][j] /= largest[i] * largest[j];
            law->coefficients[i] += law->covariance[i][j] * sums[j];
        }
        if (!(law->coefficients[i] > 0))
            return 0;
    }
    return determinant;
}

/* By Laplace's method, for scaled coefficients that may lie anywhere from 0 to 1. The prior in
 * `probability` gives way to the logarithm of the posterior. */
static void weigh(struct law *law, const struct point *points, size_t count, double determinant)
{
    double squares = 0;
    for (const struct point *point = points; point < points + count; point++)
        squares += pow((point->seconds - law_at(law, point->size)) / point->scale_s, 2);
    double logs[COUNT_OF(noises)];
    double highest = -HUGE_VAL;
    for (size_t i = 0; i < COUNT_OF(noises); i++) {
        const double error = noises[i].error;
        const double room = pow(sqrt(2 * M_PI) * error, (double)law->count) / sqrt(determinant);
        logs[i] = log(noises[i].prior * fmin(room, 1)) - (double)count * log(error) -
                  squares / (2 * error * error);
        highest = fmax(highest, logs[i]);
    }
    double sum = 0;
    double variance = 0;
    for (size_t i = 0; i < COUNT_OF(noises); i++) {
        sum += exp(logs[i] - highest);
        variance += exp(logs[i] - highest) * noises[i].error * noises[i].error;
    }
    law->probability = highest + log(sum * law->probability);
    for (size_t i = 0; i < law->count; i++)
        for (size_t j = 0; j < law->count; j++)
            law->covariance[i][j] *= variance / sum;
}

static int likeliest_first(const void *left, const void *right)
{
    const struct law *a = left;
    const struct law *b = right;
    return COMPARE(b->probability, a->probability);
}

static void normalise(struct array *laws)
{
    array_sort(laws, likeliest_first);
    const double highest = ((const struct law *)laws->items)->probability;
    double sum = 0;
    size_t kept = 0;
    ARRAY_EACH (struct law, law, laws) {
        law->probability = exp(law->probability - highest);
        if (law->probability < MIN_PROBABILITY)
            break;
        sum += law->probability;
        kept++;
    }
    laws->count = kept;
    ARRAY_EACH (struct law, law, laws)
        law->probability /= sum;
}

static void try_law(struct array *laws, struct law law, const struct point *points, size_t count)
{
    const double determinant = solve(&law, points, count);
    if (!(determinant > 0))
        return;
    weigh(&law, points, count, determinant);
    if (isfinite(law.probability))
        array_push(laws, &law);
}

struct array laws_fit(const struct point *points, size_t count)
{
    struct array laws = ARRAY_OF(struct law);
    for (unsigned set = 1; set < 1U << COUNT_OF(known_terms); set++) {
        const size_t length = (size_t)__builtin_popcount(set);
        if (length > MIN(count, MAX_TERMS))
            continue;
        struct law law = {.probability = length_priors[length]};
        for (unsigned left = set; left; left &= left - 1) {
            const struct known_term *known = &known_terms[__builtin_ctz(left)];
            law.terms[law.count++] = known->term;
            law.probability *= known->prior;
        }
        try_law(&laws, law, points, count);
    }
    for (int step = (int)(LEAST_POWER / POWER_STEP); step * POWER_STEP <= MOST_POWER; step++)
        try_law(&laws, (struct law){1, {{NULL, step * POWER_STEP}}, .probability = POWER_PRIOR},
                points, count);
    if (laws.count || array_push(&laws, NULL))
        normalise(&laws);
    return laws;
}

bool law_refit(struct law *law, const struct point *points, size_t count)
{
    memset(law->coefficients, 0, sizeof law->coefficients);
    memset(law->covariance, 0, sizeof law->covariance);
    return solve(law, points, count) > 0;
}

static double deviation_at(const struct law *law, double size)
{
    double variance = 0;
    for (size_t i = 0; i < law->count; i++)
        for (size_t j = 0; j < law->count; j++)
            variance +=
                law->covariance[i][j] * term_at(law->terms[i], size) * term_at(law->terms[j], size);
    return sqrt(fmax(variance, 0));
}

double laws_quantile(const struct array *laws, double size, double probability)
{
    struct normal {
        double probability, mean, deviation;
    };
    SCOPED(array) normals = ARRAY_OF(struct normal);
    double low = 0;
    double high = 0;
    ARRAY_EACH (const struct law, law, laws) {
        const struct normal normal = {law->probability, law_at(law, size), deviation_at(law, size)};
        high = fmax(high, normal.mean + 4 * normal.deviation);
        array_push(&normals, &normal);
    }
    for (int i = 0; i < BISECTIONS; i++) {
        const double middle = (low + high) / 2;
        double below = 0;
        ARRAY_EACH (const struct normal, normal, &normals)
            below += normal->probability / 2 *
                     erfc((normal->mean - middle) / (M_SQRT2 * normal->deviation));
        *(below < probability ? &low : &high) = middle;
    }
    return high;
}

void law_format(const struct law *law, struct buffer *out)
{
    for (size_t i = 0; i < law->count; i++) {
        const double coefficient = law->coefficients[i];
        buffer_format(out, coefficient < 100 ? "%s%.3g" : "%s%.0f", i ? " + " : "", coefficient);
        if (law->terms[i].text)
            buffer_format(out, "%s", law->terms[i].text);
        else
            buffer_format(out, "%sn^%.2f", law->terms[i].power < 0 ? "/" : " ",
                          fabs(law->terms[i].power));
    }
    if (!law->count)
        buffer_format(out, "0");
}
