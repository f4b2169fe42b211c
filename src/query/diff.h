/* Compares the summaries of two runs. Times are per rank, so that any two rank counts compare. */
#pragma once

#include "output/report/json.h"

#define NO_THRESHOLD (-1.0)

/* `threshold` is the share by which the run time may grow. NULL without memory. */
json_t *diff_summaries(const json_t *before, const json_t *after, double threshold);

void diff_to_text(const json_t *diff, struct buffer *out);
