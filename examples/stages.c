/* Annotations in C.
 *
 *     mpicc stages.c $(pkg-config --cflags --libs mpiprof) -o stages
 *     mpirun -n 2 mpiprof run ./stages */

#include <mpi.h>
#include <mpiprof.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    mpiprof_handle relax = mpiprof_region("relax");
    double residual = 1;
    for (int step = 0; step < 10; step++) {
        mpiprof_phase("step");
        for (int sweep = 0; sweep < 100; sweep++) {
            mpiprof_enter(relax);
            residual *= 0.99;
            mpiprof_leave(relax);
        }
        mpiprof_begin("reduce");
        MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        mpiprof_end("reduce");
        mpiprof_value("residual", residual);
    }
    mpiprof_note("converged");
    MPI_Finalize();
    return 0;
}
