/* Estimates how much time recording has added to this rank, from what the rank itself measures.
 *
 * Threads run side by side, so of each kind of cost the greatest that any thread had counts. */
#pragma once

#include <stdint.h>

enum cost_kind {
    COST_STEPS,          /* Calls and markers that were recorded. */
    COST_SYNC_STEPS,     /* OpenMP calls and tasks. Each takes as long as two steps. */
    COST_RECORDER_TICKS, /* Spent on chunks and stacks. */
    COST_SAMPLE_TICKS,
    COST_FLUSH_THREAD_NS,
    COST_WATCHER_NS,
    COST_KINDS
};

/* For a thread that ends. */
void cost_note(enum cost_kind kind, uint64_t value);

/* Adds it all up, given what one step takes. Zero if that is zero. */
uint64_t cost_estimate_ns(double step_ticks);
