/* Yuen's test of trimmed means, with a pooled variance. Only the largest values are trimmed, since
 * whatever disturbs a run makes it slower. */
#include "query/noise.h"

#include <stdlib.h>

#define FALSE_ALARMS 0.025
#define RUNS_PER_OUTLIER 5

/* The chance that |t| is below sqrt(freedom) tan(angle), which is a finite series. */
static double chance_within(size_t freedom, double angle)
{
    const bool is_odd = freedom % 2;
    double sum = 0;
    double term = is_odd ? cos(angle) : 1;
    for (size_t power = is_odd; power + 2 <= freedom; power += 2) {
        sum += term;
        term *= cos(angle) * cos(angle) * (double)(power + 1) / (double)(power + 2);
    }
    return is_odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double student_critical(size_t freedom, double chance)
{
    double low = 0;
    double high = M_PI_2;
    for (int step = 0; step < 60; step++) {
        const double middle = (low + high) / 2;
        *(chance_within(freedom, middle) < 1 - 2 * chance ? &low : &high) = middle;
    }
    return sqrt((double)freedom) * tan(low);
}

/* Both sides lose the same share, or trimming alone would make a difference. */
struct noise_test noise_test_for(const size_t runs[SIDES], size_t quantities)
{
    const size_t fewer = MAX(MIN(runs[BEFORE], runs[AFTER]), 1);
    struct noise_test test = {{runs[BEFORE], runs[AFTER]}, .critical = NO_NUMBER};
    for (int side = 0; side < SIDES; side++)
        test.kept[side] = runs[side] - (fewer / RUNS_PER_OUTLIER * runs[side] + fewer / 2) / fewer;
    if (test.kept[BEFORE] + test.kept[AFTER] > 2)
        test.critical = student_critical(test.kept[BEFORE] + test.kept[AFTER] - 2,
                                         FALSE_ALARMS / (double)MAX(quantities, 1));
    return test;
}

static int rising(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

/* Adds the squared deviations to `squares`, with the trimmed values lowered to the largest that is
 * kept. Equal values give exactly that value, and no deviation. */
static double trimmed_mean(double *values, size_t count, size_t kept, double *squares)
{
    for (size_t i = 0; i < count; i++)
        if (!is_known(values[i]))
            return *squares = NO_NUMBER;
    qsort(values, count, sizeof *values, rising);
    double excess = 0;
    for (size_t i = 0; i < kept; i++)
        excess += values[i] - values[0];
    const double centre =
        values[0] +
        (excess + (double)(count - kept) * (values[kept - 1] - values[0])) / (double)count;
    for (size_t i = 0; i < count; i++)
        *squares += pow(values[MIN(i, kept - 1)] - centre, 2);
    return values[0] + excess / (double)kept;
}

struct change change_of(const struct noise_test *test, double *values)
{
    double squares = 0;
    struct change change = {0};
    change.before = trimmed_mean(values, test->runs[BEFORE], test->kept[BEFORE], &squares);
    change.after =
        trimmed_mean(values + test->runs[BEFORE], test->runs[AFTER], test->kept[AFTER], &squares);
    change.difference = change.after - change.before;
    const double before = (double)test->kept[BEFORE];
    const double after = (double)test->kept[AFTER];
    change.noise =
        test->critical * sqrt(squares / MAX(before + after - 2, 1) * (1 / before + 1 / after));
    change.significant = truth_if(is_known(change.noise), fabs(change.difference) > change.noise);
    return change;
}
