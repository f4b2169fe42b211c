// Annotations in C++.
//
//     mpicxx stages.cpp $(pkg-config --cflags mpiprof) -ldl -o stages
//     mpirun -n 2 mpiprof run ./stages

#include <mpi.h>
#include <mpiprof.hpp>

static void relax(double &residual)
{
    MPIPROF_FUNCTION();
    residual *= 0.99;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    double residual = 1;
    for (int step = 0; step < 10; step++) {
        mpiprof::phase("step");
        for (int sweep = 0; sweep < 100; sweep++)
            relax(residual);
        {
            MPIPROF_SCOPE("reduce");
            MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        }
        mpiprof::value("residual", residual);
    }
    mpiprof::note("converged");
    MPI_Finalize();
}
