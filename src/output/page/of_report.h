/* What the text report says beyond its summary, so that the page can say the same. */
#pragma once

#include <jansson.h>

#include "analysis/summary/run_summary.h"

/* {shares, sentences, last_seen}, as src/viewer/data/run.js describes them. */
json_t *describe_report(const struct run_summary *summary);
