/* Measures what a preloaded tool adds to each MPI call, in four loops on two ranks.
 *
 * Slices that call MPI through the tool, through the floor, and by libmpi's own symbols take turns,
 * so that the machine's noise hits all alike. Usage: loops FLOOR_LIBRARY ROUNDS
 * Prints a line for each round of each loop: the loop's name, and the nanoseconds per call of the
 * bare, the floor's and the tool's slice. */

#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "libmpi.h"

/* Long enough for every slice to include its share of a tool's flushes. */
#ifndef CALLS_PER_SLICE
#define CALLS_PER_SLICE 92160
#endif

enum {
    WAYS = 3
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

static void *function_in(void *floor, const char *name)
{
    char symbol[32];
    snprintf(symbol, sizeof symbol, "PMPI_%s", name);
    void *bare = libmpi_function(symbol);
    if (!floor)
        return bare;
    snprintf(symbol, sizeof symbol, "bare_%s", name);
    *(void **)dlsym(floor, symbol) = bare;
    snprintf(symbol, sizeof symbol, "floor_%s", name);
    return dlsym(floor, symbol);
}

/* Without a floor, libmpi's own functions. */
static struct library library_in(void *floor)
{
    return (struct library){
        function_in(floor, "Send"),      function_in(floor, "Recv"),  function_in(floor, "Iprobe"),
        function_in(floor, "Allreduce"), function_in(floor, "Irecv"), function_in(floor, "Wait"),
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

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(const struct library *);
    } loops[] = {{"Ping-pong", ping_pong},
                 {"Iprobe", probe},
                 {"Allreduce", allreduce},
                 {"To-self", to_self}};
    int ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    void *floor = argc == 3 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (ranks != 2 || !floor) {
        fprintf(stderr, "usage, on 2 ranks: loops FLOOR_LIBRARY ROUNDS\n");
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }

    const long rounds = strtol(argv[2], NULL, 10);
    const struct library ways[WAYS] = {
        library_in(NULL),
        library_in(floor),
        {MPI_Send, MPI_Recv, MPI_Iprobe, MPI_Allreduce, MPI_Irecv, MPI_Wait},
    };
    setvbuf(stdout, NULL, _IOFBF, 0);
    for (size_t loop = 0; loop < sizeof loops / sizeof loops[0]; loop++) {
        for (long round = 0; round < rounds; round++) {
            double ns[WAYS];
            for (long turn = round; turn < round + WAYS; turn++)
                ns[turn % WAYS] = ns_per_call(loops[loop].run, &ways[turn % WAYS]);
            if (rank == 0)
                printf("loop %s %.2f %.2f %.2f\n", loops[loop].name, ns[0], ns[1], ns[2]);
        }
    }
    MPI_Finalize();
    return 0;
}
