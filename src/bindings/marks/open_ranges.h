/* NVTX and Kokkos end a range without naming it, so its name is kept here. */
#pragma once

#include "mpiprof.h"

/* Regions. Each thread has one stack for each `owner`. A pop of an empty one does nothing. */
void range_push(const void *owner, mpiprof_handle name);
void range_pop(const void *owner);

/* Pairs, which may overlap and end on another thread. An unknown id is ignored. */
uint64_t range_start(mpiprof_handle name);
void range_end(uint64_t id);
