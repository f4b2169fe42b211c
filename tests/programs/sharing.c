/* With -DMOCK, a layer of MPI whose standard sends are complete at once and all have one handle,
 * as those of Open MPI over UCX do. Otherwise a program in which two ranks exchange messages.
 * Usage: sharing single|multiple all|each|polled|freed */

#include <mpi.h>
#include <string.h>

#ifdef MOCK

/* An inactive persistent request is complete for every call that asks, and stays. */
static MPI_Request shared = MPI_REQUEST_NULL;

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    if (shared == MPI_REQUEST_NULL)
        PMPI_Recv_init(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF, &shared);
    *request = shared;
    return PMPI_Send(buf, count, datatype, dest, tag, comm);
}

int MPI_Request_free(MPI_Request *request)
{
    if (*request != shared)
        return PMPI_Request_free(request);
    *request = MPI_REQUEST_NULL;
    return MPI_SUCCESS;
}

#else

enum {
    STEPS = 25,
    WIDTH = 4,
};

static void exchange(int peer, const char *ending)
{
    const int out[WIDTH] = {0};
    int in[WIDTH];
    int done;
    MPI_Request requests[2 * WIDTH];
    MPI_Request *sends = requests + WIDTH;
    for (int i = 0; i < WIDTH; i++)
        MPI_Irecv(&in[i], 1, MPI_INT, peer, i, MPI_COMM_WORLD, &requests[i]);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < WIDTH; i++) {
        MPI_Isend(&out[i], 1, MPI_INT, peer, i, MPI_COMM_WORLD, &sends[i]);
        /* The last receive is still open, so this frees nothing. */
        if (strcmp(ending, "polled") == 0 && i < WIDTH - 1) {
            MPI_Testall(WIDTH + i + 1, requests, &done, MPI_STATUSES_IGNORE);
            MPI_Barrier(MPI_COMM_WORLD);
        }
    }
    const int one_by_one = strcmp(ending, "each") == 0 || strcmp(ending, "freed") == 0;
    for (int i = 0; one_by_one && i < WIDTH; i++) {
        if (strcmp(ending, "freed") == 0)
            MPI_Request_free(&sends[i]);
        else
            MPI_Wait(&sends[i], MPI_STATUS_IGNORE);
    }
    MPI_Waitall(one_by_one ? WIDTH : 2 * WIDTH, requests, MPI_STATUSES_IGNORE);
}

int main(int argc, char **argv)
{
    int level = strcmp(argv[1], "multiple") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    int rank;
    MPI_Init_thread(&argc, &argv, level, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < STEPS; step++)
        exchange(1 - rank, argv[2]);
    return MPI_Finalize();
}

#endif
