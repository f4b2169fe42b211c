/* Three ranks that do a little of all that the page of `mpiprof view` shows. With the argument
 * "abort", rank 0 ends the job while the others are in MPI_Waitall. */

#include <mpiprof.h>
#include <pthread.h>

#include "common.h"

#define RANKS 3
#define MARKUP "<img src=x onerror=\"alert(1)\"></script><!-- & \xff"

static int rank;

static __attribute__((noinline)) void crunch(double seconds)
{
    BURN(seconds);
}

static void relay(void)
{
    int token = 0;
    for (int lap = 0; lap < 3; lap++) {
        if (rank || lap)
            MPI_Recv(&token, 1, MPI_INT, MPI_ANY_SOURCE, 7, WORLD, MPI_STATUS_IGNORE); /* take */
        rest(0.01);
        if (rank < RANKS - 1 || lap < 2)
            MPI_Send(&token, 1, MPI_INT, (rank + 1) % RANKS, 7, WORLD); /* pass */
    }
}

static void exchange(void)
{
    static char data[2 * RANKS][1000];
    MPI_Request requests[2 * RANKS];
    rest(0.005 * rank);
    for (int peer = 0; peer < RANKS; peer++) {
        MPI_Irecv(data[peer], 1000, MPI_CHAR, peer, 0, WORLD, &requests[peer]);
        MPI_Isend(data[RANKS + peer], 1000, MPI_CHAR, peer, 0, WORLD, &requests[RANKS + peer]);
    }
    MPI_Waitall(2 * RANKS, requests, MPI_STATUSES_IGNORE);
}

static void poll_for_rank_0(void)
{
    if (!rank) {
        rest(0.02);
        MPI_Send(NULL, 0, MPI_INT, 1, 1, WORLD);
    } else if (rank == 1) {
        for (int found = 0; !found; rest(0.002))
            MPI_Iprobe(0, 1, WORLD, &found, MPI_STATUS_IGNORE);
        MPI_Recv(NULL, 0, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE);
    }
}

static void *pass_on(void *unused)
{
    MPI_Send(NULL, 0, MPI_INT, (rank + 1) % RANKS, 2, WORLD);
    MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 2, WORLD, MPI_STATUS_IGNORE);
    return unused;
}

static void recur_and_cross(void)
{
    mpiprof_begin("recursive");
    mpiprof_begin("recursive");
    mpiprof_begin("crossing");
    rest(0.002);
    mpiprof_end("recursive");
    mpiprof_end("recursive");
    rest(0.002);
    mpiprof_end("crossing");
}

int main(int count, char **arguments)
{
    int level;
    pthread_t helper;
    MPI_Init_thread(&count, &arguments, MPI_THREAD_SERIALIZED, &level);
    REQUIRE(size_of(WORLD) == RANKS);
    rank = rank_in(WORLD);
    MPI_Comm_set_name(WORLD, MARKUP);
    mpiprof_begin("whole");
    mpiprof_begin(MARKUP);
    relay();
    mpiprof_end(MARKUP);
    if (count > 1 && !rank) {
        rest(1.5);
        MPI_Abort(WORLD, 3);
    }
    for (int step = 0; step < 2; step++) {
        exchange();
        mpiprof_begin("solve");
        crunch(rank == 2 ? 0.15 : 0.02);
        mpiprof_end("solve");
        MPI_Allreduce(MPI_IN_PLACE, &level, 1, MPI_INT, MPI_MAX, WORLD); /* meet */
    }
    poll_for_rank_0();
    REQUIRE(pthread_create(&helper, NULL, pass_on, NULL) == 0 && pthread_join(helper, NULL) == 0);
    MPI_Bcast(&level, 1, MPI_INT, 1, WORLD);
    recur_and_cross();
    mpiprof_end("whole");
    MPI_Finalize();
    return 0;
}
