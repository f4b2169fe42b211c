/* One thread's totals of the annotations other than regions. Ticks come from unpaused_ticks. */
#pragma once

#include "trace/pauses.h"
#include "trace/regions.h"

struct annotation_totals {
    struct table marks, values, phases; /* struct mark_total, value_total and phase_total */
    struct table counters;              /* struct counter_total */
    uint64_t phase, phase_ticks, phase_mpi_ticks; /* The open one, and when it began. */
};

void annotation_totals_init(struct annotation_totals *totals);
void annotation_totals_free(struct annotation_totals *totals);

/* For any kind but a phase. */
void annotation_totals_add(struct annotation_totals *totals, const struct signature *signature,
                           uint64_t ticks, const uint64_t *values, uint64_t count);

/* Ends the open phase, and begins this one unless it is zero. `mpi_ticks` is the thread's so far.
 */
void annotation_totals_phase(struct annotation_totals *totals, uint64_t identity, uint64_t ticks,
                             uint64_t mpi_ticks);

/* A thread reads its performance counters before each marker. The values of such an EVENT_COUNTERS
 * are the ticks since its previous reading, and then what each counter has added since.
 *
 * This adds a reading to a table of struct counter_total, for the regions that are open. One that
 * reaches into a pause is left out, since nothing says how much of it lies outside. */
void counters_add(struct table *totals, const struct regions *regions, const struct pauses *pauses,
                  uint64_t ticks, const uint64_t *values, uint64_t value_count);

void annotation_totals_write(const struct annotation_totals *totals, struct buffer *out);

/* Adds a record that annotation_totals_write wrote. False for any other. */
bool annotation_totals_absorb(struct annotation_totals *totals, const struct section *section);

static inline double double_of(uint64_t bits)
{
    return *(double *)memcpy(&(double){0}, &bits, sizeof bits);
}

static inline uint64_t bits_of(double value)
{
    return *(uint64_t *)memcpy(&(uint64_t){0}, &value, sizeof value);
}
