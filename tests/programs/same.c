/* One small program, also written in same.F90 and same.py. Each call stands alone on its line. */

#include "common.h"

int main(int argc, char **argv)
{
    int rank;
    int out[4] = {1, 2, 3, 4};
    int in[4];
    int counts[2] = {2, 2};
    int offsets[2] = {0, 2};
    MPI_Comm copy;
    MPI_Request requests[2];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Comm_set_name(copy, "solver");
    for (int step = 0; step < 3; step++) {
        MPI_Irecv(in, 4, MPI_INT, MPI_ANY_SOURCE, step, copy, &requests[0]);
        MPI_Isend(out, step + 1, MPI_INT, 1 - rank, step, copy, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    if (rank == 0)
        MPI_Send(out, 4, MPI_INT, 1, 9, MPI_COMM_WORLD);
    else
        MPI_Recv(in, 4, MPI_INT, 0, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Alltoallv(out, counts, offsets, MPI_INT, in, counts, offsets, MPI_INT, copy);
    MPI_Allreduce(MPI_IN_PLACE, out, 4, MPI_INT, MPI_SUM, copy);
    MPI_Comm_free(&copy);
    MPI_Finalize();
    return out[3] == 8 ? 0 : 1;
}
