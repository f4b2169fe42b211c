/* A library that makes ten barriers, for which rank 0 waits, from wherever it is told to. */

#include "common.h"

int start(int argc, char **argv);

#ifdef COPIES_ADDRESS
static int (*volatile barrier)(MPI_Comm);
#else
static int (*volatile barrier)(MPI_Comm) = MPI_Barrier;
#endif

static void barriers(void)
{
    int rank;
    MPI_Comm_rank(WORLD, &rank);
    for (int i = 0; i < 10; i++) {
        rest(0.03 * rank);
        barrier(WORLD);
    }
}

int start(int argc, char **argv)
{
#ifndef OPENS_IN_CONSTRUCTOR
    MPI_Init(&argc, &argv);
#endif
    barriers();
    return MPI_Finalize();
}

__attribute__((constructor)) static void construct(void)
{
#ifdef OPENS_IN_CONSTRUCTOR
    MPI_Init(NULL, NULL);
#endif
#ifdef COPIES_ADDRESS
    barrier = MPI_Barrier; /* Before the profiler's constructor, which cannot know of the copy. */
#endif
}
