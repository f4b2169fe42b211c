/* On each of two ranks a worker, the main thread, talks only to a communication thread. Rank 0's
 * worker computes and then sends; rank 1's waits, asleep or, with "spin", on the CPU. */

#include <mpiprof.h>
#include <pthread.h>
#include <semaphore.h>

#include "common.h"

#define ITEMS 3

static int rank;
static int spins;
static sem_t queue;
static double handed_s[ITEMS];

static __attribute__((noinline)) void produce(double seconds)
{
    BURN(seconds);
}

static void push(const char *name, int item)
{
    mpiprof_hand_off(name, (uint64_t)item);
    sem_post(&queue);
}

static void pop(const char *name, int item)
{
    if (spins)
        mpiprof_await();
    while (spins ? sem_trywait(&queue) : sem_wait(&queue))
        continue;
    mpiprof_pick_up(name, (uint64_t)item);
}

static void *communicate(void *unused)
{
    mpiprof_relay_thread();
    for (int item = 0; item < ITEMS; item++) {
        if (rank == 0) {
            pop("outgoing", item);
            MPI_Send(&handed_s[item], 1, MPI_DOUBLE, 1, 0, WORLD);
            continue;
        }
        for (int found = 0; !found;)
            MPI_Iprobe(0, 0, WORLD, &found, MPI_STATUS_IGNORE);
        MPI_Recv(&handed_s[item], 1, MPI_DOUBLE, 0, 0, WORLD, MPI_STATUS_IGNORE);
        push("incoming", item);
    }
    return unused;
}

int main(int argc, char **argv)
{
    int level;
    pthread_t thread;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
    rank = rank_in(WORLD);
    spins = strcmp(argv[1], "spin") == 0;
    MPI_Barrier(WORLD);
    REQUIRE(sem_init(&queue, 0, 0) == 0 && pthread_create(&thread, NULL, communicate, NULL) == 0);
    for (int item = 0; item < ITEMS; item++) {
        const double start = now();
        if (rank == 0) {
            mpiprof_begin("produce");
            produce(0.15);
            mpiprof_end("produce");
            printf("produced %.6f\n", now() - start);
            handed_s[item] = now();
            push("outgoing", item);
        } else {
            pop("incoming", item);
            printf("waited %.6f\n", now() - start);
            printf("unproduced %.6f\n", handed_s[item] > start ? handed_s[item] - start : 0);
        }
    }
    pthread_join(thread, NULL);
    return MPI_Finalize();
}
