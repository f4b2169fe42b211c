/* The tables of fields of the summary. Each list at its top level is also a table of `mpiprof
 * dump`. */
#pragma once

#include "analysis/summary/run_summary.h"
#include "output/fields/fields.h"

extern const struct field summary_fields[];    /* struct run_summary */
extern const struct field efficiency_fields[]; /* struct efficiency_summary */
extern const struct field deadlock_fields[];   /* struct deadlock_summary */
extern const struct field live_fields[];       /* struct live_summary */
