/* Thins one rank's events: it keeps those near a landmark, and puts a skip in place of the others.
 *
 * Events keep their ids and times. What it writes may be thinned again. */
#pragma once

#include "trace/landmarks.h"

struct thinner;

/* It appends blocks to `out`, which fails without memory. NULL without memory. */
struct thinner *thinner_create(struct thinning_aim aim, struct buffer *out);
void thinner_destroy(struct thinner *thinner);

/* Each thread's chunks must be sound, and come in order. */
void thinner_add(struct thinner *thinner, const struct chunk *chunk, struct anchor anchor);

/* Writes each thread's last events, so that its later chunks may follow as they are. Returns what
 * has been kept. */
struct thinning_record thinner_finish(struct thinner *thinner);

/* How many events it has kept so far. */
uint64_t thinner_kept(const struct thinner *thinner);
