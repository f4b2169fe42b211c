/* The two families of MPI libraries. Handles of one mean nothing to the other. */
#pragma once

/* A landmark is a symbol that every library of the family defines, and none of the other. */
#define OPEN_MPI_FAMILY "Open MPI"
#define OPEN_MPI_LANDMARK "ompi_mpi_comm_world"
#define MPICH_FAMILY "MPICH"
#define MPICH_LANDMARK "MPIR_Dup_fn"
