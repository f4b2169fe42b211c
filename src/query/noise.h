/* Tells a change between two sets of runs from their noise. docs/comparing.md has the method. */
#pragma once

#include "analysis/summary/values.h"

enum {
    BEFORE,
    AFTER,
    SIDES
};

/* What follows from the numbers of runs alone. */
struct noise_test {
    size_t runs[SIDES], kept[SIDES];
    double critical; /* In standard errors. NO_NUMBER with one run a side. */
};

/* Of so many quantities that have not changed, one seems to grow once in 40 times. */
struct noise_test noise_test_for(const size_t runs[SIDES], size_t quantities);

/* A side's figure is unknown if that of any of its runs is. */
struct change {
    double before, after, difference;
    double noise; /* The true difference lies within so much of that, in 19 cases of 20. */
    enum truth significant;
};

/* `values` has one for each run before, and then for each run after. They are reordered. */
struct change change_of(const struct noise_test *test, double *values);

/* The t that Student's distribution exceeds with this chance, which is at most a half. */
double student_critical(size_t freedom, double chance);
