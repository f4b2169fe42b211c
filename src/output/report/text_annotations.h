/* The parts of the text report on phases, pauses and memory, from the summary's JSON. */
#pragma once

#include <jansson.h>

#include "util/buffer.h"

/* Each appends nothing if the summary has nothing to say. */
void report_phases(const json_t *summary, struct buffer *out); /* A table for each. */
void report_pauses(const json_t *summary, struct buffer *out);
void report_memory(const json_t *summary, struct buffer *out);
