/* Calls the Fortran bindings as a Fortran program does, for loops.c. It converts no handles, since
 * the loops use only MPI_COMM_WORLD, MPI_DOUBLE, MPI_SUM and one request at a time. */

#include "loops.h"

void mpi_send_(const void *, int *, int *, int *, int *, int *, int *);
void mpi_recv_(void *, int *, int *, int *, int *, int *, int *, int *);
void mpi_iprobe_(int *, int *, int *, int *, int *, int *);
void mpi_allreduce_(const void *, void *, int *, int *, int *, int *, int *);
void mpi_irecv_(void *, int *, int *, int *, int *, int *, int *, int *);
void mpi_wait_(int *, int *, int *);

static MPI_Fint world, real, sum, request, error;

void fortran_way_open(void)
{
    world = MPI_Comm_c2f(MPI_COMM_WORLD);
    real = MPI_Type_c2f(MPI_DOUBLE_PRECISION);
    sum = MPI_Op_c2f(MPI_SUM);
}

static int send(const void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm)
{
    (void)type, (void)comm;
    mpi_send_(data, &count, &real, &peer, &tag, &world, &error);
    return error;
}

static int receive(void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
                   MPI_Status *status)
{
    (void)type, (void)comm, (void)status;
    mpi_recv_(data, &count, &real, &peer, &tag, &world, MPI_F_STATUS_IGNORE, &error);
    return error;
}

static int probe(int peer, int tag, MPI_Comm comm, int *found, MPI_Status *status)
{
    (void)comm, (void)status;
    mpi_iprobe_(&peer, &tag, &world, found, MPI_F_STATUS_IGNORE, &error);
    return error;
}

static int allreduce(const void *given, void *result, int count, MPI_Datatype type, MPI_Op op,
                     MPI_Comm comm)
{
    (void)type, (void)op, (void)comm;
    mpi_allreduce_(given, result, &count, &real, &sum, &world, &error);
    return error;
}

static int post(void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm,
                MPI_Request *handle)
{
    (void)type, (void)comm, (void)handle;
    mpi_irecv_(data, &count, &real, &peer, &tag, &world, &request, &error);
    return error;
}

static int complete(MPI_Request *handle, MPI_Status *status)
{
    (void)handle, (void)status;
    mpi_wait_(&request, MPI_F_STATUS_IGNORE, &error);
    return error;
}

const struct way fortran_way = {send, receive, probe, allreduce, post, .Wait = complete};
