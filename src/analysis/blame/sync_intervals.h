/* Finds, for each wait, the intervals since its two locations last synchronised.
 *
 * They did so when either ended a wait of the other, or when all ranks met. The waiter's interval
 * ends where the wait begins, and the late location's where it ends. */
#pragma once

#include "analysis/blame/interval_sums.h"
#include "analysis/waits/waits.h"

/* The waits of a worker's locations and the waits that those ended, both read one ahead. */
struct sync_intervals {
    struct spool_reader *own;
    struct sorter ended;
    const uint64_t *next_own, *next_ended; /* Rows. */
};

/* Collective. Takes the own reader of a spool of struct wait_span. */
void sync_intervals_open(struct sync_intervals *finder, const struct analysis *analysis,
                         struct spool *waits);
void sync_intervals_close(struct sync_intervals *finder);

/* Opens `intervals`, and puts each struct interval of the location into it. Adds the profiles that
 * they belong to, with the sums of their waits. Locations must come in rising order. */
void sync_intervals_find(struct sync_intervals *finder, const struct location *location,
                         struct profiles *profiles, struct sorter *intervals);
