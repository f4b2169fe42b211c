/* Measures what a preloaded tool adds to each MPI call, in loops on two ranks.
 *
 * Slices that call MPI through the tool, through the floor, and by libmpi's own symbols take turns,
 * so that the machine's noise hits all alike. Usage: loops FLOOR_LIBRARY ROUNDS STYLE
 * Prints a line for each round of each loop: the loop's name, and the nanoseconds per call of the
 * bare, the floor's and the tool's slice. In the style "fortran", the last goes through the Fortran
 * bindings. One rank runs only the loops that need no other. */

#include "loops.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <time.h>

#include "libmpi.h"

enum {
    WAYS = 3,
    NEIGHBOURS = 26,
    FACES = 6,
    EDGES = 12,
    SIDE = 16,
};

static int rank, ranks;
static bool uses_wildcards;

static int source(int peer)
{
    return uses_wildcards ? MPI_ANY_SOURCE : peer;
}

static int tag(int sent)
{
    return uses_wildcards ? MPI_ANY_TAG : sent;
}

static void ping_pong(const struct way *mpi)
{
    double ball = 0;
    for (int i = 0; i < CALLS_PER_SLICE / 2; i++) {
        if (rank == 0)
            mpi->Send(&ball, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
        mpi->Recv(&ball, 1, MPI_DOUBLE, source(1 - rank), tag(0), MPI_COMM_WORLD,
                  MPI_STATUS_IGNORE);
        if (rank == 1)
            mpi->Send(&ball, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    }
}

static void probe(const struct way *mpi)
{
    int found;
    for (int i = 0; i < CALLS_PER_SLICE; i++)
        mpi->Iprobe(source(ranks - 1 - rank), tag(1), MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

static void allreduce(const struct way *mpi)
{
    double one = 1;
    double sum;
    for (int i = 0; i < CALLS_PER_SLICE; i++)
        mpi->Allreduce(&one, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void to_self(const struct way *mpi)
{
    double out = 1;
    double in;
    MPI_Request request;
    for (int i = 0; i < CALLS_PER_SLICE / 3; i++) {
        mpi->Irecv(&in, 1, MPI_DOUBLE, source(rank), tag(2), MPI_COMM_WORLD, &request);
        mpi->Send(&out, 1, MPI_DOUBLE, rank, 2, MPI_COMM_WORLD);
        mpi->Wait(&request, MPI_STATUS_IGNORE);
    }
}

/* The faces, edges and corners of a cube, which all have the other rank as their neighbour. */
static void halo(const struct way *mpi)
{
    static double in[NEIGHBOURS][SIDE * SIDE];
    static double out[NEIGHBOURS][SIDE * SIDE];
    MPI_Request requests[2 * NEIGHBOURS];
    const int peer = ranks - 1 - rank;
    for (int i = 0; i < CALLS_PER_SLICE / (2 * NEIGHBOURS + 1); i++) {
        for (int n = 0; n < NEIGHBOURS; n++)
            mpi->Irecv(in[n], SIDE * SIDE, MPI_DOUBLE, peer, n, MPI_COMM_WORLD, &requests[n]);
        for (int n = 0; n < NEIGHBOURS; n++) {
            const int count = n < FACES ? SIDE * SIDE : n < FACES + EDGES ? SIDE : 1;
            mpi->Isend(out[n], count, MPI_DOUBLE, peer, n, MPI_COMM_WORLD,
                       &requests[NEIGHBOURS + n]);
        }
        mpi->Waitall(2 * NEIGHBOURS, requests, MPI_STATUSES_IGNORE);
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
static struct way way_through(void *floor)
{
#define FOUND(name) function_in(floor, #name),
    return (struct way){EACH_FUNCTION(FOUND)};
}

static double ns_per_call(void (*loop)(const struct way *), const struct way *mpi)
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

static const struct loop {
    const char *name;
    void (*run)(const struct way *);
    const char *styles;
    int min_ranks;
} loops[] = {
    {"Ping-pong", ping_pong, "plain fortran wildcards multiple", 2},
    {"Iprobe", probe, "plain fortran wildcards multiple", 1},
    {"Allreduce", allreduce, "plain fortran multiple", 1},
    {"To-self", to_self, "plain fortran wildcards multiple", 1},
    {"Halo", halo, "halo", 1},
};

static void measure(const struct loop *loop, const struct way *ways, long rounds)
{
    for (long round = 0; round < rounds; round++) {
        double ns[WAYS];
        for (long turn = round; turn < round + WAYS; turn++)
            ns[turn % WAYS] = ns_per_call(loop->run, &ways[turn % WAYS]);
        if (rank == 0)
            printf("loop %s %.2f %.2f %.2f\n", loop->name, ns[0], ns[1], ns[2]);
    }
}

int main(int argc, char **argv)
{
    const char *style = argc == 4 ? argv[3] : "";
    MPI_Init_thread(&argc, &argv,
                    strcmp(style, "multiple") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                    &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    void *floor = *style ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (ranks > 2 || !floor) {
        fprintf(stderr, "usage, on 2 ranks: loops FLOOR_LIBRARY ROUNDS STYLE\n");
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }

#define USUAL(name) MPI_##name,
    const struct way ways[WAYS] = {
        way_through(NULL),
        way_through(floor),
        strcmp(style, "fortran") == 0 ? fortran_way : (struct way){EACH_FUNCTION(USUAL)},
    };
    fortran_way_open();
    uses_wildcards = strcmp(style, "wildcards") == 0;
    setvbuf(stdout, NULL, _IOFBF, 0);
    for (const struct loop *loop = loops; loop < loops + sizeof loops / sizeof *loops; loop++)
        if (ranks >= loop->min_ranks && strstr(loop->styles, style))
            measure(loop, ways, strtol(argv[2], NULL, 10));
    MPI_Finalize();
    return 0;
}
