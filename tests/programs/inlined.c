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

int main(int count, char **arguments)
{
    MPI_Init(&count, &arguments);
    work();
    meet();
    MPI_Finalize();
}
