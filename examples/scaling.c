/* A mock solver with two faults that only show on many ranks. It sleeps in place of computing, so
 * that a laptop can play many ranks. */

#include <mpi.h>
#include <unistd.h>

enum {
    STEPS = 8
};

/* Each rank builds the whole matrix. */
static void assemble(void)
{
    usleep(15000);
}

/* The ranks share this work. */
static void smooth(int ranks)
{
    usleep(240000 / (unsigned)ranks);
}

/* Rank 0 solves the coarse grid alone. */
static void solve(void)
{
    usleep(12000);
}

int main(int argc, char **argv)
{
    int rank;
    int ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int step = 0; step < STEPS; step++) {
        assemble();
        smooth(ranks);
        if (rank == 0)
            solve();
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
