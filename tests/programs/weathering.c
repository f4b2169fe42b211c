/* A little of everything that is recorded, with trouble arranged around it. Rank 0 prints a sum
 * that depends on every message. Usage: weathering ROUNDS [TROUBLE MOMENT]
 *
 * TROUBLE is `fill` (the disk at the working folder), `limit` (the size of files), or the number of
 * seconds that Slurm has left. MOMENT is `middle` or `end`. With ASK set, it asks for its path. */

#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common.h"
#include "optional.h"

static const char *trouble = "", *moment = "";
static long sum;

static void arrange_trouble(const char *at)
{
    static char text[4096];
    if (strcmp(moment, at) != 0)
        return;
    PROFILER(flush);
    MPI_Barrier(WORLD);
    if (strcmp(trouble, "fill") == 0) {
        const int filler = open("filler", O_WRONLY | O_CREAT | O_APPEND, 0666);
        for (int i = 0; write(filler, text, sizeof text) > 0; i++)
            REQUIRE(i < 10000);
    } else if (strcmp(trouble, "limit") == 0) {
        REQUIRE(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0}) == 0);
    } else {
        snprintf(text, sizeof text, "%ld", time(NULL) + strtol(trouble, NULL, 10));
        setenv("SLURM_JOB_END_TIME", text, 1);
    }
    MPI_Barrier(WORLD);
}

static void exchange(MPI_Comm ring, int rounds)
{
    const int rank = rank_in(ring);
    const int ranks = size_of(ring);
    for (int i = 0; i < rounds; i++) {
        int values[2] = {rank + i, 0};
        MPI_Request requests[2];
        PROFILER(begin, "exchange");
        MPI_Irecv(&values[1], 1, MPI_INT, MPI_ANY_SOURCE, i % 30000, ring, &requests[0]);
        MPI_Isend(&values[0], 1, MPI_INT, (rank + 1) % ranks, i % 30000, ring, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        PROFILER(end, "exchange");
        sum += values[1];
    }
}

static void *talk_to_self(void *rounds)
{
    exchange(MPI_COMM_SELF, *(int *)rounds);
    return NULL;
}

int main(int argc, char **argv)
{
    int level;
    int rounds = (int)strtol(argv[1], NULL, 10);
    if (argc > 3) {
        trouble = argv[2];
        moment = argv[3];
    }
    find_profiler();
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
    const int rank = rank_in(WORLD);
    MPI_Comm reversed;
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    exchange(reversed, 10);
    arrange_trouble("middle");
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, talk_to_self, &rounds) == 0);
    pthread_join(thread, NULL);
    BURN(0.01)
    if (getenv("ASK"))
        printf("answered %d\n", profiler.critical_path && profiler.critical_path(NULL, 0) >= 0);
    exchange(reversed, 10);
    MPI_Comm_free(&reversed);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_LONG, MPI_SUM, WORLD);
    arrange_trouble("end");
    MPI_Finalize();
    if (rank == 0)
        printf("sum %ld\n", sum);
    return 0;
}
