/* Tells whether the times of two runs can be held against each other. It needs only summaries. */
#pragma once

#include "analysis/summary/run_summary.h"

/* One program stays the same at other rank or thread counts, with other arguments, at another path
 * and after a rebuild. The names of the executables or scripts decide, unless the functions, source
 * files and call sites in them say otherwise. */
bool programs_differ(const struct run_summary *one, const struct run_summary *other);

/* The share of the run for which it is known to have been ready to run but without a core, whether
 * its own ranks and threads took them, other processes, or a hypervisor. NO_NUMBER without samples.
 */
double summary_no_core_share(const struct run_summary *summary);

/* Whether that is over 5%. Without samples, whether ranks were placed so that they share cores. */
bool summary_is_short_of_cores(const struct run_summary *summary);
