/* Rank 0 is late for one kind of synchronisation. Each rank prints when it arrived. */

#include "common.h"

#define DELAY_S 0.4

static int rank;
static MPI_Win window;

static void arrive(void)
{
    if (rank == 0)
        rest(DELAY_S);
    printf("arrived%d %.6f\n", rank, now());
}

static MPI_Group group_of(int member)
{
    MPI_Group world;
    MPI_Group group;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 1, &member, &group);
    return group;
}

static void fence(void)
{
    arrive();
    MPI_Win_fence(0, window);
}

static void access_epoch(int origin)
{
    if (rank == origin) {
        MPI_Win_start(group_of(!origin), 0, window);
        MPI_Put(&rank, 1, MPI_INT, !origin, 0, 1, MPI_INT, window);
        MPI_Win_complete(window);
    } else {
        MPI_Win_post(group_of(origin), 0, window);
        MPI_Win_wait(window);
    }
}

static void late_post(void)
{
    arrive();
    access_epoch(1);
}

static void late_complete(void)
{
    arrive();
    access_epoch(0);
}

static void take_lock(void)
{
    int value;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
    MPI_Get(&value, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
    MPI_Win_flush(1, window);
}

static void held_lock(void)
{
    if (rank == 0)
        take_lock();
    MPI_Barrier(WORLD);
    arrive();
    if (rank == 1)
        take_lock();
    MPI_Win_unlock(1, window);
}

/* In a line of three, rank 2 is no neighbour of rank 0, and has nothing to wait for. */
static void neighbours(void)
{
    MPI_Comm line;
    MPI_Request request;
    int got[2];
    MPI_Cart_create(WORLD, 1, (int[]){3}, (int[]){0}, 0, &line);
    arrive();
    MPI_Ineighbor_allgather(&rank, 1, MPI_INT, got, 1, MPI_INT, line, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void matched_probe(void)
{
    MPI_Message message;
    arrive();
    if (rank == 0) {
        MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
        return;
    }
    MPI_Mprobe(0, 0, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(NULL, 0, MPI_INT, &message, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    int *memory;
    MPI_Init(&argc, &argv);
    rank = rank_in(WORLD);
    MPI_Win_allocate(sizeof *memory, sizeof *memory, MPI_INFO_NULL, WORLD, &memory, &window);
    MPI_Barrier(WORLD);
    play((struct scenario[]){{"fence", fence},
                             {"post", late_post},
                             {"complete", late_complete},
                             {"lock", held_lock},
                             {"neighbours", neighbours},
                             {"mprobe", matched_probe},
                             {0}},
         argv[1]);
    MPI_Barrier(WORLD);
    MPI_Win_free(&window);
    return MPI_Finalize();
}
