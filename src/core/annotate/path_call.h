/* mpiprof_critical_path. It takes the ranks' communication, so the adapter answers it. */
#pragma once

#include <stdint.h>

#include "mpiprof.h"
#include "util/common.h"

/* `frame` is an address in the stack frame of the public function. */
typedef int path_answerer(struct mpiprof_path_region *regions, int most, uint64_t return_address,
                          uintptr_t frame);

/* With NULL, as at first, the call returns -1. */
void path_call_answer_with(path_answerer *answerer) OFFERED(path_call_answer_with);
