/* The text report's message sizes and communication matrix, from the summary's JSON. */
#pragma once

#include "output/report/json.h"

void report_traffic(const json_t *summary, struct buffer *out);
