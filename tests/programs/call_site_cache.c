/* Repeats calls at the same sites. Usage: call_site_cache changes|ways
 *
 * changes: two ranks now and then change one thing about their calls. Each notes its own sends and
 *   receives in a file: the call, peer, tag, and bytes or outcome.
 * ways: one rank prints, for each call, from where in the adapter the real function was called. */

#include <dlfcn.h>
#include <execinfo.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common.h"

enum {
    ROUNDS = 3000, /* More than a chunk. */
    MAX_ITEMS = 4,
    MAX_WIDTH = 3,
    REPEATS = 40
};

static struct {
    MPI_Comm communicator;
    MPI_Datatype datatype;
    int reversed, width, count, tag, to_self, synchronous, short_of_room;
} usual = {.width = 1, .count = 1};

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
    MPI_Comm_split(WORLD, 0, usual.reversed ? -rank : rank, &usual.communicator);
    MPI_Comm_set_errhandler(usual.communicator, MPI_ERRORS_RETURN);
}

static void make_datatype(void)
{
    MPI_Type_contiguous(usual.width, MPI_INT, &usual.datatype);
    MPI_Type_commit(&usual.datatype);
}

static void change_something(void)
{
    const int choice = random_below(7);
    if (choice == 0) {
        MPI_Comm_free(&usual.communicator);
        usual.reversed = !usual.reversed;
        make_communicator();
    } else if (choice == 1) {
        MPI_Type_free(&usual.datatype);
        usual.width = 1 + random_below(MAX_WIDTH);
        make_datatype();
    }
    usual.count = choice == 2 ? random_below(MAX_ITEMS + 1) : usual.count;
    usual.tag = choice == 3 ? random_below(3) : usual.tag;
    usual.to_self ^= choice == 4;
    usual.synchronous ^= choice == 5;
    usual.short_of_room = choice == 6;
}

static void note(const char *call, int peer, int tag)
{
    fprintf(notes, "%s %d %d %d\n", call, peer, tag, usual.count * usual.width * (int)sizeof(int));
}

static void play_round(void)
{
    const int peer = usual.to_self ? rank : 1 - rank;
    const int local = usual.reversed ? 1 - peer : peer;
    __typeof__(MPI_Send) *volatile send = usual.synchronous ? MPI_Ssend : MPI_Send;
    MPI_Request request;
    MPI_Irecv(in, MAX_ITEMS, usual.datatype, local, usual.tag, usual.communicator, &request);
    send(out, usual.count, usual.datatype, local, usual.tag, usual.communicator);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    note(usual.synchronous ? "MPI_Ssend" : "MPI_Send", peer, usual.tag);

    const int room = usual.short_of_room ? 0 : MAX_ITEMS;
    MPI_Isend(out, usual.count, usual.datatype, local, usual.tag, usual.communicator, &request);
    const int result =
        MPI_Recv(in, room, usual.datatype, local, usual.tag, usual.communicator, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    note("MPI_Isend", peer, usual.tag);
    fprintf(notes, "MPI_Recv %d %d %s\n", peer, usual.tag, result == MPI_SUCCESS ? "whole" : "cut");
    usual.short_of_room = 0;
}

static void changes(void)
{
    char name[32];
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
}

/* A page that only the real function touches. The fault shows the stack at that moment. */
static void *trap;
static void *frames[64];
static volatile int depth;

static void spring_trap(int number)
{
    (void)number;
    // NOLINTBEGIN(bugprone-signal-handler,cert-sig30-c): the fault is synchronous.
    depth = backtrace(frames, sizeof frames / sizeof *frames);
    mprotect(trap, 1, PROT_READ | PROT_WRITE);
    // NOLINTEND(bugprone-signal-handler,cert-sig30-c)
}

static void *set_trap(void)
{
    depth = 0;
    REQUIRE(mprotect(trap, 1, PROT_NONE) == 0);
    return trap;
}

static void print_way(const char *call)
{
    Dl_info module;
    for (int i = depth - 1; i >= 0; i--) {
        if (dladdr(frames[i], &module) && strstr(module.dli_fname, "libmpiprof-mpi")) {
            printf("%s %td\n", call, (char *)frames[i] - (char *)module.dli_fbase);
            return;
        }
    }
    REQUIRE(!"a wrapper is on the stack");
}

/* The other side of each goes by its PMPI name, which has no place in the cache to compete for. */

static void try_send(int count)
{
    MPI_Request request;
    PMPI_Irecv(in, count, MPI_INT, 0, 0, WORLD, &request);
    MPI_Send(set_trap(), count, MPI_INT, 0, 0, WORLD);
    PMPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void try_receive(int count)
{
    MPI_Request request;
    PMPI_Isend(out, count, MPI_INT, 0, 0, WORLD, &request);
    MPI_Recv(set_trap(), count, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    PMPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void try_isend(int count)
{
    MPI_Isend(out, count, MPI_INT, 0, 0, WORLD, set_trap());
    PMPI_Recv(in, count, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    PMPI_Wait(trap, MPI_STATUS_IGNORE);
}

static void try_ireceive(int count)
{
    MPI_Irecv(in, count, MPI_INT, 0, 0, WORLD, set_trap());
    PMPI_Send(out, count, MPI_INT, 0, 0, WORLD);
    PMPI_Wait(trap, MPI_STATUS_IGNORE);
}

static void try_collective(int count)
{
    MPI_Allreduce(set_trap(), in, count, MPI_INT, MPI_SUM, WORLD);
}

/* The first MAX_ITEMS rounds each have a new count, and the rest repeat the last. */
static void repeat(const char *call, void (*volatile attempt)(int))
{
    for (int round = 1; round <= MAX_ITEMS + REPEATS; round++) {
        attempt(round < MAX_ITEMS ? round : MAX_ITEMS);
        print_way(call);
    }
}

static void ways(void)
{
    trap = mmap(NULL, (size_t)getpagesize(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    backtrace(frames, 1); /* Loads the unwinder. */
    signal(SIGSEGV, spring_trap);
    repeat("MPI_Send", try_send);
    repeat("MPI_Recv", try_receive);
    repeat("MPI_Isend", try_isend);
    repeat("MPI_Irecv", try_ireceive);
    repeat("MPI_Allreduce", try_collective);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {{"changes", changes}, {"ways", ways}, {0}};
    MPI_Init(&argc, &argv);
    rank = rank_in(WORLD);
    play(scenarios, argv[1]);
    MPI_Finalize();
    return 0;
}
