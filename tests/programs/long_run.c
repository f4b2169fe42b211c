/* long_run SCENARIO LAPS: two ranks make more calls than a small size cap holds.
 *
 * Each message's size tells its lap. Rank 0 is briefly late at the start. Rank 1 writes a long
 * checkpoint once, in the middle. */

#include <mpiprof.h>
#include <pthread.h>
#include <signal.h>

#include "common.h"

#define SIZES 251

static int rank;
static long laps;

__attribute__((noinline)) static void set_up(void)
{
    BURN(0.05)
}

__attribute__((noinline)) static void checkpoint(void)
{
    BURN(0.8)
}

static void exchange(long lap, int peer, MPI_Comm communicator)
{
    char sent[SIZES] = {0};
    char received[SIZES];
    MPI_Request requests[2];
    MPI_Irecv(received, SIZES, MPI_CHAR, peer, 0, communicator, &requests[0]);
    MPI_Isend(sent, (int)(lap % SIZES), MPI_CHAR, peer, 0, communicator, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void wait_for_checkpoint(void)
{
    const double start = now();
    if (rank == 1)
        checkpoint();
    MPI_Barrier(WORLD); /* Ends the checkpoint. */
    if (rank == 0)
        printf("waited %f\n", now() - start);
    fflush(stdout);
}

static void finish(void)
{
    if (rank == 0)
        set_up();
    for (long lap = 0; lap < laps; lap++) {
        mpiprof_begin("step");
        exchange(lap, 1 - rank, WORLD);
        MPI_Allreduce(MPI_IN_PLACE, &(double){0}, 1, MPI_DOUBLE, MPI_SUM, WORLD);
        mpiprof_end("step");
        if (lap == laps / 2)
            wait_for_checkpoint();
    }
}

static void hang(void)
{
    finish();
    MPI_Recv(NULL, 0, MPI_CHAR, 1 - rank, 7, WORLD, MPI_STATUS_IGNORE);
}

static void die(void)
{
    finish();
    MPI_Barrier(WORLD);
    if (rank == 1)
        raise(SIGKILL);
    MPI_Recv(NULL, 0, MPI_CHAR, 1, 7, WORLD, MPI_STATUS_IGNORE);
}

static void *talk_to_self(void *communicator)
{
    for (long lap = 0; lap < laps; lap++)
        exchange(lap, 0, *(MPI_Comm *)communicator);
    return NULL;
}

static void threads(void)
{
    MPI_Comm communicators[2];
    pthread_t other;
    for (int i = 0; i < 2; i++)
        MPI_Comm_dup(MPI_COMM_SELF, &communicators[i]);
    REQUIRE(pthread_create(&other, NULL, talk_to_self, &communicators[1]) == 0);
    talk_to_self(&communicators[0]);
    pthread_join(other, NULL);
}

int main(int count, char **arguments)
{
    int provided;
    REQUIRE(count == 3);
    MPI_Init_thread(&count, &arguments,
                    strcmp(arguments[1], "threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                    &provided);
    rank = rank_in(WORLD);
    laps = strtol(arguments[2], NULL, 10);
    play(
        (struct scenario[]){
            {"finish", finish}, {"hang", hang}, {"die", die}, {"threads", threads}, {0}},
        arguments[1]);
    MPI_Finalize();
}
