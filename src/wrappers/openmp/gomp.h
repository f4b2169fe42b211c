/* The wrappers of the functions that gcc's and gfortran's code calls in libgomp. */
#pragma once

#include "wrappers/openmp/entry_points.h"

struct wrapper {
    const char *name;
    narrow_wrapper *narrow;
    wide_wrapper *region, *task;
};

/* Each list ends with a row of zeros. The second has the omp_ functions, which every runtime has.
 */
extern const struct wrapper construct_wrappers[];
extern const struct wrapper lock_wrappers[];
