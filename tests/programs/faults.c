/* Ranks with a planted fault. They print how long they waited, by their own timers. */

#include <sched.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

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

/* The pipe is full until a child wakes up to empty it. */
static void block_in_a_write(void)
{
    static char data[1 << 20];
    int ends[2];
    if (rank == 0) {
        REQUIRE(pipe(ends) == 0);
        if (fork() == 0) {
            close(ends[1]);
            rest(0.5);
            while (read(ends[0], data, sizeof data) > 0)
                continue;
            _exit(0);
        }
        double started = now();
        REQUIRE(write(ends[1], data, sizeof data) == sizeof data);
        printf("rested %.6f\n", now() - started);
        close(ends[1]);
    }
    hand_over(0, 1, by_probe);
}

/* Both ranks do the same work, but rank 0 shares its core. */
static void run_beside_hogs(void)
{
    pid_t hogs[7];
    const size_t count = rank ? 0 : sizeof hogs / sizeof *hogs;
    cpu_set_t core;
    CPU_ZERO(&core);
    CPU_SET(sched_getcpu(), &core);
    REQUIRE(rank || sched_setaffinity(0, sizeof core, &core) == 0);
    for (size_t i = 0; i < count; i++) {
        if ((hogs[i] = fork()) == 0) {
            BURN(2);
            _exit(0);
        }
        REQUIRE(hogs[i] > 0);
    }
    uneven();
    hand_over(0, 1, by_probe);
    for (size_t i = 0; i < count; i++)
        REQUIRE(kill(hogs[i], SIGKILL) == 0 && waitpid(hogs[i], NULL, 0) == hogs[i]);
}

static void by_polling_and_yielding(int from)
{
    for (int found = 0; !found; sched_yield())
        MPI_Iprobe(from, 0, WORLD, &found, MPI_STATUS_IGNORE);
}

__attribute__((noinline)) static void take_steps(int count)
{
    for (volatile int step = 0; step < count; step = step + 1)
        continue;
}

/* Processors differ widely in this, and the fastest trial is the least disturbed. */
static int steps_in(double seconds)
{
    enum {
        TRIALS = 20,
        TRIAL_STEPS = 20000
    };
    double min_s = 1;
    for (int trial = 0; trial < TRIALS; trial++) {
        const double start = now();
        take_steps(TRIAL_STEPS);
        const double taken_s = now() - start;
        min_s = taken_s < min_s ? taken_s : min_s;
    }
    return (int)(TRIAL_STEPS * seconds / min_s);
}

/* The gaps are too short to be judged one by one, and long enough to be work. */
static void by_working(int from)
{
    const int steps = steps_in(1.5e-6);
    for (int found = 0; !found;) {
        take_steps(steps);
        MPI_Iprobe(from, 0, WORLD, &found, MPI_STATUS_IGNORE);
    }
}

static void await_a_sleeper(void (*await)(int from))
{
    if (rank == 0)
        rest(0.6);
    hand_over(0, 1, await);
}

static void yield_between_polls(void)
{
    await_a_sleeper(by_polling_and_yielding);
}

static void work_between_polls(void)
{
    await_a_sleeper(by_working);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    rank = rank_in(WORLD);
    MPI_Barrier(WORLD);
    play((struct scenario[]){{"turns", take_turns},
                             {"aside", work_off_the_path},
                             {"child", start_a_child},
                             {"write", block_in_a_write},
                             {"hogs", run_beside_hogs},
                             {"yielding", yield_between_polls},
                             {"working", work_between_polls},
                             {0}},
         argv[1]);
    printf("waited %.6f\n", waited_s);
    return MPI_Finalize();
}
