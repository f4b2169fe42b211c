/* The tables of fields of the summary. Each list at its top level is also a table of `mpiprof
 * dump`. */
#pragma once

#include "analysis/summary/run_summary.h"
#include "output/fields/fields.h"

extern const struct field summary_fields[];    /* struct run_summary */
extern const struct field efficiency_fields[]; /* struct efficiency_summary */
extern const struct field deadlock_fields[];   /* struct deadlock_summary */
extern const struct field live_fields[];       /* struct live_summary */
extern const struct field selection_fields[];  /* struct selection_summary */

extern const struct field part_efficiency_fields[]; /* struct part_efficiency */

/* The columns of the text for functions that are in order of their total time. */
extern const struct field function_by_total_fields[];
