/* A toy solver whose first rank gets more than its share of the cells. */

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include <mpiprof.h>

enum {
    STEPS = 200,
    CELLS = 20000,
    HALO = 512
};

static void relax(double *cells, int count)
{
    for (int i = 0; i < count; i++)
        for (int sweep = 0; sweep < 40; sweep++)
            cells[i] = 0.5 * (cells[i] + 2 / (1 + cells[i]));
}

static double norm(const double *cells, int count)
{
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += cells[i] * cells[i];
    return sum;
}

int main(int argc, char **argv)
{
    int rank;
    int ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    int count = rank == 0 ? 3 * CELLS : CELLS;
    double *cells = calloc((size_t)count, sizeof *cells);
    double total = 0;
    for (int step = 0; cells && step < STEPS; step++) {
        mpiprof_begin("halo");
        MPI_Sendrecv(cells + count - HALO, HALO, MPI_DOUBLE, (rank + 1) % ranks, 0, cells, HALO,
                     MPI_DOUBLE, (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        mpiprof_end("halo");

        mpiprof_begin("solve");
        relax(cells, count);
        mpiprof_end("solve");

        double own = norm(cells, count);
        MPI_Allreduce(&own, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    if (rank == 0)
        printf("norm %.1f\n", total);
    free(cells);
    MPI_Finalize();
    return 0;
}
