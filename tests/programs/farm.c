/* Rank 0 hands out tasks, of which every other one lies in region "heavy". Arguments: how it looks
 * for requests (recv, probe, waitany), and the seconds that a heavy task sleeps. It prints how long
 * all of it took. */

#include <mpiprof.h>

#include "common.h"

#define TASKS 40
#define WORKERS 2
#define LIGHT_SECONDS 0.005

static int take_request(const char *way, MPI_Request *requests)
{
    MPI_Status status = {.MPI_SOURCE = MPI_ANY_SOURCE};
    int index;
    if (strcmp(way, "waitany") == 0) {
        MPI_Waitany(WORKERS, requests, &index, &status);
        return status.MPI_SOURCE;
    }
    if (strcmp(way, "probe") == 0)
        MPI_Probe(MPI_ANY_SOURCE, 0, WORLD, &status);
    MPI_Recv(NULL, 0, MPI_INT, status.MPI_SOURCE, 0, WORLD, &status);
    return status.MPI_SOURCE;
}

static void serve(const char *way)
{
    const int posts = strcmp(way, "waitany") == 0;
    MPI_Request requests[WORKERS];
    for (int worker = 1; posts && worker <= WORKERS; worker++)
        MPI_Irecv(NULL, 0, MPI_INT, worker, 0, WORLD, &requests[worker - 1]);
    for (int task = 0; task < TASKS + WORKERS; task++) {
        const int worker = take_request(way, requests);
        if (posts && task < TASKS)
            MPI_Irecv(NULL, 0, MPI_INT, worker, 0, WORLD, &requests[worker - 1]);
        MPI_Send(NULL, 0, MPI_INT, worker, task, WORLD);
    }
}

static void work(double heavy_seconds)
{
    for (;;) {
        MPI_Status status;
        MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
        MPI_Recv(NULL, 0, MPI_INT, 0, MPI_ANY_TAG, WORLD, &status);
        if (status.MPI_TAG >= TASKS)
            return;
        const char *region = status.MPI_TAG % 2 ? "light" : "heavy";
        mpiprof_begin(region);
        rest(status.MPI_TAG % 2 ? LIGHT_SECONDS : heavy_seconds);
        mpiprof_end(region);
    }
}

int main(int count, char **arguments)
{
    MPI_Init(&count, &arguments);
    REQUIRE(count == 3 && size_of(WORLD) == WORKERS + 1);
    const double start = now();
    if (rank_in(WORLD)) {
        work(strtod(arguments[2], NULL));
    } else {
        serve(arguments[1]);
        printf("elapsed %.6f\n", now() - start);
    }
    MPI_Finalize();
    return 0;
}
