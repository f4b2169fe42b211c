/* Threads for the timelines: uneven regions, many tiny ones, tasks, and a plain thread. With an
 * argument, it then hangs in the way that this names. */

#include <omp.h>
#include <pthread.h>
#include <unistd.h>

#include "common.h"

#define STEPS 3
#define TINY_CALLS 3000 /* On any host, enough for the region around them to be traced. */
#define STEP_S 0.03

static __attribute__((noinline)) void uneven(void)
{
#pragma omp parallel num_threads(2) // the uneven region
    rest(omp_get_thread_num() ? 2 * STEP_S : STEP_S / 3);
}

static __attribute__((noinline)) void tiny(void)
{
    static volatile int sink;
#pragma omp parallel num_threads(2)
    for (int i = 0; i < TINY_CALLS; i++) {
#pragma omp critical
        sink = i;
    }
}

static __attribute__((noinline)) void tasks(void)
{
#pragma omp parallel num_threads(2)
#pragma omp single
    for (int i = 0; i < 2; i++) {
#pragma omp task // the task
        rest(STEP_S / 3);
    }
}

static void *help(void *for_ever)
{
    do
        rest(STEP_S);
    while (for_ever);
    return NULL;
}

static void join_helper(void *for_ever)
{
    pthread_t helper;
    pthread_create(&helper, NULL, help, for_ever);
    pthread_join(helper, NULL); // joins
}

int main(int count, char **arguments)
{
    int provided;
    MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &provided);
    for (int step = 0; step < STEPS; step++) {
        uneven();
        rest(STEP_S / 3);
        MPI_Barrier(WORLD);
    }
    tiny();
    tasks();
    join_helper(NULL);
    if (count > 1 && rank_in(WORLD) == 0)
        join_helper(&count);
#pragma omp parallel num_threads(2) if (count > 1) // the last region
    while (omp_get_thread_num() == 1)
        pause();
    return MPI_Finalize();
}
