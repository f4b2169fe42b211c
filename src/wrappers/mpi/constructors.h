/* Gives a new communicator its identity, which every member works out alone and alike. */
#pragma once

#include "wrappers/mpi/communicators.h"

/* For a constructor that is collective over `parent`. `made` may be MPI_COMM_NULL. */
void constructor_after(struct call *call, const char *name, MPI_Comm parent, MPI_Comm made,
                       MPI_Info info);

/* For the duplicating ones. With a request, `made` cannot be asked anything yet. */
void duplicate_after(struct call *call, const char *name, MPI_Comm parent, MPI_Comm made,
                     MPI_Info info, const MPI_Request *request);

/* For those that only the new members call. `key` holds what tells apart two calls that the same
 * members make at once. */
void members_constructor_after(struct call *call, const char *name, uint64_t key, MPI_Comm made,
                               MPI_Info info);

/* The key of MPI_Comm_create_group. */
uint64_t constructor_key(MPI_Comm parent, int tag);
