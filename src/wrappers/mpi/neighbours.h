/* Who takes part with this rank in a communicator's neighbourhood collectives. */
#pragma once

#include "wrappers/mpi/collectives.h"

struct neighbourhood {
    int topology;
    int sources, destinations; /* The same ranks, unless it is a distributed graph. */
};

struct neighbourhood neighbourhood_of(const struct collective *collective);

/* In a Cartesian grid. MPI_PROC_NULL beyond its edge. */
int grid_neighbour(const struct collective *collective, int index);

/* Defines them in the stream, the first time. Only after such a call has succeeded. */
void neighbours_define(const struct collective *collective);
