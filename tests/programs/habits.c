/* Two ranks repeat calls at the same sites, and now and then change one thing about them.
 * Each notes its own sends and receives in a file: the call, peer, tag, and bytes or outcome. */

#include "common.h"

enum {
    ROUNDS = 3000, /* More than a chunk. */
    MAX_ITEMS = 4,
    MAX_WIDTH = 3
};

static struct {
    MPI_Comm communicator;
    MPI_Datatype datatype;
    int reversed, width, count, tag, to_self, synchronous, short_of_room;
} habit = {.width = 1, .count = 1};

static int rank;
static FILE *notes;
static int out[MAX_ITEMS * MAX_WIDTH], in[MAX_ITEMS * MAX_WIDTH];

/* The same on both ranks. */
static int random_below(int limit)
{
    static unsigned long long state = 1;
    state = state * 6364136223846793005ULL + 1;
    return (int)((state >> 33) % (unsigned)limit);
}

/* MPI gives the new ones the handles of the old. */
static void make_communicator(void)
{
    MPI_Comm_split(WORLD, 0, habit.reversed ? -rank : rank, &habit.communicator);
    MPI_Comm_set_errhandler(habit.communicator, MPI_ERRORS_RETURN);
}

static void make_datatype(void)
{
    MPI_Type_contiguous(habit.width, MPI_INT, &habit.datatype);
    MPI_Type_commit(&habit.datatype);
}

static void change_something(void)
{
    const int choice = random_below(7);
    if (choice == 0) {
        MPI_Comm_free(&habit.communicator);
        habit.reversed = !habit.reversed;
        make_communicator();
    } else if (choice == 1) {
        MPI_Type_free(&habit.datatype);
        habit.width = 1 + random_below(MAX_WIDTH);
        make_datatype();
    }
    habit.count = choice == 2 ? random_below(MAX_ITEMS + 1) : habit.count;
    habit.tag = choice == 3 ? random_below(3) : habit.tag;
    habit.to_self ^= choice == 4;
    habit.synchronous ^= choice == 5;
    habit.short_of_room = choice == 6;
}

static void note(const char *call, int peer, int tag)
{
    fprintf(notes, "%s %d %d %d\n", call, peer, tag, habit.count * habit.width * (int)sizeof(int));
}

static void play_round(void)
{
    const int peer = habit.to_self ? rank : 1 - rank;
    const int local = habit.reversed ? 1 - peer : peer;
    __typeof__(MPI_Send) *volatile send = habit.synchronous ? MPI_Ssend : MPI_Send;
    MPI_Request request;
    MPI_Irecv(in, MAX_ITEMS, habit.datatype, local, habit.tag, habit.communicator, &request);
    send(out, habit.count, habit.datatype, local, habit.tag, habit.communicator);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    note(habit.synchronous ? "MPI_Ssend" : "MPI_Send", peer, habit.tag);

    const int room = habit.short_of_room ? 0 : MAX_ITEMS;
    MPI_Isend(out, habit.count, habit.datatype, local, habit.tag, habit.communicator, &request);
    const int result =
        MPI_Recv(in, room, habit.datatype, local, habit.tag, habit.communicator, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    note("MPI_Isend", peer, habit.tag);
    fprintf(notes, "MPI_Recv %d %d %s\n", peer, habit.tag, result == MPI_SUCCESS ? "whole" : "cut");
    habit.short_of_room = 0;
}

int main(void)
{
    char name[32];
    MPI_Init(NULL, NULL);
    rank = rank_in(WORLD);
    snprintf(name, sizeof name, "notes.%d", rank);
    REQUIRE((notes = fopen(name, "w")));
    make_communicator();
    make_datatype();
    for (int round = 0; round < ROUNDS; round++) {
        if (random_below(6) == 0)
            change_something();
        play_round();
    }
    fclose(notes);
    MPI_Finalize();
    return 0;
}
