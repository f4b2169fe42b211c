/* Estimates how much time recording has added to this rank, from what the rank itself measures.
 *
 * Threads run side by side, so of each kind of cost the greatest that any thread had counts. */
#pragma once

#include <stdint.h>

/* A thread has recorded so many calls and markers, and spent `ticks` on chunks and stacks. */
void cost_of_recorder(uint64_t steps, uint64_t ticks);

/* A thread has been interrupted for samples for so long. */
void cost_of_samples(uint64_t ticks);

/* The calling thread is the recorder's own, and is about to end. */
void cost_of_helper(void);

/* Adds it all up, from what one call takes. Zero if that is. */
uint64_t cost_estimate_ns(double step_ticks);
