/* Measures what a preloaded tool adds to each MPI call, in four loops on two ranks.
 *
 * Slices that call MPI through the tool alternate with slices that call libmpi's own symbols, so
 * that the machine's noise hits both alike. Usage: loops [PAIRS_OF_SLICES]
 * Prints, for each loop: its name, the bare time per call, and the time added, in nanoseconds. */

#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "libmpi.h"

/* Long enough for every slice to include its share of a tool's flushes. */
enum {
    CALLS_PER_SLICE = 98304,
    MOST_PAIRS = 1000
};

struct library {
    __typeof__(MPI_Send) *send;
    __typeof__(MPI_Recv) *receive;
    __typeof__(MPI_Iprobe) *probe;
    __typeof__(MPI_Allreduce) *allreduce;
    __typeof__(MPI_Irecv) *post;
    __typeof__(MPI_Wait) *wait;
};

static int rank;

static void ping_pong(const struct library *mpi)
{
    double ball = 0;
    for (int i = 0; i < CALLS_PER_SLICE / 2; i++) {
        if (rank == 0)
            mpi->send(&ball, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
        mpi->receive(&ball, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank == 1)
            mpi->send(&ball, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    }
}

static void probe(const struct library *mpi)
{
    int found;
    for (int i = 0; i < CALLS_PER_SLICE; i++)
        mpi->probe(1 - rank, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

static void allreduce(const struct library *mpi)
{
    double one = 1;
    double sum;
    for (int i = 0; i < CALLS_PER_SLICE; i++)
        mpi->allreduce(&one, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void to_self(const struct library *mpi)
{
    double out = 1;
    double in;
    MPI_Request request;
    for (int i = 0; i < CALLS_PER_SLICE / 3; i++) {
        mpi->post(&in, 1, MPI_DOUBLE, rank, 2, MPI_COMM_WORLD, &request);
        mpi->send(&out, 1, MPI_DOUBLE, rank, 2, MPI_COMM_WORLD);
        mpi->wait(&request, MPI_STATUS_IGNORE);
    }
}

static struct library libmpi(void)
{
    void *handle = libmpi_handle();
    return (struct library){
        dlsym(handle, "PMPI_Send"),      dlsym(handle, "PMPI_Recv"),  dlsym(handle, "PMPI_Iprobe"),
        dlsym(handle, "PMPI_Allreduce"), dlsym(handle, "PMPI_Irecv"), dlsym(handle, "PMPI_Wait"),
    };
}

static double ns_per_call(void (*loop)(const struct library *), const struct library *mpi)
{
    struct timespec start;
    struct timespec end;
    MPI_Barrier(MPI_COMM_WORLD);
    clock_gettime(CLOCK_MONOTONIC, &start);
    loop(mpi);
    clock_gettime(CLOCK_MONOTONIC, &end);
    return ((double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec)) /
           CALLS_PER_SLICE;
}

static int rising(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double mean_of_middle_half(double *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, rising);
    int skipped = count / 4;
    double sum = 0;
    for (int i = skipped; i < count - skipped; i++)
        sum += values[i];
    return sum / (count - 2 * skipped);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(const struct library *);
    } loops[] = {{"ping-pong", ping_pong},
                 {"Iprobe", probe},
                 {"Allreduce", allreduce},
                 {"to-self", to_self}};
    int ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int pairs = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 40;
    if (ranks != 2 || pairs < 1 || pairs > MOST_PAIRS) {
        fprintf(stderr, "loops: needs 2 ranks, and from 1 to %d pairs of slices\n", MOST_PAIRS);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }

    const struct library tool = {MPI_Send,      MPI_Recv,  MPI_Iprobe,
                                 MPI_Allreduce, MPI_Irecv, MPI_Wait};
    const struct library bare = libmpi();
    for (size_t loop = 0; loop < sizeof loops / sizeof loops[0]; loop++) {
        static double bare_ns[MOST_PAIRS];
        static double added_ns[MOST_PAIRS];
        for (int pair = 0; pair < pairs; pair++) {
            double first = ns_per_call(loops[loop].run, pair % 2 ? &tool : &bare);
            double second = ns_per_call(loops[loop].run, pair % 2 ? &bare : &tool);
            bare_ns[pair] = pair % 2 ? second : first;
            added_ns[pair] = pair % 2 ? first - second : second - first;
        }
        if (rank == 0)
            printf("loop %s %.1f %.1f\n", loops[loop].name, mean_of_middle_half(bare_ns, pairs),
                   mean_of_middle_half(added_ns, pairs));
    }
    MPI_Finalize();
    return 0;
}
