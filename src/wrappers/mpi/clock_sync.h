/* Compares the clocks of different nodes. Both functions are collective. */
#pragma once

#include <mpi.h>

/* A communicator of one rank from each clock domain. MPI_COMM_NULL on the other ranks, and on all
 * if the job has only one domain. */
MPI_Comm clock_sync_leaders(MPI_Comm everyone);

/* Each leader measures its clock against its parent's in a binomial tree, and records that. */
void clock_sync(MPI_Comm leaders);
