/* thread_faults SCENARIO: two threads with one fault, or none. It prints its own timers. */

#include <omp.h>
#include <pthread.h>

#include "common.h"

#define STEPS 20
#define UNIT_S 0.005

static double worked_s[2];
static double planted_s[2];

/* Work goes by the clock, so that it takes as long whatever else the core does. */
#define WORK(name, sums)                                                                           \
    __attribute__((noinline)) static void name(int thread, double units)                           \
    {                                                                                              \
        const double start_s = now();                                                              \
        while (now() < start_s + units * UNIT_S)                                                   \
            for (int i = 0; i < 20000; i++)                                                        \
                __asm__ volatile("" : : "r"(#name));                                               \
        (sums)[thread] += now() - start_s;                                                         \
    }

WORK(innocent, worked_s)
WORK(planted, planted_s)

static void even_loop(double units)
{
#pragma omp parallel for schedule(static)
    for (int i = 0; i < 2; i++)
        innocent(omp_get_thread_num(), units);
}

static void none(void)
{
    even_loop(6);
}

static void uneven(void)
{
    even_loop(3);
#pragma omp parallel for schedule(static) /* mark: uneven */
    for (int i = 0; i < 4; i++)
        planted(omp_get_thread_num(), i);
}

static void serial(void)
{
    even_loop(4);
    planted(0, 3);
}

static void critical(void)
{
#pragma omp parallel
    {
        innocent(omp_get_thread_num(), 3);
#pragma omp critical /* mark: critical */
        planted(omp_get_thread_num(), 2);
    }
}

static void lock(void)
{
    omp_lock_t guard;
    omp_init_lock(&guard);
    even_loop(2);
#pragma omp parallel for
    for (int i = 0; i < 8; i++) {
        omp_set_lock(&guard); /* mark: lock */
        planted(omp_get_thread_num(), 0.5);
        omp_unset_lock(&guard);
    }
    omp_destroy_lock(&guard);
}

static void tasks(void)
{
    even_loop(3);
#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 3; i++) {
#pragma omp task
        planted(omp_get_thread_num(), i ? 0.25 : 4);
    }
}

static void tiny(void)
{
    static volatile double sums[2][16];
    for (const double start_s = now(); now() < start_s + 4 * UNIT_S;) {
#pragma omp parallel /* mark: tiny */
        sums[omp_get_thread_num()][0] += 1;
    }
}

static void *help(void *unused)
{
    planted(1, 4);
    return unused;
}

/* Rank 1 sleeps in a join, and rank 0 waits for it. */
static void joined(void)
{
    pthread_t thread;
    innocent(0, 2);
    if (rank_in(WORLD) == 1) {
        REQUIRE(pthread_create(&thread, NULL, help, NULL) == 0);
        REQUIRE(pthread_join(thread, NULL) == 0);
    }
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"none", none},         {"uneven", uneven}, {"serial", serial},
        {"critical", critical}, {"lock", lock},     {"tasks", tasks},
        {"tiny", tiny},         {"joined", joined}, {0}};
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0});
    omp_set_num_threads(2);
    const double start_s = now();
    for (int step = 0; step < STEPS; step++) {
        play(scenarios, argv[1]);
        MPI_Barrier(WORLD);
    }
    if (rank_in(WORLD) == size_of(WORLD) - 1)
        printf("{\"run\": %.6f, \"innocent\": %.6f, \"planted\": [%.6f, %.6f]}\n", now() - start_s,
               worked_s[0] + worked_s[1], planted_s[0], planted_s[1]);
    MPI_Finalize();
    return 0;
}
