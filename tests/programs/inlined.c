/* Works and calls MPI in functions that exist only in the debug information, and in an OpenMP
 * region. */

#include "common.h"

#define INLINED static inline __attribute__((always_inline))

static volatile int sink;

INLINED void work(void) // defines work
{
    BURN(0.1);
}

INLINED void meet(void)
{
    MPI_Barrier(WORLD); // meets
    sink++;
}

static __attribute__((noinline)) void share_work(void)
{
    sink++;
#ifdef _OPENMP
#pragma omp parallel num_threads(2) // the region
    BURN(0.1);
#endif
}

int main(int count, char **arguments)
{
    MPI_Init(&count, &arguments);
    work();
    meet();
    share_work();
    MPI_Finalize();
}
