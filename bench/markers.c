/* Measures a begin and end pair against two recorded MPI calls, in slices that take turns.
 *
 * The calls are the cheapest that mpiprof records one by one, less what libmpi itself takes for
 * them. Usage, on one rank: markers [SLICES]
 * Prints each loop's nanoseconds per pair, and fails if a pair of markers costs more. */

#include <dlfcn.h>
#include <mpi.h>
#include <mpiprof.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "libmpi.h"

enum {
    PAIRS_PER_SLICE = 49152, /* Enough to include a share of compressing and writing. */
    MAX_SLICES = 1000
};

static __typeof__(MPI_Send) *bare_send;
static __typeof__(MPI_Recv) *bare_receive;

static void exchange(__typeof__(MPI_Send) *send, __typeof__(MPI_Recv) *receive)
{
    double item = 0;
    for (int i = 0; i < PAIRS_PER_SLICE; i++) {
        send(&item, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
        receive(&item, 1, MPI_DOUBLE, MPI_PROC_NULL, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static void bare_calls(void)
{
    exchange(bare_send, bare_receive);
}

static void recorded_calls(void)
{
    exchange(MPI_Send, MPI_Recv);
}

static void by_name(void)
{
    for (int i = 0; i < PAIRS_PER_SLICE; i++) {
        mpiprof_begin("Deduplication_stage");
        mpiprof_end("Deduplication_stage");
    }
}

static void by_handle(void)
{
    mpiprof_handle region = mpiprof_region("Alignment_stage");
    for (int i = 0; i < PAIRS_PER_SLICE; i++) {
        mpiprof_enter(region);
        mpiprof_leave(region);
    }
}

/* All of the recording is done by the calling thread, so other jobs need not spoil the figures. */
static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int rising(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv)
{
    enum {
        BARE,
        RECORDED,
        BY_NAME,
        BY_HANDLE,
        LOOPS
    };
    static void (*const loops[LOOPS])(void) = {bare_calls, recorded_calls, by_name, by_handle};
    static double ns[LOOPS][MAX_SLICES];
    MPI_Init(&argc, &argv);
    const int slices = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 101;
    bare_send = libmpi_function("PMPI_Send");
    bare_receive = libmpi_function("PMPI_Recv");
    if (slices < 1 || slices > MAX_SLICES || !mpiprof_folder()) {
        fprintf(stderr, "markers: needs a recording, and from 1 to %d slices\n", MAX_SLICES);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }

    for (int slice = 0; slice < slices; slice++) {
        for (int loop = 0; loop < LOOPS; loop++) {
            const double start_s = cpu_seconds();
            loops[loop]();
            ns[loop][slice] = (cpu_seconds() - start_s) * 1e9 / PAIRS_PER_SLICE;
        }
    }
    double medians[LOOPS];
    for (int loop = 0; loop < LOOPS; loop++) {
        qsort(ns[loop], (size_t)slices, sizeof(double), rising);
        medians[loop] = ns[loop][slices / 2];
    }
    const double added_ns = medians[RECORDED] - medians[BARE];
    printf("added to two MPI calls %6.1f ns\n", added_ns);
    printf("a pair by name         %6.1f ns  %.2f\n", medians[BY_NAME],
           medians[BY_NAME] / added_ns);
    printf("a pair by handle       %6.1f ns  %.2f\n", medians[BY_HANDLE],
           medians[BY_HANDLE] / added_ns);
    MPI_Finalize();
    return medians[BY_NAME] <= added_ns && medians[BY_HANDLE] <= added_ns ? 0 : EXIT_FAILURE;
}
