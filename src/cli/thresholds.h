/* The option --threshold of `mpiprof diff`, which may be given many times. */
#pragma once

#include "cli/side.h"
#include "query/gate.h"

extern struct option threshold_option;

/* Adds them to the comparison, with the regions, functions and calls that their names mean on each
 * side. Of two for one figure, the later counts. Fails for a name that no run has. */
int thresholds_resolve(struct comparison *comparison, const side_runs sides[SIDES],
                       struct arena *arena, struct error *error);

/* For --help. */
void thresholds_print_figures(void);
