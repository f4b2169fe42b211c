/* Finds when in a run a culprit is uneven, from the bins of utilization. */
#pragma once

#include "output/report/evidence.h"

/* Unknown unless nearly all of the imbalance lies in one part of the run. The late ranks spend
 * `extra_s` more in the culprit than the others. */
struct episode episode_of(const struct findings *findings, const struct blame_summary *culprit,
                          double extra_s);
