/* Lets `mpiprof doctor` try the sampler, in a process that has no MPI job. Not a public call. */
#pragma once

#include <stdint.h>

#include "util/error.h"

#define SELF_CHECK_NAME "mpiprof_own_check"

/* Sets `timer` if no sample would be taken, and `stacks` if samples would have no callers. */
typedef void self_check(uint64_t period_ns, struct error *timer, struct error *stacks);

self_check mpiprof_own_check;
