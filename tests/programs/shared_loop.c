/* Two functions share a parallel loop, which is uneven for only one of them. It keeps time with
 * omp_get_wtime, and prints what that says. */

#include <omp.h>

#include "common.h"

#define STEPS 8
#define UNIT_S 0.015

/* Returns the time that both threads worked. */
__attribute__((noinline)) static double sweep(double first_units, double second_units)
{
    double worked_s = 0;
#pragma omp parallel for num_threads(2) reduction(+ : worked_s)
    for (int i = 0; i < 2; i++) {
        const double start_s = omp_get_wtime();
        const double end_s = start_s + UNIT_S * (i ? second_units : first_units);
        while (omp_get_wtime() < end_s)
            for (int k = 0; k < 4; k++)
                __asm__ volatile("" : : "r"(omp_get_max_threads()));
        worked_s += omp_get_wtime() - start_s;
    }
    return worked_s;
}

static double even_s, uneven_s;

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
    printf("even %f\nuneven %f\nrun %f\n", even_s, uneven_s, omp_get_wtime() - start_s);
    return MPI_Finalize();
}
