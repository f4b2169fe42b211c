/* Tells one launch of a program from all others, from what its launcher has left in each rank. */
#pragma once

#include <stdint.h>

#include "util/pool.h"

/* The same on every rank of a launch, and on no other launch that runs meanwhile. It is empty if an
 * unknown launcher has spread the ranks over several hosts, and the user has given none. */
const char *launch_id(uint32_t rank, uint32_t ranks, const char *given, struct pool *pool);
