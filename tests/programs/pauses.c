/* Ranks that pause at different moments. In "ring", each message is as many bytes as its place in
 * its channel, and each rank prints the places of those that it sent and took while recording. */

#include <mpiprof.h>
#include <signal.h>
#include <stdint.h>

#include "common.h"

static int rank;
static int ranks;
static char **words;

static int toss(uint64_t *state, int one_in)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (*state >> 33) % (uint64_t)one_in == 0;
}

static int maybe_switch(uint64_t *state, int recording)
{
    if (!toss(state, 9))
        return recording;
    if (rank % 2)
        MPI_Pcontrol(!recording);
    else
        (recording ? mpiprof_pause : mpiprof_resume)();
    return !recording;
}

static void ring(void)
{
    static char data[2][8192];
    uint64_t state = strtoull(words[2], NULL, 10) + (uint64_t)rank;
    int recording = 1;
    for (int place = 1; place <= 6000; place++) {
        MPI_Request request;
        MPI_Irecv(data[0], sizeof data[0], MPI_BYTE, MPI_ANY_SOURCE, 0, WORLD, &request);
        if ((recording = maybe_switch(&state, recording)))
            printf("sent%d %d\n", rank, place);
        MPI_Send(data[1], place, MPI_BYTE, (rank + 1) % ranks, 0, WORLD);
        if ((recording = maybe_switch(&state, recording)))
            printf("taken%d %d\n", rank, place);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        if (place % 100 == 0)
            MPI_Barrier(WORLD);
    }
}

static __attribute__((noinline)) void warm_up(void)
{
    BURN(0.2);
}

static __attribute__((noinline)) void measured(void)
{
    BURN(rank ? 0.05 : 0.2);
}

/* Expects to start paused. */
static void skip_the_start(void)
{
    mpiprof_begin("all");
    mpiprof_begin("warm-up");
    warm_up();
    MPI_Allreduce(MPI_IN_PLACE, &(int){0}, 1, MPI_INT, MPI_SUM, WORLD);
    mpiprof_end("warm-up");
    mpiprof_resume();
    const double start = now();
    measured();
    const double computed = now();
    MPI_Barrier(WORLD);
    mpiprof_pause();
    printf("recorded %.6f\ncomputed %.6f\n", now() - start, computed - start);
    warm_up();
    mpiprof_end("all");
}

static void many_calls(void)
{
    for (int i = 0; i < 300000; i++)
        MPI_Sendrecv(NULL, 0, MPI_INT, rank, 0, NULL, 0, MPI_INT, rank, 0, WORLD,
                     MPI_STATUS_IGNORE);
}

static void steady(void)
{
    for (int step = 0; step < 100; step++) {
        mpiprof_begin("step");
        rest(0.01);
        mpiprof_end("step");
        MPI_Sendrecv(NULL, 0, MPI_INT, !rank, 0, NULL, 0, MPI_INT, !rank, 0, WORLD,
                     MPI_STATUS_IGNORE);
    }
}

static void flush_and_die(void)
{
    mpiprof_note("last words");
    MPI_Pcontrol(2);
    raise(SIGKILL);
}

int main(int argc, char **argv)
{
    char name[32];
    words = argv;
    MPI_Init(&argc, &argv);
    rank = rank_in(WORLD);
    ranks = size_of(WORLD);
    snprintf(name, sizeof name, "printed.%d", rank);
    REQUIRE(freopen(name, "w", stdout));
    play((struct scenario[]){{"ring", ring},
                             {"skip", skip_the_start},
                             {"many", many_calls},
                             {"steady", steady},
                             {"flush", flush_and_die},
                             {0}},
         argv[1]);
    return MPI_Finalize();
}
