/* Divides the readings of performance counters among regions.
 *
 * A thread reads its counters before each marker. The values of such an EVENT_COUNTERS are the
 * ticks since its previous reading, and then what each counter has added since. */
#pragma once

#include "trace/pauses.h"
#include "trace/regions.h"

/* Adds a reading to a table of struct counter_total, for the regions that are open. One that
 * reaches into a pause is left out, since nothing says how much of it lies outside. */
void counters_add(struct table *totals, const struct regions *regions, const struct pauses *pauses,
                  uint64_t ticks, const uint64_t *values, uint64_t value_count);
