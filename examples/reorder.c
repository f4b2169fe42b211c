/* Two ranks in a line: rank 0 prepares each task, and rank 1 finishes it. Now and then the program
 * asks which tasks' finish is on the critical path, and from then on prepares those first. */

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <mpiprof.h>

enum {
    TASKS = 2,
    ROUNDS = 3,
    MOST_REGIONS = 16
};

static struct task {
    const char *names[2]; /* Of its two stages, as are the next. */
    unsigned microseconds[2];
    double critical_s;
} tasks[TASKS] = {
    {{"prepare mesh", "finish mesh"}, {100000, 10000}},
    {{"prepare field", "finish field"}, {10000, 100000}},
};

static void run_round(int rank)
{
    for (struct task *task = tasks; task < tasks + TASKS; task++) {
        if (rank == 1)
            MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        mpiprof_begin(task->names[rank]);
        usleep(task->microseconds[rank]);
        mpiprof_end(task->names[rank]);
        if (rank == 0)
            MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static int most_critical_first(const void *left, const void *right)
{
    const double a = ((const struct task *)left)->critical_s;
    const double b = ((const struct task *)right)->critical_s;
    return (a < b) - (a > b);
}

/* Every rank gets the same answer, and so comes to the same order. */
static void reorder(void)
{
    struct mpiprof_path_region regions[MOST_REGIONS];
    const int count = mpiprof_critical_path(regions, MOST_REGIONS);
    for (int i = 0; i < count && i < MOST_REGIONS; i++)
        for (struct task *task = tasks; task < tasks + TASKS; task++)
            if (strcmp(regions[i].name, task->names[1]) == 0)
                task->critical_s = regions[i].time_s;
    if (count > 0)
        qsort(tasks, TASKS, sizeof *tasks, most_critical_first);
}

int main(int argc, char **argv)
{
    int rank;
    int ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (ranks != 2) {
        fprintf(stderr, "reorder needs 2 ranks\n");
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    for (int step = 0; step < 2; step++) {
        const double start = MPI_Wtime();
        for (int round = 0; round < ROUNDS; round++)
            run_round(rank);
        reorder();
        if (rank == 0)
            printf("%s %.3f\n", step ? "after" : "before", MPI_Wtime() - start);
    }
    return MPI_Finalize();
}
