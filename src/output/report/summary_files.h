/* summary.json and summary.txt in a run's folder. */
#pragma once

#include <jansson.h>

#include "trace/run.h"

void summary_store(const struct run *run, const json_t *summary, struct error *error);

/* NULL if there is none that can be read. Any secrets that an earlier version stored are left out.
 */
json_t *summary_load(const struct run *run);
