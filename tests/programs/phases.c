/* A job that does one thing until the file `second` exists, and another until `end` does.
 * Usage: phases [busy] */

#include <mpiprof.h>

#include "common.h"
#include "patience.h"

#define MIN_ROUNDS 100000

static __attribute__((noinline)) void churn(void)
{
    BURN(0.004);
}

static void first(int rank)
{
    mpiprof_begin("first");
    if (rank == 0) {
        MPI_Recv(NULL, 0, MPI_INT, 1, 5, WORLD, MPI_STATUS_IGNORE);
    } else {
        wait_for_file("second");
        MPI_Send(NULL, 0, MPI_INT, 0, 5, WORLD);
    }
    mpiprof_end("first");
}

static void second(int rank)
{
    mpiprof_begin("second");
    for (; rank == 0 && access("end", F_OK) != 0; rest(0.05))
        churn();
    MPI_Barrier(WORLD);
    mpiprof_end("second");
}

/* Its tags fill a chunk's signatures, so chunks close all the time. */
static void busy(void)
{
    for (int round = 0; round < MIN_ROUNDS || access("second", F_OK) != 0; round++) {
        MPI_Request request;
        MPI_Irecv(NULL, 0, MPI_INT, 0, round % 30000, WORLD, &request);
        MPI_Send(NULL, 0, MPI_INT, 0, round % 30000, WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        if (round % 50 == 0)
            rest(0.001);
    }
    wait_for_file("end");
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const int rank = rank_in(WORLD);
    wait_gently();
    if (argc > 1) {
        busy();
    } else {
        first(rank);
        second(rank);
    }
    MPI_Finalize();
    return 0;
}
