/* Asks for the critical path after each of several epochs. Ranks take turns to be on it, and a
 * message, a receive, a collective and a region are open across every query. Rank 0 prints the
 * answers, and each rank what its own timers say. */

#include <fcntl.h>
#include <mpiprof.h>
#include <unistd.h>

#include "common.h"

#define EPOCHS 4

static int rank;

static void work(const char *name, double seconds, int on_path)
{
    const double start = now();
    mpiprof_begin(name);
    rest(seconds);
    mpiprof_end(name);
    if (on_path)
        printf("timed_%s %.6f\n", name, now() - start);
}

static void print_answer(void)
{
    struct mpiprof_path_region regions[8];
    const int count = mpiprof_critical_path(regions, 8);
    printf("regions %d\n", count);
    for (int i = 0; rank == 0 && i < count; i++)
        printf("time_%s %.6f\ncount_%s %d\n", regions[i].name, regions[i].time_s, regions[i].name,
               (int)regions[i].count);
}

/* In each epoch rank 0 sends twice on one channel, and rank 1 takes the second only in the next. */
static void take_turns(void)
{
    MPI_Request receive = MPI_REQUEST_NULL;
    MPI_Request barrier = MPI_REQUEST_NULL;
    mpiprof_begin("outer");
    for (int epoch = 0; epoch < EPOCHS; epoch++) {
        if (rank == 0) {
            work("aside", 0.01, 0);
            if (epoch)
                MPI_Wait(&receive, MPI_STATUS_IGNORE);
            work("second", 0.1, 1);
            MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
            MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
            MPI_Irecv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &receive);
            MPI_Wait(&barrier, MPI_STATUS_IGNORE);
            MPI_Ibarrier(WORLD, &barrier);
        } else {
            if (epoch) {
                MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
                work("first", 0.15, 1);
                MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
                MPI_Ibarrier(WORLD, &barrier);
                MPI_Wait(&barrier, MPI_STATUS_IGNORE);
            }
            MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
            const double start = now();
            rest(0.1);
            printf("timed_outer %.6f\n", now() - start);
        }
        print_answer();
    }
    if (rank == 1) {
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
        MPI_Ibarrier(WORLD, &barrier);
    }
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    MPI_Wait(&barrier, MPI_STATUS_IGNORE);
    mpiprof_end("outer");
}

static long bytes_read(void)
{
    char text[256] = "";
    const int descriptor = open("/proc/thread-self/io", O_RDONLY);
    REQUIRE(read(descriptor, text, sizeof text - 1) > 0 && close(descriptor) == 0);
    return strtol(text + strlen("rchar:"), NULL, 10);
}

/* The kernel counts how much each query reads. */
static void ask_often(void)
{
    for (int epoch = 0; epoch < 12; epoch++) {
        for (int i = 0; i < 100000; i++) {
            mpiprof_begin("tiny");
            mpiprof_end("tiny");
        }
        const long before = bytes_read();
        REQUIRE(mpiprof_critical_path(NULL, 0) == 2);
        printf("read %ld\n", bytes_read() - before);
    }
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    REQUIRE(mpiprof_critical_path(NULL, 0) == -1);
    MPI_Init(&argc, &argv);
    rank = rank_in(WORLD);
    play((struct scenario[]){{"turns", take_turns}, {"often", ask_often}, {0}}, argv[1]);
    MPI_Finalize();
    REQUIRE(mpiprof_critical_path(NULL, 0) == -1);
    return 0;
}
