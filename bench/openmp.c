/* Times OpenMP's constructs with nothing in them, on two threads. After each slice it stops itself,
 * so that openmp.py can let a bare and a profiled process take turns on the same cores. */

#include <mpi.h>
#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#define REPEATS 4000

// NOLINTBEGIN(misc-unused-parameters): the checker does not read the directives.
static void regions(int threads)
{
    for (int i = 0; i < REPEATS; i++) {
#pragma omp parallel num_threads(threads)
        __asm__ volatile("");
    }
}

static void barriers(int threads)
{
#pragma omp parallel num_threads(threads)
    for (int i = 0; i < REPEATS; i++) {
#pragma omp barrier
    }
}

/* Each thread has its own. */
static void locks(int threads)
{
#pragma omp parallel num_threads(threads)
    {
        omp_lock_t lock;
        omp_init_lock(&lock);
        for (int i = 0; i < REPEATS; i++) {
            omp_set_lock(&lock);
            omp_unset_lock(&lock);
        }
        omp_destroy_lock(&lock);
    }
}

// NOLINTEND(misc-unused-parameters)

static void tasks(int threads)
{
#pragma omp parallel num_threads(threads)
    for (int i = 0; i < REPEATS / threads; i++) {
#pragma omp task
        __asm__ volatile("");
    }
}

static void time_loop(const char *name, void (*loop)(int), int threads)
{
    const double start = omp_get_wtime();
    loop(threads);
    printf("%s %.1f\n", name, (omp_get_wtime() - start) * 1e9 / REPEATS);
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    for (long slice = strtol(argv[1], NULL, 10); slice > 0; slice--) {
        raise(SIGSTOP);
        barriers(2); /* The worker wakes up. */
        time_loop("Region", regions, 2);
        time_loop("Barrier", barriers, 2);
        time_loop("Task", tasks, 2);
        time_loop("Lock", locks, 2);
        time_loop("Alone", regions, 1);
    }
    raise(SIGSTOP);
    MPI_Finalize();
    return 0;
}
