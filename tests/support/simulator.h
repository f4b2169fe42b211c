/* Plays a planted program on a simulated machine, where each call returns a fixed time after what
 * it awaits, and writes the streams that the recorder would. */
#pragma once

#include "support/builder.h"
#include "support/planted.h"

#define CALL_NS 200

/* Returns the timings, in ticks, to be released with free. */
struct timing *simulate(const struct plan *plan, enum change change);

/* From the return of MPI_Init to the last move. */
int64_t simulated_ns(const struct plan *plan, enum change change);

/* Of the unchanged program. Its functions are sampled, and have their names. */
struct built_run *simulated_run(const struct plan *plan, const struct timing *timings);
