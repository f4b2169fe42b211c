/* Ranks with a planted fault. They print how long they waited, by their own timers. */

#include "common.h"

#define STEPS 4

static int rank;
static double waited_s;

static __attribute__((noinline)) void uneven(void)
{
    BURN(0.12);
}

static __attribute__((noinline)) void even(void)
{
    BURN(0.06);
}

/* The message holds the moment at which it was sent. */
static void hand_over(int from, int to, void (*await)(int from))
{
    if (rank != from && rank != to)
        return;
    double entered = now();
    double sent = entered;
    if (rank == from) {
        MPI_Ssend(&sent, 1, MPI_DOUBLE, to, 0, WORLD);
        return;
    }
    await(from);
    MPI_Recv(&sent, 1, MPI_DOUBLE, from, 0, WORLD, MPI_STATUS_IGNORE);
    waited_s += sent > entered ? sent - entered : 0;
}

static void by_probe(int from)
{
    MPI_Probe(from, 0, WORLD, MPI_STATUS_IGNORE);
}

static void by_polling(int from)
{
    for (int found = 0; !found;)
        MPI_Iprobe(from, 0, WORLD, &found, MPI_STATUS_IGNORE);
}

static void take_turns(void)
{
    for (int step = 0; step < STEPS; step++) {
        if (rank == step % 2)
            uneven();
        even();
        hand_over(step % 2, 1 - step % 2, step < 2 ? by_probe : by_polling);
    }
}

/* Rank 1 computes for a while, but only ever waits for the sleep of rank 0. */
static void work_off_the_path(void)
{
    double started = now();
    if (rank == 1)
        uneven();
    else
        rest(0.8);
    if (rank == 0)
        printf("rested %.6f\n", now() - started);
    hand_over(0, 1, by_probe);
}

/* The delay travels down a pipeline of all ranks. */
static void start_a_child(void)
{
    if (rank == 0)
        REQUIRE(system("sleep 0.5") == 0); // NOLINT(cert-env33-c): this is the planted fault.
    for (int from = 0; from + 1 < size_of(WORLD); from++)
        hand_over(from, from + 1, by_probe);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    rank = rank_in(WORLD);
    MPI_Barrier(WORLD);
    play(
        (struct scenario[]){
            {"turns", take_turns}, {"aside", work_off_the_path}, {"child", start_a_child}, {0}},
        argv[1]);
    printf("waited %.6f\n", waited_s);
    return MPI_Finalize();
}
