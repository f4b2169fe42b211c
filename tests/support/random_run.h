/* A seeded run of a random program that MPI could have run.
 *
 * Both threads of each rank send and receive, with and without requests, within regions and between
 * polls. The first threads also meet in collectives. A request may be completed much later, along
 * with others, by the other thread, or never. */
#pragma once

#include "support/builder.h"

#define MAX_RANDOM_RANKS 8

/* The streams are written. A step makes about two events. */
struct built_run *random_run(uint64_t seed, uint32_t ranks, uint32_t steps);
