/* What the kernel did for the user's functions outside MPI, while they ran or were blocked. */
#pragma once

#include "analysis/model/profile_table.h"
#include "analysis/symbols/frames.h"

/* The function, file and line of the user's code that led to a sample, with its action and target.
 */
struct profile_row kernel_row(struct frames *frames, const struct sample *sample);

/* Adds the rank's rows to its profile table. Returns the CPU time of page faults and of mapping
 * memory, on the thread that has most of it. */
uint64_t profile_kernel(const struct run *run, const struct rank *rank, struct symbols *symbols,
                        struct profile_table *table);
