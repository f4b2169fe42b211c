/* Stands in for the library of the MPI family that this build is not for. */

#include <mpi.h>

#ifdef OPEN_MPI
int MPIR_Dup_fn;
#else
int ompi_mpi_comm_world;
#endif
