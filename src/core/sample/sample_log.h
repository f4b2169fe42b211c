/* Collects samples on their way to the stream. For one thread at a time.
 *
 * While the stream takes no events, equal samples are added together and lose their times. */
#pragma once

#include "trace/sample.h"

void sample_log_add(const struct sample *sample);

/* Writes the samples out. Those that were added together wait, unless `all` is set. */
void sample_log_flush(bool all);

/* Appends the samples that wait. Returns the sequence that their block will have. */
uint32_t sample_log_copy_waiting(struct buffer *samples);
