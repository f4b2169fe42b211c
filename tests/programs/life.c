/* Small jobs that begin and end in different ways. Usage: life SCENARIO [COUNT] */

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"

static long count = 10;
static int rank, ranks;

static void pass_round(int tag)
{
    int token = 0;
    MPI_Request request;
    MPI_Irecv(&token, 1, MPI_INT, (rank + ranks - 1) % ranks, tag, WORLD, &request);
    MPI_Send(&rank, 1, MPI_INT, (rank + 1) % ranks, tag, WORLD); /* the ring's send */
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    REQUIRE(token == (rank + ranks - 1) % ranks);
}

static void ring(void)
{
    for (long i = 0; i < count; i++)
        pass_round(1);
    MPI_Barrier(WORLD);
    if (rank == 0)
        printf("done\n");
}

static void new_tags(void)
{
    for (long i = 0; i < count; i++)
        pass_round((int)(i % 30000));
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("peak_kib %ld\n", usage.ru_maxrss);
}

static void small_files(void)
{
    REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100 << 10, 100 << 10}) == 0);
    new_tags();
}

static void polling(void)
{
    int found = 0;
    MPI_Request request;
    MPI_Irecv(&(int){0}, 1, MPI_INT, rank, 2, WORLD, &request);
    for (long i = 0; i < count; i++) {
        MPI_Iprobe(MPI_ANY_SOURCE, 3, WORLD, &found, MPI_STATUS_IGNORE);
        MPI_Test(&request, &found, MPI_STATUS_IGNORE);
        MPI_Iprobe(MPI_ANY_SOURCE, 4, WORLD, &found, MPI_STATUS_IGNORE);
    }
    MPI_Send(&found, 1, MPI_INT, rank, 2, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void late_sender(void)
{
    MPI_Barrier(WORLD);
    if (rank == 1) {
        rest(0.2);
        MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
    } else if (rank == 0) {
        double start = now();
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
        printf("receiving %.9f\n", now() - start);
    }
}

static int communicate_late(MPI_Comm self, int key, void *value, void *state)
{
    (void)self, (void)key, (void)value, (void)state;
    ring();
    return MPI_SUCCESS;
}

static void destructor(void)
{
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, communicate_late, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

/* Rank 1 is stuck until it is killed. */
static void stuck(void)
{
    for (long i = 0; i < count; i++)
        pass_round(1);
    if (rank == 1)
        MPI_Recv(NULL, 0, MPI_INT, 0, 77, WORLD, MPI_STATUS_IGNORE);
    for (;;)
        pause();
}

static void wander(void)
{
    REQUIRE(chdir("/") == 0);
    pid_t child = fork();
    if (child == 0) {
        for (int i = 0; i < 100000; i++)
            MPI_Comm_size(WORLD, &ranks);
        _exit(0);
    }
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    for (int i = 0; i < 100000; i++) {
        errno = EDOM;
        MPI_Comm_rank(WORLD, &rank);
        REQUIRE(errno == EDOM);
    }
    ring();
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        {"ring", ring},     {"new_tags", new_tags},       {"polling", polling},
        {"stuck", stuck},   {"late_sender", late_sender}, {"destructor", destructor},
        {"wander", wander}, {"small_files", small_files}, {0},
    };
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (argc > 2)
        count = strtol(argv[2], NULL, 10);
    if (getenv("SLOW_START"))
        rest(0.3);
    MPI_Init(&argc, &argv);
    rank = rank_in(WORLD);
    ranks = size_of(WORLD);
    play(scenarios, argv[1]);
    MPI_Finalize();
    return 0;
}
