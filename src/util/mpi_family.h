/* The binary interfaces of MPI. The handles of one family mean nothing to another. */
#pragma once

#include <stdbool.h>

/* What every MPI library defines, and neither a tool nor a serial stand-in for MPI does. */
#define MPI_LANDMARK "PMPI_Comm_group"
#define MPI_3_LANDMARK "PMPI_Ibarrier"

#define OPEN_MPI_LANDMARK "ompi_mpi_comm_world"
#define MPICH_LANDMARK "MPIR_Dup_fn"

/* From version 6, Open MPI keeps its landmark here, under a library for each of its interfaces. */
#define OPEN_MPI_CORE "libopen_mpi"

/* A family's name is also in each adapter's `about`, which configure writes. */
#define FAMILY_OPEN_MPI "Open MPI"
#define FAMILY_OPEN_MPI_6 "Open MPI 6"
#define FAMILY_MPICH "MPICH" /* With Intel MPI, MVAPICH and Cray MPICH. */
#define FAMILY_STANDARD "the standard ABI"
#define FAMILY_OTHER "another MPI"

struct mpi_traits {
    const char *path; /* Of the library that defines MPI_LANDMARK. */
    bool has_open_mpi_landmark, has_mpich_landmark;
    bool is_beside_open_mpi_core;
};

const char *mpi_family_of(const struct mpi_traits *traits);

/* Whether this is, by its name, MPI's library, or one of its bindings or plugins, or one of the
 * network libraries under them. Safe in a signal handler. */
bool is_mpi_file(const char *path);
