/* An even OpenMP loop, with a reduction over the ranks after each step. */

#include "common.h"

int main(int count, char **arguments)
{
    int provided;
    MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &provided);
    for (int step = 0; step < 10; step++) {
#pragma omp parallel
        BURN(0.02);
        MPI_Barrier(WORLD);
    }
    return MPI_Finalize();
}
