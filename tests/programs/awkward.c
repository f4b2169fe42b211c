/* Records names and numbers that a reader of CSV could take for something else. */
#include <math.h>
#include <mpi.h>
#include <mpiprof.h>
#include <stddef.h>
#include <stdint.h>

int main(int argc, char **argv)
{
    static const char *const names[] = {"NA", "null", "007", "=1+1", "'=2", "a,\"b\"\r\nc", "true"};
    int rank = 0;
    int token = 0;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        mpiprof_begin(names[i]);
        mpiprof_end(names[i]);
    }
    mpiprof_begin_id("pair", UINT64_MAX - 1, NULL);
    mpiprof_end_id("pair", UINT64_MAX - 1, NULL);
    mpiprof_value("level", 0.1 + 0.2);
    mpiprof_value("level", -INFINITY);
    mpiprof_value("level", NAN);
    MPI_Irecv(&token, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    MPI_Send(&rank, 1, MPI_INT, 1 - rank, 5, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return 0;
}
