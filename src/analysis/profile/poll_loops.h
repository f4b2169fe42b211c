/* Tells the loops that poll while they work from those that only wait.
 *
 * The gaps between polls are too short to sample one by one, so each site of each thread is judged
 * whole: by how its loops end, and by what the samples find in its gaps. */
#pragma once

#include "analysis/symbols/symbols.h"

/* Judges the sites of a rank that was loaded with its totals, unless that has been done. Threads
 * that only listen become relays. */
void polling_judge(struct rank *rank, const struct run *run, struct symbols *symbols);

/* Of the fold that begins with this signature, or of a one-sided call that polls. */
static inline enum poll_verdict verdict_on(const struct rank *rank, uint64_t thread,
                                           const struct signature *first)
{
    if (!(first->flags & FLAG_POLLING))
        return POLLS_WORK;
    const struct poll_loop *loop = table_find(&rank->polls, (uint64_t[]){thread, first->site});
    return loop ? (enum poll_verdict)loop->verdict : POLLS_WAIT;
}

/* The time between a loop's polls that is not the program's work. Where the loop waits, the gaps
 * between its folds are left to the search for waits. */
uint64_t loop_lost_ticks(const struct poll_loop *loop);
