/* The tables of a scaling study, for the text and for the page. */
#pragma once

#include "output/common/grid.h"
#include "query/scaling/study.h"

/* Opens the grid and fills it, with a heading as its first row. False if it has nothing to show,
 * and then the grid is not open. */
typedef bool study_table(struct grid *grid, const struct study *study, struct arena *arena);

extern study_table *const study_tables[]; /* Ends with NULL. */
