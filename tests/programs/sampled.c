/* Spends known amounts of CPU time in known functions. Usage: sampled SCENARIO */

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <mpiprof.h>

#include "common.h"

#define APART static __attribute__((noinline))

static inline __attribute__((always_inline)) void inlined_work(void){BURN(0.3)}

APART void heavy_work(void){BURN(0.6)}

APART void light_work(void){BURN(0.3)}

APART void caller(void)
{
    heavy_work();
    inlined_work();
    light_work();
    BURN(0.001)
}

APART void *late_thread(void *unused)
{
    BURN(0.4)
    return unused;
}

static pthread_barrier_t initialized;

APART void *early_thread(void *unused)
{
    pthread_barrier_wait(&initialized);
    heavy_work();
    BURN(0.001)
    return unused;
}

static void threads(void)
{
    pthread_t late;
    REQUIRE(pthread_create(&late, NULL, late_thread, NULL) == 0);
    pthread_barrier_wait(&initialized);
#pragma omp parallel num_threads(3)
    light_work();
    pthread_join(late, NULL);
}

/* It never leaves the C library for long enough to be sampled elsewhere. */
APART void *fill_memory(void *unused)
{
    static char bytes[8 << 20];
    void *(*volatile fill)(void *, int, size_t) = memset;
    for (int i = 0; i < 1000; i++)
        fill(bytes, i, sizeof bytes);
    return unused;
}

static void filling(void)
{
    pthread_t filler;
    REQUIRE(pthread_create(&filler, NULL, fill_memory, NULL) == 0);
    pthread_join(filler, NULL);
}

static void plugin(void)
{
    void *library = dlopen("./plugin.so", RTLD_NOW);
    REQUIRE(library);
    ((void (*)(double))dlsym(library, "plugin_work"))(0.3);
    dlclose(library);
}

static void sleeping(void)
{
    double slept = 0;
    for (int i = 0; i < 10; i++) {
        MPI_Barrier(WORLD); /* before the sleep */
        mpiprof_begin("output");
        slept -= now();
        rest(0.05);
        slept += now();
        mpiprof_end("output");
        MPI_Comm_rank(WORLD, &(int){0}); /* after the sleep */
        BURN(0.02)
    }
    printf("slept %.9f\n", slept);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {{"caller", caller},   {"threads", threads},
                                                {"plugin", plugin},   {"sleeping", sleeping},
                                                {"filling", filling}, {0}};
    REQUIRE(argc == 2);
    pthread_t early;
    int with_threads = strcmp(argv[1], "threads") == 0;
    pthread_barrier_init(&initialized, NULL, 2);
    REQUIRE(!with_threads || pthread_create(&early, NULL, early_thread, NULL) == 0);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &(int){0});
    play(scenarios, argv[1]);
    if (with_threads)
        pthread_join(early, NULL);
    MPI_Finalize();
    return 0;
}
