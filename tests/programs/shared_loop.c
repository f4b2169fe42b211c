/* Two functions share a parallel loop, which is uneven for only one of them. It keeps time with
 * omp_get_wtime, and prints what that says, and the CPU time. */

#include <omp.h>

#include "common.h"

#define STEPS 8
#define UNIT_S 0.015

static double worked_s, even_s, uneven_s;

/* Returns the CPU time of both threads. */
__attribute__((noinline)) static double sweep(double first_units, double second_units)
{
    double cpu_s = 0;
#pragma omp parallel for num_threads(2) reduction(+ : worked_s, cpu_s)
    for (int i = 0; i < 2; i++) {
        cpu_s -= seconds_on(CLOCK_THREAD_CPUTIME_ID);
        const double start_s = omp_get_wtime();
        const double end_s = start_s + UNIT_S * (i ? second_units : first_units);
        while (omp_get_wtime() < end_s)
            for (int k = 0; k < 4; k++)
                __asm__ volatile("" : : "r"(omp_get_max_threads()));
        worked_s += omp_get_wtime() - start_s;
        cpu_s += seconds_on(CLOCK_THREAD_CPUTIME_ID);
    }
    return cpu_s;
}

__attribute__((noinline)) static void even(void)
{
    even_s += sweep(3, 3);
}

__attribute__((noinline)) static void uneven(void)
{
    uneven_s += sweep(1, 4);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const double start_s = omp_get_wtime();
    for (int step = 0; step < STEPS; step++) {
        even();
        uneven();
    }
    printf("worked %f\nrun %f\n", worked_s, omp_get_wtime() - start_s);
    printf("even %f\nuneven %f\n", even_s, uneven_s);
    return MPI_Finalize();
}
