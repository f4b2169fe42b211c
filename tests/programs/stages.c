/* Two ranks that work and then meet, twice over. Arguments: how they meet (barrier, poll), the
 * seconds that rank 0 sleeps in region "first" and rank 1 in "second", and the seconds that rank 0
 * computes in crunch(). Rank 0 prints how long all of it took, and its time in crunch(). */

#include <mpiprof.h>

#include "common.h"

static __attribute__((noinline)) double crunch(double seconds)
{
    double start = now();
    BURN(seconds);
    return now() - start;
}

static void meet_by_polling(int rank)
{
    MPI_Request request;
    MPI_Irecv(NULL, 0, MPI_INT, !rank, 0, WORLD, &request);
    MPI_Send(NULL, 0, MPI_INT, !rank, 0, WORLD);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done;)
        rest(0.001);
}

int main(int count, char **arguments)
{
    MPI_Init(&count, &arguments);
    REQUIRE(count == 5 && size_of(WORLD) == 2);
    const int rank = rank_in(WORLD);
    const char *region = rank ? "second" : "first";
    double crunch_seconds = 0;
    MPI_Barrier(WORLD);
    const double start = now();
    for (int step = 0; step < 2; step++) {
        mpiprof_begin(region);
        rest(strtod(arguments[2 + rank], NULL));
        mpiprof_end(region);
        if (!rank)
            crunch_seconds += crunch(strtod(arguments[4], NULL));
        if (strcmp(arguments[1], "poll") == 0)
            meet_by_polling(rank);
        else
            MPI_Barrier(WORLD);
    }
    if (!rank)
        printf("elapsed %.6f\ncrunch %.6f\n", now() - start, crunch_seconds);
    MPI_Finalize();
    return 0;
}
